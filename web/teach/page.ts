import { showCode } from '../shell/code';
import { byId, download, setText } from '../shell/dom';
import { formatBytes, formatCount, messageOf, plural } from '../shell/format';
import { attempt, onClick, showFailure, showRuntime, startPage } from '../shell/page';
import { connect } from '../shell/remote';
import source from './learner.ts?raw';
import type { Lesson } from './lines';
import { createLinesBox } from './lines-box';
import { showAnswer, showResults } from './results';
import type { Api, News } from './worker';

type Model = Awaited<ReturnType<Api['loadFiles']>>;

const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
const call = connect<Api, News>(worker, onNews);
const query = byId<HTMLInputElement>('query');

let lesson: Lesson | null = null;
let model: Model | null = null;
let activity: 'idle' | 'loading' | 'tuning' = 'idle';
/** The lesson that is being learned, and the one that the model now knows. */
let learning: Lesson;
let learned: { lesson: Lesson; steps: number; isDownloaded: boolean } | null = null;

function advice(): string {
  if (learned) {
    const isStale = JSON.stringify(lesson) !== JSON.stringify(learned.lesson);
    const lines = isStale ? 'the lines as they were' : 'your lines';
    return `Tuned on ${lines}, in ${plural(learned.steps, 'step')}. Download the model to keep it.`;
  }
  if (lesson && model) return 'Ready. Each run starts from the model as it was published.';
  return `This needs ${[!lesson && 'your lines', !model && 'the model'].filter(Boolean).join(' and ')} first.`;
}

function refresh(): void {
  const isTuning = activity === 'tuning';
  setText('tune', isTuning ? 'Stop' : 'Fine-tune');
  byId('tune').ariaDisabled = `${!isTuning && !(lesson && model && activity === 'idle')}`;
  byId('export').ariaDisabled = `${!learned}`;
  for (const id of ['fetch', 'forget']) byId(id).ariaDisabled = `${activity !== 'idle'}`;
  byId<HTMLInputElement>('model-files').disabled = activity !== 'idle';
  byId('fetch').classList.toggle('primary', !model);
  byId('tuning').hidden = !isTuning;
  byId('results').hidden = !learned;
  if (!isTuning) setText('status', advice());
}

/** Whether the tuned model may be dropped. */
const mayDrop = (): boolean =>
  !learned || learned.isDownloaded || confirm('Drop the tuned model? It has not been downloaded.');

function showProgress(id: string, value: number, max: number | null): void {
  const bar = byId<HTMLProgressElement>(id);
  bar.hidden = false;
  if (max) Object.assign(bar, { max, value });
  else bar.removeAttribute('value');
}

function onNews(news: News): void {
  if ('loaded' in news) {
    showProgress('fetching', news.loaded, news.total);
    setText(
      'model-status',
      `Fetched ${formatBytes(news.loaded)}${news.total ? ` of ${formatBytes(news.total)}` : ''}…`,
    );
  } else if ('step' in news) {
    showProgress('tuning', news.step, news.steps);
    setText(
      'status',
      `Step ${news.step} of ${news.steps}, with a loss of ${news.loss.toFixed(3)}…`,
    );
  } else {
    activity = 'idle';
    if ('failure' in news) showFailure(news.failure);
    else if (news.tuned) {
      learned = { lesson: learning, steps: news.tuned.steps, isDownloaded: false };
      showResults(learning, news.tuned);
      byId('results').scrollIntoView({ block: 'nearest' });
      attempt(classify);
    }
    refresh();
  }
}

// The model

function showModel(): void {
  const kept = model?.isKept
    ? 'This browser keeps a copy.'
    : 'This browser has no copy for next time.';
  setText(
    'model-status',
    model
      ? `${model.name} is loaded, with ${formatCount(model.weights)} weights to tune. ${kept}`
      : 'No model is loaded yet.',
  );
  byId('forget').hidden = !model?.isKept;
}

async function loadModel(status: string, load: () => Promise<Model | null>): Promise<void> {
  if (activity !== 'idle' || !mayDrop()) return;
  activity = 'loading';
  setText('model-error', '');
  setText('model-status', status);
  refresh();
  try {
    model = await load();
    learned = null;
  } catch (error) {
    setText('model-error', messageOf(error));
  }
  activity = 'idle';
  byId('fetching').hidden = true;
  showModel();
  refresh();
}

// The two files are in different folders of the model's repository, so they may come one at a time.
const chosen: { model?: File; tokenizer?: File } = {};
const picker = byId<HTMLInputElement>('model-files');

picker.onchange = () => {
  for (const file of picker.files ?? [])
    chosen[/\.json$/i.test(file.name) ? 'tokenizer' : 'model'] = file;
  picker.value = '';
  const { model: file, tokenizer } = chosen;
  if (file && tokenizer) {
    loadModel(`Loading ${file.name}…`, () =>
      call('loadFiles', { name: file.name, model: file, tokenizer }),
    );
  } else {
    setText('model-error', '');
    setText('model-status', `Now choose its ${file ? 'tokenizer.json' : '.onnx file'} too.`);
  }
};

onClick('fetch', () => loadModel('Asking Hugging Face…', () => call('loadFromHub')));

onClick('forget', async () => {
  await call('forget');
  if (model) model.isKept = false;
  showModel();
  byId('fetch').focus();
});

// Tuning

onClick('tune', async () => {
  if (activity === 'tuning') return call('stop');
  if (!lesson) return;
  [activity, learning, learned] = ['tuning', lesson, null];
  setText('status', 'Reading the lines with the model as it was published…');
  showProgress('tuning', 0, null);
  refresh();
  await call('tune', lesson);
});

onClick('export', async () => {
  download('tuned.onnx', await call('export'));
  if (learned) learned.isDownloaded = true;
});

async function classify(): Promise<void> {
  const text = query.value.trim();
  const labels = learned?.lesson.labels;
  if (!text || !labels) return byId('answer').replaceChildren();
  const chances = await call('classify', text);
  if (text === query.value.trim()) showAnswer(labels, chances);
}

query.oninput = () => attempt(classify);

showCode(source);
createLinesBox((read) => {
  lesson = read;
  refresh();
});

startPage(async () => {
  showRuntime(await call('start'));
  loadModel('Looking for a kept model…', () => call('loadKept'));
});
