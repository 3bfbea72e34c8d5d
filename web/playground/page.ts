import runnerUrl from 'virtual:runner';
import { byId, element, setText } from '../shell/dom';
import { keepDraft, onDraftsChanged, readDraft } from '../shell/drafts';
import { attempt, onClick, showRuntime, startPage } from '../shell/page';
import { isCodeFragment, playgroundLink } from '../shell/playground-link';
import { createEditor } from './editor';
import { clearFigures, drawChart, drawPicture } from './figures';
import { launch } from './launch';
import { EXAMPLES, originalOf } from './programs';
import type { Output } from './sandbox/protocol';

const LAST_OPENED = 'playground-last';
const LINK_NOTE = 'This code came from a link. It runs only when you press Run, so read it first.';

const menu = byId<HTMLSelectElement>('program');
const linkOption = element('option', {}, 'From a link');
const editor = createEditor(byId('editor'), onEdit, () => attempt(run));
let fragment = '';
let runner: string | undefined;
let stopProgram: (() => void) | undefined;

// The program

const draftName = () => `playground${fragment}`;
const keptCode = () => readDraft(draftName()) ?? originalOf(fragment) ?? '';

function showEdited(): void {
  byId('revert').ariaDisabled = `${editor.code() === originalOf(fragment)}`;
  byId('link-row').hidden = true;
}

function onEdit(): void {
  keepDraft(draftName(), editor.code() === originalOf(fragment) ? null : editor.code());
  showEdited();
}

function open(wanted: string): void {
  const candidates = [wanted, readDraft(LAST_OPENED) ?? '', EXAMPLES[0].fragment];
  fragment = candidates.find((candidate) => originalOf(candidate) !== null) ?? '';
  history.replaceState(null, '', fragment);
  keepDraft(LAST_OPENED, fragment);

  const isLink = isCodeFragment(fragment);
  if (isLink) menu.append(Object.assign(linkOption, { value: fragment }));
  menu.value = fragment;
  const isBroken = isCodeFragment(wanted) && wanted !== fragment;
  setText(
    'failure',
    isBroken ? 'That link is cut short or damaged, so its code is not shown.' : '',
  );
  setText('origin', isLink ? LINK_NOTE : '');
  editor.open(keptCode());
  showEdited();
  stop('Press Run.');
  clearOutput();
}

async function share(): Promise<void> {
  const field = byId<HTMLInputElement>('link');
  field.value = playgroundLink(editor.code());
  byId('link-row').hidden = false;
  field.focus();
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    setText('link-note', 'Copied. The link holds the code itself.');
  } catch {
    setText('link-note', 'Copy this link, which holds the code itself.');
  }
}

// Its run

function clearOutput(): void {
  for (const id of ['log', 'error']) byId(id).replaceChildren();
  clearFigures();
  editor.markFault();
}

function stop(status: string): void {
  stopProgram?.();
  stopProgram = undefined;
  byId('stop').ariaDisabled = 'true';
  setText('status', status);
}

function showError(text: string, line?: number): void {
  stop('Stopped by an error.');
  byId('error').replaceChildren(element('p', { className: 'notice' }, `${text}`));
  if (!line) return;
  editor.markFault(line);
  byId('error').append(
    element('button', { onclick: () => editor.goTo(line) }, `Go to line ${line}`),
  );
}

function print(text: string, isProblem: boolean): void {
  const log = byId('log');
  requestAnimationFrame(() => log.scrollTo(0, log.scrollHeight));
  log.append(element('span', { className: isProblem ? 'problem' : '' }, `${text}\n`));
}

// What comes from the sandbox is only ever drawn, or shown as text.
function onOutput(output: Output): void {
  if (output.kind === 'started') showRuntime(output.runtime, 'the sandbox allows no more');
  else if (output.kind === 'text') print(output.text, output.isProblem);
  else if (output.kind === 'picture') drawPicture(output);
  else if (output.kind === 'chart') drawChart(output);
  else if (output.kind === 'error') showError(output.text, output.line);
  else setText('status', `Finished in ${output.seconds.toFixed(1)} s.`);
}

async function fetchRunner(): Promise<string> {
  const response = await fetch(runnerUrl);
  if (!response.ok) throw new Error(`fetching the library gave status ${response.status}`);
  return response.text();
}

async function run(): Promise<void> {
  const [code, program] = [editor.code(), fragment];
  stop('Loading the library…');
  clearOutput();
  try {
    runner ??= await fetchRunner();
  } finally {
    stop('Press Run.');
  }
  // The user may have moved on to code that they have not asked to run.
  if (program !== fragment) return;
  stopProgram = launch(runner, code, onOutput);
  byId('stop').ariaDisabled = 'false';
  setText('status', 'Running…');
  setText('origin', '');
  const isBelow = byId('results').offsetTop > byId('editor').offsetTop;
  if (isBelow) byId('results').scrollIntoView({ block: 'center' });
}

onClick('run', run);
onClick('stop', () => stop('Stopped.'));
onClick('share', share);
onClick('revert', () => {
  if (confirm('Go back to this program as it was before your edits?')) {
    editor.replace(originalOf(fragment) ?? '');
  }
});

startPage(() => {
  byId('log').tabIndex = 0;
  menu.append(...EXAMPLES.map(({ fragment: value, title }) => element('option', { value }, title)));
  menu.onchange = () => open(menu.value);
  addEventListener('hashchange', () => {
    if (location.hash === '#main') history.replaceState(null, '', fragment);
    else open(location.hash);
  });
  onDraftsChanged(() => {
    if (keptCode() === editor.code()) return;
    editor.follow(keptCode());
    showEdited();
  });
  open(location.hash);
});
