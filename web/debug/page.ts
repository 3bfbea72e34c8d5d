import type { debug } from 'rushlight';
import { byId, download, element, facts, setText } from '../shell/dom';
import { formatBytes, formatNumber, messageOf } from '../shell/format';
import { onClick, showCode, showFailure, showRuntime } from '../shell/page';
import { connect, type Remote } from '../shell/remote';
import type { Overflow } from './experiments';
import source from './experiments.ts?raw';
import { describeContents } from './inspector';
import type { Api } from './worker';

const startWorker = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

const notice = (text: string, className = 'notice') => element('p', { className }, text);

async function inspect(call: Remote<Api>, file: Blob): Promise<HTMLElement[]> {
  return describeContents(await call('open', file), (index) => call('values', index));
}

const lab = connect<Api>(startWorker());
let hasCrashed = false;

// The overflow

/** A stack without the folders of its URLs. */
const shorten = (stack: string) => stack.replace(/\w+:\/\/\S*\//g, '');

function describeOverflow({ unchecked, report }: Overflow): HTMLElement[] {
  const gradient = { 'sanitizer off': `x.grad = [${unchecked.map(formatNumber).join(', ')}]` };
  if (!report) {
    return [
      notice('Every value fits, so the sanitizer is silent.', 'notice good'),
      facts(gradient),
    ];
  }
  const { message, kind, op, phase, index, value, forwardStack } = report;
  return [
    notice(`NumericsError: ${shorten(message)}`),
    facts({
      kind,
      op,
      phase,
      index: JSON.stringify(index),
      value: formatNumber(value),
      forwardStack: shorten(forwardStack),
      ...gradient,
    }),
  ];
}

async function runOverflow(): Promise<HTMLElement[]> {
  if (hasCrashed) return [notice('The core has crashed. Recover it below, and try again.')];
  const [gradient, weight] = ['gradient', 'weight'].map(
    (id) => byId<HTMLInputElement>(id).valueAsNumber,
  );
  return describeOverflow(await lab('overflow', gradient, weight));
}

byId('overflow-form').onsubmit = (event) => {
  event.preventDefault();
  runOverflow().then((report) => byId('overflow-report').replaceChildren(...report), showFailure);
};

// The crash

function showCore(crashed: boolean, text: string): void {
  hasCrashed = crashed;
  setText('crash', crashed ? 'Recover' : 'Crash');
  setText('core-state', text);
  byId('core-state').classList.toggle('good', !crashed);
}

async function crash(): Promise<void> {
  const kind = byId<HTMLSelectElement>('crash-kind').value as debug.CrashKind;
  const { message, dump } = await lab('crash', kind);
  byId('crash-report').replaceChildren(...(await inspect(lab, new Blob([dump]))));
  const button = byId<HTMLButtonElement>('download-dump');
  button.onclick = () => download(`rushlight-${kind}.coredump`, dump);
  button.disabled = false;
  showCore(true, `CrashError: ${message}`);
}

async function recover(): Promise<void> {
  const loss = await lab('recover');
  showCore(
    false,
    `Recovered. A fresh core took the same step, with a loss of ${formatNumber(loss)}.`,
  );
}

onClick('crash', () => (hasCrashed ? recover() : crash()));

// Files

let fileWorker: Worker | undefined;

// Each file has a worker of its own, so that a crashed core does not matter and the memory of the
// last file is returned, even while it is still loading.
async function openFile(file: File | undefined): Promise<void> {
  if (!file) return;
  fileWorker?.terminate();
  fileWorker = startWorker();
  const report = byId('file-report');
  report.replaceChildren();
  setText('file-error', '');
  setText('file-status', `Reading ${file.name}…`);
  try {
    report.replaceChildren(...(await inspect(connect<Api>(fileWorker), file)));
  } catch (error) {
    setText('file-error', messageOf(error));
  }
  setText('file-status', `${file.name}, ${formatBytes(file.size)}`);
  byId('drop-zone').scrollIntoView({ block: 'start' });
}

const picker = byId<HTMLInputElement>('file');
picker.onchange = () => {
  openFile(picker.files?.[0]);
  picker.value = '';
};

// The whole page takes drops, since a near miss would make the browser leave it.
function onDrag(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  byId('drop-zone').classList.toggle('inviting', event.type === 'dragover');
  if (event.type === 'drop') openFile(event.dataTransfer.files[0]);
}

for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag);

showCode(source);
lab('start').then((runtime) => {
  showRuntime(runtime);
  showCore(false, 'The core is running.');
}, showFailure);
