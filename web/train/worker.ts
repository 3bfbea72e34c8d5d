// Runs the training loop off the page's thread, and keeps its checkpoint in IndexedDB.
import { createStore, get, set } from 'idb-keyval';
import * as rl from 'rushlight';
import { messageOf } from '../shell/format';
import { announce, serve } from '../shell/remote';
import { fetchSample, type Split } from './dataset';
import { createRun, type History, type Prediction, type Run } from './run';
import { summarize } from './summary';

export interface Progress extends History {
  batchesPerEpoch: number;
  predictions: Prediction[];
  imagesPerSecond: number | null;
}

export type News =
  { progress: Progress } | { warning: string } | { failure: string } | { resting: true };

export type Api = typeof api;

const PICTURES = 15;
const REPORT_EVERY_MS = 250;
const SAVE_EVERY_MS = 2000;
// A forgotten tab should not run the battery down.
const REST_EVERY_EPOCHS = 10;

const KEY = 'checkpoint';
const store = createStore('rushlight-demos', 'train');

let sample: [train: Split, test: Split];
let run: Run;
let running = false;
let loop = Promise.resolve();

function report(imagesPerSecond: number | null = null): void {
  const { history, batchesPerEpoch } = run;
  const predictions = run.predict(PICTURES);
  announce<News>({ progress: { ...history, batchesPerEpoch, predictions, imagesPerSecond } });
}

async function save(): Promise<void> {
  try {
    await set(KEY, run.checkpoint(), store);
  } catch (error) {
    announce<News>({ warning: `This browser is not saving the run: ${messageOf(error)}` });
  }
}

async function restore(): Promise<Run> {
  try {
    return createRun(...sample, await get<Uint8Array>(KEY, store));
  } catch (error) {
    const warning = `The saved run could not be read, so this is a new one: ${messageOf(error)}`;
    announce<News>({ warning });
    return createRun(...sample);
  }
}

/** Saves before it reports, so that what the page shows at rest survives a reload. */
async function settle(): Promise<void> {
  await run.testIfDue();
  await save();
  report();
}

async function train(): Promise<void> {
  const restEvery = REST_EVERY_EPOCHS * run.batchesPerEpoch;
  let lastSave = performance.now();
  let [images, elapsed] = [0, 0];
  let isRestDue = false;
  while (running && !isRestDue) {
    const start = performance.now();
    images += await run.step();
    elapsed += performance.now() - start;
    await run.testIfDue();
    if (elapsed >= REPORT_EVERY_MS) {
      report((1000 * images) / elapsed);
      [images, elapsed] = [0, 0];
    }
    if (performance.now() - lastSave >= SAVE_EVERY_MS) {
      await save();
      lastSave = performance.now();
    }
    isRestDue = run.history.losses.length % restEvery === 0;
  }
  await settle();
  if (running) announce<News>({ resting: true });
  running = false;
}

function start(): void {
  if (running) return;
  running = true;
  loop = train().catch((error) => announce<News>({ failure: messageOf(error) }));
}

async function pause(): Promise<void> {
  running = false;
  await loop;
}

/** Runs `action` between two steps, and then lets training go on if it was under way. */
async function betweenSteps<T>(action: () => Promise<T> | T): Promise<T> {
  const wasRunning = running;
  await pause();
  const result = await action();
  await settle();
  if (wasRunning) start();
  return result;
}

const api = {
  async open() {
    await rl.init();
    sample = await fetchSample();
    run = await restore();
    const [, { pixels, labels }] = sample;
    return {
      runtime: rl.info(),
      pixels: pixels.narrow(0, 0, PICTURES).toTypedArray() as Uint8Array,
      labels: labels.narrow(0, 0, PICTURES).tolist() as number[],
    };
  },
  report: () => report(),
  start,
  pause,
  step: () => betweenSteps(run.step),
  profile: () => betweenSteps(async () => summarize(await run.profileStep())),
  checkpoint: () => betweenSteps(run.checkpoint),
  async restart() {
    await pause();
    run = createRun(...sample);
    await settle();
  },
};

serve(api);
