import * as rl from 'rushlight';
import { showCode } from '../shell/code';
import { byId, element, setText } from '../shell/dom';
import { formatNumber, plural } from '../shell/format';
import { showRuntime, startPage } from '../shell/page';
import { compare, createTensor, type View, valuesOf } from './memory';
import source from './memory.ts?raw';
import { Panel } from './panel';
import { PRESETS, type Preset, SHAPES } from './presets';

const shapeMenu = byId<HTMLSelectElement>('shape');
const panels = ['a', 'b'].map((name) => new Panel(name, draw));
const presetButtons = PRESETS.map((preset) =>
  element('button', { onclick: () => applyPreset(preset) }, preset.name),
);
let x: rl.Tensor;

function explain(views: View[], mayShare: boolean, sharedCells: number): string {
  if (sharedCells > 0) {
    return `The views have ${plural(sharedCells, 'cell')} in common. A write there changes both.`;
  }
  if (views.some(({ cells }) => cells === null)) {
    return 'Indexing with a list makes a copy, so nothing is shared.';
  }
  if (views.some(({ cells }) => cells?.length === 0)) return 'An empty view shares nothing.';
  return mayShare
    ? 'The answers differ. The address ranges cross, which is all that the quick check looks at, but the exact one finds no cell in both.'
    : 'One view ends before the other begins, so even the quick check can rule sharing out.';
}

function drawAnswers(sharedCells: number): void {
  const [a, b] = panels.map(({ view }) => view);
  if (!a || !b) {
    for (const id of ['may-share', 'shares']) setText(id, '–');
    setText('verdict', 'Fix the index to compare the views.');
    return;
  }
  const { mayShare, shares } = compare(a.tensor, b.tensor);
  setText('may-share', `${mayShare}`);
  setText('shares', `${shares}`);
  setText('verdict', explain([a, b], mayShare, sharedCells));
}

/** Shows the values and who reaches them. `written` is the cell that was just edited. */
function draw(written?: number): void {
  const ownersOf = (cell: number) =>
    panels.filter(({ view }) => view?.cells?.includes(cell)).map(({ name }) => name);
  const isShared = (cell: number) => ownersOf(cell).length === panels.length;
  const cells = valuesOf(x).map((value, cell) => {
    const owners = ownersOf(cell);
    const className = owners.map((name) => `in-${name}`).join(' ');
    const tag = element('small', {}, owners.join(' '));
    const text = formatNumber(value);
    const item = element('li', { className }, element('span', {}, text), tag);
    item.style.setProperty('--length', `${text.length}`);
    item.classList.toggle('written', cell === written);
    return item;
  });
  byId('memory').replaceChildren(...cells);
  for (const panel of panels) panel.refresh(isShared, written);
  drawAnswers(cells.filter((_, cell) => isShared(cell)).length);

  for (const [i, { shape, a, b }] of PRESETS.entries()) {
    const [typedA, typedB] = panels.map(({ field }) => field.value);
    presetButtons[i].ariaPressed = `${shape === shapeMenu.value && a === typedA && b === typedB}`;
  }
}

function startAfresh(): void {
  x = createTensor(shapeMenu.value.split(',').map(Number));
  for (const panel of panels) panel.evaluate(x);
  draw();
}

function applyPreset({ shape, a, b }: Preset): void {
  shapeMenu.value = shape;
  panels[0].field.value = a;
  panels[1].field.value = b;
  startAfresh();
}

async function open(): Promise<void> {
  // Four dozen numbers need neither a worker nor threads.
  await rl.init({ threads: 1 });
  showRuntime(rl.info());
  byId('presets').append(...presetButtons);
  shapeMenu.append(...SHAPES.map((value) => element('option', { value }, `[${value}]`)));
  shapeMenu.onchange = startAfresh;
  for (const panel of panels) {
    panel.field.oninput = () => {
      panel.evaluate(x);
      draw();
    };
  }
  applyPreset(PRESETS[0]);
}

showCode(source);
startPage(open);
