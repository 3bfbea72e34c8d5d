const { join } = require('node:path');
const rl = require('rushlight');

const DATASETS = join(__dirname, 'datasets.mjs');

const loaders = [];
afterEach(() => Promise.all(loaders.splice(0).map((loader) => loader.close())));

/** A loader of one of the kinds in datasets.mjs. By default a batch is its array of samples. */
async function makeLoader(args, options) {
  const dataset = await rl.data.fromModule(DATASETS, args);
  loaders.push(new rl.data.DataLoader(dataset, { collateFn: (samples) => samples, ...options }));
  return loaders.at(-1);
}

/** The batches of one loop, which is left after `most` of them. */
async function take(batches, most = Infinity) {
  const taken = [];
  for await (const batch of batches) if (taken.push(batch) >= most) break;
  return taken;
}

const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** The state of a new loader after `steps` batches. */
async function stateAfter(steps, args, options) {
  const loader = await makeLoader(args, options);
  await take(loader, steps);
  return throughJson(loader.stateDict());
}

async function resume(state, args, options) {
  const loader = await makeLoader(args, options);
  loader.loadStateDict(state);
  return loader;
}

const range = (length) => Array.from({ length }, (_, i) => i);
const sorted = (numbers) => [...numbers].sort((a, b) => a - b);
const sharedInts = (length) => new Int32Array(new SharedArrayBuffer(4 * length));

module.exports = {
  DATASETS,
  makeLoader,
  range,
  resume,
  sharedInts,
  sorted,
  stateAfter,
  take,
  throughJson,
};
