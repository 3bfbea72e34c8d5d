// Runs the training loop off the page's thread, and keeps its checkpoint in IndexedDB.
import * as rl from 'rushlight';
import { messageOf } from '../shell/format';
import { announce, serve } from '../shell/remote';
import { fetchSample, type Split } from './dataset';
import { createRun, type History, type Prediction, type Run } from './run';
import { readUnseen, write } from './storage';
import { summarize } from './summary';

export interface Progress extends History {
  batchesPerEpoch: number;
  predictions: Prediction[];
  imagesPerSecond: number | null;
}

/** How the run stands with storage. Each replaces the one before. */
export type Saving =
  { state: 'saved' } | { state: 'overtaken' } | { state: 'failing' | 'unreadable'; reason: string };

export type News =
  | { progress: Progress }
  | { saving: Saving }
  | { stopped: 'Resting' | 'Stopped'; failure?: string };

export type Api = typeof api;

const PICTURES = 15;
const REPORT_EVERY_MS = 250;
const SAVE_EVERY_MS = 150;
// A forgotten tab should not run the battery down.
const REST_EVERY_EPOCHS = 10;

let sample: [train: Split, test: Split];
let run: Run;
let running = false;
let loop = Promise.resolve();

function report(imagesPerSecond: number | null = null): void {
  const { history, batchesPerEpoch } = run;
  const predictions = run.predict(PICTURES);
  announce<News>({ progress: { ...history, batchesPerEpoch, predictions, imagesPerSecond } });
}

/** Takes up a saved run that this page has not seen, and says whether there was one. */
async function catchUp(state: 'saved' | 'overtaken' = 'overtaken'): Promise<boolean> {
  try {
    const saved = await readUnseen();
    if (!saved) return false;
    run = createRun(...sample, saved);
    announce<News>({ saving: { state } });
    report();
    return true;
  } catch (error) {
    announce<News>({ saving: { state: 'unreadable', reason: messageOf(error) } });
    return false;
  }
}

/** Returns false if another tab has saved first, whose run is then the one here too. */
async function save(): Promise<boolean> {
  try {
    if (!(await write(run.checkpoint()))) return !(await catchUp());
    announce<News>({ saving: { state: 'saved' } });
  } catch (error) {
    announce<News>({ saving: { state: 'failing', reason: messageOf(error) } });
  }
  return true;
}

/** Saves before it reports, so that what the page shows at rest survives a reload. */
async function settle(): Promise<void> {
  await run.testIfDue();
  await save();
  report();
}

/** Trains until it is paused, or else returns why it stopped. */
async function train(): Promise<'Resting' | 'Stopped'> {
  const restEvery = REST_EVERY_EPOCHS * run.batchesPerEpoch;
  let [lastSave, lastReport] = [-Infinity, performance.now()];
  let [images, elapsed] = [0, 0];
  do {
    const start = performance.now();
    images += await run.step();
    elapsed += performance.now() - start;
    const isEpochOver = run.history.losses.length % run.batchesPerEpoch === 0;
    const isReportDue = performance.now() - lastReport >= REPORT_EVERY_MS;
    // Testing takes a while, so the steps before it are saved first.
    if (isEpochOver || isReportDue || performance.now() - lastSave >= SAVE_EVERY_MS) {
      if (!(await save())) return 'Stopped';
      lastSave = performance.now();
    }
    await run.testIfDue();
    if (isReportDue) {
      report((1000 * images) / elapsed);
      [images, elapsed, lastReport] = [0, 0, performance.now()];
    }
  } while (running && run.history.losses.length % restEvery !== 0);
  await settle();
  return 'Resting';
}

function start(): void {
  if (running) return;
  running = true;
  const finish = (news: News) => {
    if (running || 'failure' in news) announce(news);
    running = false;
  };
  loop = train().then(
    (stopped) => finish({ stopped }),
    (error) => finish({ stopped: 'Stopped', failure: messageOf(error) }),
  );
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
  if (wasRunning) start();
  return result;
}

/** Takes a single step, from the latest saved run. */
const takeStep = <T>(step: () => Promise<T>): Promise<T> =>
  betweenSteps(async () => {
    await catchUp();
    const result = await step();
    await settle();
    return result;
  });

const api = {
  async open() {
    await rl.init();
    sample = await fetchSample();
    run = createRun(...sample);
    const [, { pixels, labels }] = sample;
    return {
      runtime: rl.info(),
      pixels: pixels.narrow(0, 0, PICTURES).toTypedArray() as Uint8Array,
      labels: labels.narrow(0, 0, PICTURES).tolist() as number[],
    };
  },
  async restore() {
    if (!(await catchUp('saved'))) report();
  },
  catchUp: () => !running && catchUp(),
  async start() {
    if (!running) await catchUp();
    start();
  },
  pause,
  step: () => takeStep(() => run.step()),
  profile: () => takeStep(async () => summarize(await run.profileStep())),
  checkpoint: () => betweenSteps(() => run.checkpoint()),
  /** Returns false if it found a run that the user was not asked about. */
  async restart() {
    await pause();
    if (await catchUp()) return false;
    run = createRun(...sample);
    await settle();
    return true;
  },
};

serve(api);
