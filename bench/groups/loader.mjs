// The data loader's figures. Times are in milliseconds, and each is a median.
import { readFileSync } from 'node:fs';
import { readIdx } from '../../examples/fashion-mnist/idx.mjs';
import { createModel, normalize } from '../../examples/fashion-mnist/model.mjs';
import { loadRushlight, useCores } from '../host.mjs';
import { number, printSection, table, time } from '../markdown.mjs';
import { median, race } from '../timing.js';

const DATASETS = new URL('../loader-datasets.mjs', import.meta.url);
const SAMPLE = new URL('../../examples/fashion-mnist/sample/', import.meta.url);

/** The median of each figure that `measure` returns. */
async function medians(measure) {
  const rounds = [await measure(), await measure(), await measure()];
  const medianOf = (name) => median(rounds.map((round) => round[name]));
  return Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, medianOf(name)]));
}

/** How long a loop over `loader` takes, if it is left after `most` batches. */
async function timeLoop(loader, most = Infinity) {
  const start = performance.now();
  let steps = 0;
  for await (const _ of loader) if (++steps === most) return performance.now() - start;
  return performance.now() - start;
}

// Short epochs take turns, like the peers' bursts. The workers persist, so they start only once.
async function workers({ data }) {
  const dataset = await data.fromModule(DATASETS, { kind: 'heavy', length: 512 });
  const loaders = [{ numWorkers: 2, persistentWorkers: true }, {}].map(
    (options) => new data.DataLoader(dataset, { batchSize: 32, ...options }),
  );
  const [, none] = await race(
    loaders.map((loader) => () => timeLoop(loader)),
    8000,
  );
  loaders[0].close();
  return { speedup: none.ratio };
}

// Everything between two steps counts as the loader's, including the finalizers that run there.
async function classifier(rl) {
  const read = async (name) => {
    const { shape, values } = await readIdx(
      readFileSync(new URL(`train-${name}-ubyte.gz`, SAMPLE)),
    );
    return rl.tensor(values, { shape });
  };
  const dataset = new rl.data.TensorDataset(
    normalize(await read('images-idx3')).unsqueeze(1),
    (await read('labels-idx1')).to('int64'),
  );
  const loader = new rl.data.DataLoader(dataset, { batchSize: 64, shuffle: true });
  const model = createModel(rl.nn);
  const optimizer = new rl.optim.Adam(model.parameters(), { lr: 1e-3 });
  return medians(async () => {
    const start = performance.now();
    let trainingMs = 0;
    for await (const [images, labels] of loader) {
      const stepStart = performance.now();
      optimizer.zeroGrad();
      rl.nn.functional.crossEntropy(model.forward(images), labels).backward();
      optimizer.step();
      trainingMs += performance.now() - stepStart;
    }
    const epochMs = performance.now() - start;
    return { loaderPercent: 100 * (1 - trainingMs / epochMs) };
  });
}

// From making the loader to its first batch, 99% of the way through ten million shuffled samples.
async function lateResume({ data }) {
  const dataset = { length: 1e7, get: (index) => index };
  const makeLoader = () =>
    new data.DataLoader(dataset, { batchSize: 1000, shuffle: true, collateFn: (b) => b });
  const first = makeLoader();
  await timeLoop(first, 9900);
  const text = JSON.stringify(first.stateDict());
  return medians(async () => {
    const start = performance.now();
    const loader = makeLoader();
    loader.loadStateDict(JSON.parse(text));
    await timeLoop(loader, 1);
    return { resumeMs: performance.now() - start };
  });
}

// Two workers, each with a state of 10,000 numbers: 1,900 steps of 64, then the wait for the next.
async function snapshots({ data }, snapshotEveryNSteps) {
  const steps = 1900;
  const dataset = await data.fromModule(DATASETS, {
    kind: 'stream',
    length: 128_000,
    bufferSize: 10_000,
  });
  const makeLoader = () =>
    new data.DataLoader(dataset, { batchSize: 64, numWorkers: 2, snapshotEveryNSteps });
  return medians(async () => {
    const [first, resumed] = [makeLoader(), makeLoader()];
    const stepMs = (await timeLoop(first, steps)) / steps;
    const state = first.stateDict();
    resumed.loadStateDict(state);
    return {
      stepMs,
      resumeMs: await timeLoop(resumed, 1),
      replayedSteps: state.stepsSinceSnapshot,
    };
  });
}

const snapshotCost = ({ stepMs, resumeMs, replayedSteps }) =>
  `${time(stepMs)} a step; resuming takes ${time(resumeMs)} and replays ${number(replayedSteps)} steps`;

useCores(2);
const rl = loadRushlight();
printSection(
  'Data loading',
  'On two cores.',
  table(
    ['What', 'Measured'],
    [
      [
        'Two persistent workers against none, on a CPU-heavy dataset',
        `${number((await workers(rl)).speedup)} times as fast`,
      ],
      [
        "The loader's share of the classifier's epoch",
        `${number((await classifier(rl)).loaderPercent)}%`,
      ],
      [
        'Resuming 99% of the way through ten million shuffled samples',
        time((await lateResume(rl)).resumeMs),
      ],
      [
        '`snapshotEveryNSteps: 1`, two workers with 10,000 numbers of state each',
        snapshotCost(await snapshots(rl, 1)),
      ],
      ['The same with `null`', snapshotCost(await snapshots(rl, null))],
    ],
  ),
);
