import licence from '../../examples/fashion-mnist/sample/LICENSE?raw';
import { showCode } from '../shell/code';
import { byId, download, setText } from '../shell/dom';
import { formatCount, formatPercent } from '../shell/format';
import { attempt, onClick, showFailure, showRuntime, startPage } from '../shell/page';
import { connect } from '../shell/remote';
import { createChart } from './chart';
import { createGallery } from './gallery';
import { showProfile } from './profile';
import source from './run.ts?raw';
import type { Api, News, Progress, Saving } from './worker';

showCode(source);
setText('licence', licence);

const drawLosses = createChart(byId('chart'));
let showPredictions: ReturnType<typeof createGallery>;
let running = false;
let saving: Saving = { state: 'saved' };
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
  setText('accuracy', accuracy === undefined ? '–' : formatPercent(accuracy));
  if (imagesPerSecond !== null) setText('speed', formatCount(imagesPerSecond));
  byId<HTMLProgressElement>('epoch-progress').value = batch / batchesPerEpoch;
  drawLosses(losses);
  showPredictions(progress.predictions);
}

function setRunning(value: boolean, status: string): void {
  running = value;
  setText('run', running ? 'Pause' : position.steps > 0 ? 'Continue' : 'Start training');
  setText('status', status);
}

/** Says where the run rests, unless the user has set it going again in the meantime. */
function showRest(verb = saving.state === 'failing' ? 'Paused' : 'Paused and saved'): void {
  if (running) return;
  const { steps, epoch, batch } = position;
  setRunning(false, steps > 0 ? `${verb} after batch ${batch} of epoch ${epoch}.` : 'Ready.');
}

function explain(news: Saving): string {
  if (news.state === 'saved') return '';
  if (news.state === 'overtaken') {
    return 'A newer run was saved in another tab or visit, so this page has taken it up.';
  }
  return news.state === 'failing'
    ? `This browser is not saving the run. Download the checkpoint to keep it.\n${news.reason}`
    : `The saved run could not be read, and training will replace it.\n${news.reason}`;
}

function showSaving(news: Saving): void {
  // The user should have time to read of a takeover, so it stays until their next command.
  if (saving.state === 'overtaken' && news.state === 'saved') return;
  if (explain(news) !== explain(saving)) setText('warning', explain(news));
  saving = news;
}

function onNews(news: News): void {
  if ('progress' in news) showProgress(news.progress);
  else if ('saving' in news) showSaving(news.saving);
  else {
    running = false;
    showRest(news.stopped);
    if (news.failure) showFailure(news.failure);
  }
}

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const call = connect<Api, News>(worker, onNews);

function onCommand(id: string, action: () => Promise<void>): void {
  onClick(id, () => {
    if (saving.state === 'overtaken') {
      saving = { state: 'saved' };
      setText('warning', '');
    }
    return action();
  });
}

onCommand('run', async () => {
  setRunning(!running, running ? 'Pausing…' : 'Training…');
  // Not awaited, since the button must take its next press at once.
  attempt(() => call(running ? 'start' : 'pause').then(() => showRest()));
});

onCommand('step', async () => {
  setRunning(false, 'Taking a step…');
  await Promise.all([call('pause'), call('step')]);
  showRest();
});

onCommand('profile', async () => {
  showProfile(await call('profile'));
  showRest();
});

onCommand('restart', async () => {
  const question =
    'Start over? The saved run will be lost, unless you download its checkpoint first.';
  if ((running || position.steps > 0) && !confirm(question)) return;
  setRunning(false, 'Starting over…');
  if (await call('restart')) {
    setText('speed', '–');
    byId('profile-report').hidden = true;
  }
  showRest();
});

onClick('download-checkpoint', async () => {
  download('fashion-mnist.safetensors', await call('checkpoint'));
});

startPage(async () => {
  const { runtime, pixels, labels } = await call('open');
  showPredictions = createGallery(pixels, labels);
  await call('restore');
  showRest('Restored');
  showRuntime(runtime);

  // The back/forward cache brings a page back as it was left.
  addEventListener('pageshow', async ({ persisted }) => {
    if (persisted && (await call('catchUp'))) showRest('Restored');
  });
});
