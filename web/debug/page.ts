import type { debug } from 'rushlight';
import { markLine, showCode } from '../shell/code';
import { byId, download, element, facts, setText } from '../shell/dom';
import { formatBytes, formatExactly, formatNumber, messageOf } from '../shell/format';
import { attempt, onClick, showRuntime, startPage } from '../shell/page';
import { connect, type Remote } from '../shell/remote';
import type { Overflow } from './experiments';
import source from './experiments.ts?raw';
import { describeContents } from './inspector';
import { locate, type Place } from './source-lines';
import type { Api } from './worker';

const startWorker = () => new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

const notice = (text: string, className = 'notice') => element('p', { className }, text);

async function inspect(call: Remote<Api>, file: Blob): Promise<HTMLElement[]> {
  return describeContents(await call('open', file), (index) => call('values', index));
}

const lab = connect<Api>(startWorker());
const crashWarning = notice('The core has crashed. Recover it below, and try again.');
let hasCrashed = false;

// The overflow

function describeOverflow({ unchecked, report }: Overflow, place: Place | null): HTMLElement[] {
  const gradient = { 'sanitizer off': `x.grad = [${unchecked.map(formatNumber).join(', ')}]` };
  if (!report) {
    return [
      notice('Every value fits, so the sanitizer is silent.', 'notice good'),
      facts(gradient),
    ];
  }
  const { message, kind, op, phase, index, value } = report;
  const call = place ? `${place.file}:${place.line}` : 'unknown, without the source map';
  return [
    notice(`NumericsError: ${message.replace(/(?<=forward call: ).*/, call)}`),
    facts({
      kind,
      op,
      phase,
      index: JSON.stringify(index),
      value: formatNumber(value),
      ...(place && { forwardStack: `${call}, which is marked in the code` }),
      ...gradient,
    }),
  ];
}

async function runOverflow(): Promise<HTMLElement[]> {
  markLine();
  if (hasCrashed) return [crashWarning];
  const [gradient, weight] = ['gradient', 'weight'].map(
    (id) => byId<HTMLInputElement>(id).valueAsNumber,
  );
  const result = await lab('overflow', gradient, weight);
  const place = result.report && (await locate(result.report.forwardStack));
  markLine(place?.line);
  return describeOverflow(result, place);
}

byId('overflow-form').onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => byId('overflow-report').replaceChildren(...(await runOverflow())));
};

// The crash

function showCore(crashed: boolean, text: string): void {
  hasCrashed = crashed;
  // Unlike `disabled`, this lets a button keep the focus.
  byId('crash').ariaDisabled = `${crashed}`;
  byId('recover').ariaDisabled = `${!crashed}`;
  if (!crashed) crashWarning.remove();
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
    `Recovered. A fresh core took the same step, with a loss of ${formatExactly(loss)}.`,
  );
}

onClick('crash', crash);
onClick('recover', recover);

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
startPage(async () => {
  showRuntime(await lab('start'));
  showCore(false, 'The core is running.');
});
