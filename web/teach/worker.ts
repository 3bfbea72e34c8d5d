// Loads the model and tunes it, off the page's thread.
import * as rl from 'rushlight';
import { messageOf } from '../shell/format';
import { announce, serve } from '../shell/remote';
import { type Learner, loadLearner, type Survey, stepsFor } from './learner';
import type { Lesson } from './lines';
import { fetchFromHub, forget, keep, type ModelFiles, readKept } from './model-files';

export type News =
  | { loaded: number; total: number | null }
  | { step: number; steps: number; loss: number }
  /** Null if it was stopped before its first step. */
  | { tuned: { before: Survey; after: Survey; steps: number } | null }
  | { failure: string };

export type Api = typeof api;

let learner: Learner;
let tuning = new AbortController();

async function load(files: ModelFiles) {
  learner = await loadLearner(files);
  return { name: files.name, weights: learner.weights, isKept: true };
}

/** Only files that have loaded are kept, so a bad download is never met again. */
async function loadAndKeep(files: ModelFiles) {
  const loaded = await load(files);
  return keep(files).then(
    () => loaded,
    () => ({ ...loaded, isKept: false }),
  );
}

async function tune(lesson: Lesson, signal: AbortSignal): Promise<News> {
  learner.forgetLessons();
  const before = await learner.survey(lesson, signal);
  const lines = lesson.lines.filter(({ isHeldOut }) => !isHeldOut);
  const steps = stepsFor(lines.length);
  let step = 0;
  for await (const loss of learner.tune(lines, steps)) {
    announce<News>({ step: ++step, steps, loss });
    if (signal.aborted) break;
  }
  return { tuned: { before, after: await learner.survey(lesson), steps: step } };
}

const api = {
  async start() {
    await rl.init();
    return rl.info();
  },
  async loadKept() {
    const files = await readKept().catch(() => undefined);
    return files ? load(files) : null;
  },
  async loadFromHub() {
    const files = await fetchFromHub((loaded, total) => announce<News>({ loaded, total })).catch(
      (error) => {
        const advice = 'Try again, or choose its files from your disk.';
        throw new Error(`The model could not be fetched. ${advice}\n${messageOf(error)}`);
      },
    );
    return loadAndKeep(files);
  },
  loadFiles: loadAndKeep,
  forget,
  /** Returns at once, so that `stop` can be heard. */
  tune(lesson: Lesson) {
    tuning = new AbortController();
    const { signal } = tuning;
    tune(lesson, signal).then(announce, (error) =>
      announce<News>(error === signal.reason ? { tuned: null } : { failure: messageOf(error) }),
    );
  },
  stop: () => tuning.abort(),
  classify: (text: string) => learner.classify(text),
  export: () => new Blob([learner.export() as Uint8Array<ArrayBuffer>]),
};

serve(api);
