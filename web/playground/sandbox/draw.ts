// The program's `show` and `plot`.
import * as rl from 'rushlight';
import { formatNumber, formatShape } from '../../shell/format';
import { type Chart, type Picture, send } from './protocol';

const REDRAW_EVERY_MS = 100;
const MOST_FIGURES = 40;
const MOST_POINTS = 100_000;
const MOST_PIXELS = 2048 ** 2;

// From soot through flame to tallow, with blue for what is not finite.
const HEAT = [
  [22, 17, 13],
  [169, 74, 6],
  [245, 165, 49],
  [255, 246, 224],
];
const NOT_FINITE = [60, 150, 220];

const figures = new Map<string, Picture | Chart>();
const changed = new Set<Picture | Chart>();
let lastSent = -Infinity;
let timer: ReturnType<typeof setTimeout> | undefined;

export function flush(): void {
  for (const figure of changed) if (figures.get(figure.id) === figure) send(figure);
  changed.clear();
  clearTimeout(timer);
  timer = undefined;
  lastSent = performance.now();
}

/** A busy loop lets no timer fire, so this also looks at the clock. */
function update(figure: Picture | Chart): void {
  const old = figures.get(figure.id);
  if (old) changed.delete(old);
  else if (figures.size >= MOST_FIGURES) {
    throw new RangeError(`a run can draw ${MOST_FIGURES} figures; repeat a title to replace one`);
  }
  figures.set(figure.id, figure);
  changed.add(figure);
  if (!old || performance.now() - lastSent >= REDRAW_EVERY_MS) flush();
  else timer ??= setTimeout(flush, REDRAW_EVERY_MS);
}

function heatMap(matrix: rl.Tensor): [ImageData, string] {
  const values = matrix.toTypedArray<Float32Array>();
  const finite = values.filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const most = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const image = new ImageData(matrix.size(1), matrix.size(0));
  for (const [i, value] of values.entries()) {
    const place = ((value - least) / (most - least || 1)) * (HEAT.length - 1);
    const below = Math.min(Math.floor(place), HEAT.length - 2);
    const blend = (low: number, c: number) => low + (HEAT[below + 1][c] - low) * (place - below);
    image.data.set([...(Number.isFinite(value) ? HEAT[below].map(blend) : NOT_FINITE), 255], 4 * i);
  }
  return [image, finite.length ? `, from ${formatNumber(least)} to ${formatNumber(most)}` : ''];
}

function paint(t: rl.Tensor): [ImageData, string] {
  if (t.ndim <= 2) return heatMap(t.to('float32').reshape(t.ndim === 2 ? t.shape : [1, -1]));
  if (t.ndim === 3 && t.size(0) === 1) return paint(t.squeeze(0));
  if (t.ndim === 3 && (t.size(0) === 3 || t.size(0) === 4)) {
    return [rl.vision.toImageData(t) as ImageData, ''];
  }
  const batch = (t.ndim === 3 ? t.unsqueeze(1) : t).to('float32');
  return paint(rl.vision.makeGrid(batch, { normalize: true }));
}

export function show(t: unknown, title?: string): void {
  if (!(t instanceof rl.Tensor)) throw new TypeError('show takes a tensor');
  if (t.ndim > 4 || t.numel() === 0 || t.numel() > MOST_PIXELS) {
    throw new RangeError(
      `show takes 1 to ${MOST_PIXELS} elements in at most 4 dimensions, not ${formatShape(t.shape)}`,
    );
  }
  const [image, range] = rl.scope(() => paint(t.detach()));
  const id = title === undefined ? `untitled ${figures.size}` : `picture ${title}`;
  update({
    kind: 'picture',
    id,
    title: `${title ?? ''}`,
    note: formatShape(t.shape) + range,
    image,
  });
}

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || ArrayBuffer.isView(value);

/** A point or a whole curve. */
function numbersOf(name: string, value: unknown): number | number[] {
  if (typeof value === 'number') return value;
  if (isList(value)) return Array.from(value, Number);
  if (!(value instanceof rl.Tensor) || value.shape.filter((size) => size !== 1).length > 1) {
    throw new TypeError(`plot: ${name} must be a number, an array or a vector`);
  }
  const numbers = Array.from(value.toTypedArray() as ArrayLike<unknown>, Number);
  return value.ndim === 0 ? numbers[0] : numbers;
}

interface PlotOptions {
  title?: string;
  x?: unknown;
  dots?: boolean;
  log?: boolean;
}

export function plot(values: unknown, options: PlotOptions = {}): void {
  if (typeof values === 'string' || typeof options !== 'object' || options instanceof rl.Tensor) {
    throw new TypeError('plot takes curves by name, and then options: plot({ loss }, { x })');
  }
  const { title = '', dots = false } = options;
  const id = `chart ${title}`;
  const chart = (figures.get(id) ?? {
    kind: 'chart',
    id,
    title: `${title}`,
    log: false,
    curves: [],
  }) as Chart;
  chart.log = options.log ?? chart.log;
  const x = options.x === undefined ? undefined : [numbersOf('x', options.x)].flat();
  const isNamed = values?.constructor === Object;
  for (const [name, value] of Object.entries(isNamed ? values : { y: values })) {
    const y = numbersOf(name, value);
    const count = [y].flat().length;
    if (x && x.length !== count)
      throw new RangeError(`plot: x has ${x.length} values, but ${name} has ${count}`);
    let curve = chart.curves.find((candidate) => candidate.name === name);
    if (!curve) {
      curve = { name, x: [], y: [], dots };
      chart.curves.push(curve);
    }
    if (count + (Array.isArray(y) ? 0 : curve.y.length) > MOST_POINTS) {
      throw new RangeError(`plot: a curve can have at most ${MOST_POINTS} points`);
    }
    if (Array.isArray(y)) Object.assign(curve, { x: x ? [...x] : [...y.keys()], y });
    else {
      curve.x.push(x?.[0] ?? curve.y.length);
      curve.y.push(y);
    }
  }
  if (chart.curves.length > 0) update(chart);
}
