import licence from '../../examples/fashion-mnist/sample/LICENSE?raw';
import { byId, download, setText } from '../shell/dom';
import { formatCount } from '../shell/format';
import { onClick, showCode, showFailure, showRuntime } from '../shell/page';
import { connect } from '../shell/remote';
import { createChart } from './chart';
import { createGallery } from './gallery';
import { showProfile } from './profile';
import source from './run.ts?raw';
import type { Api, News, Progress } from './worker';

showCode(source);
setText('licence', licence);

const drawLosses = createChart(byId('chart'));
let showPredictions: ReturnType<typeof createGallery>;
let running = false;
let hasWarned = false;
let position = { steps: 0, epoch: 1, batch: 0 };

function showProgress(progress: Progress): void {
  const { losses, accuracies, batchesPerEpoch, imagesPerSecond } = progress;
  const steps = losses.length;
  const epoch = Math.max(1, Math.ceil(steps / batchesPerEpoch));
  const batch = steps - (epoch - 1) * batchesPerEpoch;
  const accuracy = accuracies.at(-1);
  position = { steps, epoch, batch };

  setText('epoch', `${epoch}`);
  setText('batch', `${batch} / ${batchesPerEpoch}`);
  setText('loss', losses.at(-1)?.toFixed(4) ?? '–');
  setText('accuracy', accuracy === undefined ? '–' : `${(100 * accuracy).toFixed(1)}%`);
  if (imagesPerSecond !== null) setText('speed', formatCount(imagesPerSecond));
  byId<HTMLProgressElement>('epoch-progress').value = batch / batchesPerEpoch;
  drawLosses(losses);
  showPredictions(progress.predictions);
}

function showRunning(): void {
  running = true;
  setText('run', 'Pause');
  setText('status', 'Training…');
}

function showStopped(verb = hasWarned ? 'Paused' : 'Paused and saved'): void {
  const { steps, epoch, batch } = position;
  running = false;
  setText('run', steps > 0 ? 'Continue' : 'Start training');
  setText('status', steps > 0 ? `${verb} after batch ${batch} of epoch ${epoch}.` : 'Ready.');
}

function showWarning(warning: string): void {
  hasWarned = true;
  setText('warning', warning);
}

function onNews(news: News): void {
  if ('progress' in news) showProgress(news.progress);
  else if ('warning' in news) showWarning(news.warning);
  else if ('failure' in news) showFailure(news.failure);
  else showStopped('Resting');
}

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const call = connect<Api, News>(worker, onNews);

async function pause(): Promise<void> {
  await call('pause');
  showStopped();
}

onClick('run', async () => {
  if (running) return pause();
  showRunning();
  await call('start');
});

onClick('step', async () => {
  await pause();
  await call('step');
  showStopped();
});

onClick('profile', async () => {
  showProfile(await call('profile'));
  if (!running) showStopped();
});

onClick('restart', async () => {
  await call('restart');
  setText('speed', '–');
  byId('profile-report').hidden = true;
  showStopped();
});

onClick('download-checkpoint', async () => {
  download('fashion-mnist.safetensors', await call('checkpoint'));
});

async function open(): Promise<void> {
  const { runtime, pixels, labels } = await call('open');
  showRuntime(runtime);
  showPredictions = createGallery(pixels, labels);
  await call('report');
  showStopped('Restored');
  for (const button of document.querySelectorAll('button')) button.disabled = false;
}

open().catch(showFailure);
