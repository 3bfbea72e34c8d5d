const fc = require('fast-check');
const {
  makeLoader,
  range,
  resume,
  sharedInts,
  sorted,
  stateAfter,
  take,
  throughJson,
} = require('./helpers');

const EPOCHS = 3;
const MAPS = ['map', 'asyncMap', 'statefulMap'];
const STREAMS = ['stream', 'statefulStream', 'restartingAsyncStream', 'statefulIterator'];

let warn;
beforeEach(() => {
  warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
});
afterEach(() => warn.mockRestore());

// The batches up to the last epoch, with 'end' after each loop, and the state after each of those.
async function run(loader, most = Infinity) {
  const events = [];
  const states = [throughJson(loader.stateDict())];
  const record = (event) => {
    states.push(throughJson(loader.stateDict()));
    return events.push(event) >= most;
  };
  while (loader.epoch < EPOCHS && events.length < most) {
    for await (const batch of loader) if (record(batch)) return { events, states };
    record('end');
  }
  return { events, states };
}

const scenarios = (workers) =>
  fc.record({
    kind: fc.constantFrom(...MAPS, ...STREAMS),
    length: fc.nat(13),
    batchSize: fc.integer({ min: 1, max: 4 }),
    shuffle: fc.boolean(),
    dropLast: fc.boolean(),
    numWorkers: workers,
    otherWorkers: workers,
    persistent: fc.boolean(),
    snapshotEveryNSteps: fc.constantFrom(1, 2, 3, 0, null),
    stops: fc.array(fc.nat(1000), { minLength: 2, maxLength: 2 }),
  });

// Stops twice, so that the state of a resumed loader is put to the test as well.
async function checkResuming({ kind, length, otherWorkers, persistent, stops, ...settings }) {
  const args = { kind, length, augment: true };
  const options = (numWorkers, seed) => ({
    ...settings,
    shuffle: settings.shuffle && MAPS.includes(kind),
    persistentWorkers: persistent && numWorkers > 0,
    numWorkers,
    seed,
  });
  const loaders = [await makeLoader(args, options(settings.numWorkers, 1))];
  const whole = await run(loaders[0]);
  const first = stops[0] % whole.states.length;
  const second = first + (stops[1] % (whole.states.length - first));
  const numWorkers = /^(map|asyncMap)$/.test(kind) ? otherWorkers : settings.numWorkers;
  loaders.push(await resume(whole.states[first], args, options(numWorkers, 2)));
  const middle = await run(loaders[1], second - first);
  loaders.push(await resume(middle.states.at(-1), args, options(settings.numWorkers, 3)));
  const rest = await run(loaders[2]);
  await Promise.all(loaders.map((loader) => loader.close()));
  expect([...middle.events, ...rest.events]).toEqual(whole.events.slice(first));
}

const [SEED, MORE] = [Number(process.env.SEED ?? 6), Number(process.env.MORE_RUNS ?? 1)];

test('a resumed run equals an uninterrupted one for three epochs, without workers', async () => {
  const property = fc.asyncProperty(scenarios(fc.constant(0)), checkResuming);
  await fc.assert(property, { seed: SEED, numRuns: 300 * MORE });
});

test('a resumed run equals an uninterrupted one for three epochs, with workers', async () => {
  const property = fc.asyncProperty(scenarios(fc.constantFrom(2, 1, 3, 0)), checkResuming);
  await fc.assert(property, { seed: SEED, numRuns: 12 * MORE, endOnFailure: true });
}, 600_000);

test('out of order, nothing is lost or repeated', async () => {
  const property = fc.asyncProperty(
    fc.constantFrom(...MAPS, ...STREAMS),
    fc.integer({ min: 1, max: 7 }),
    fc.constantFrom(1, 3, null),
    async (kind, steps, snapshotEveryNSteps) => {
      const args = { kind, length: 16, augment: true };
      const options = { batchSize: 2, numWorkers: 2, inOrder: false, snapshotEveryNSteps };
      const loader = await makeLoader(args, options);
      const before = await take(loader, steps);
      const after = await take(await resume(throughJson(loader.stateDict()), args, options));
      expect(sorted([...before, ...after].flat().map(([item]) => item))).toEqual(range(16));
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 5 * MORE, endOnFailure: true });
}, 600_000);

test('resuming a map dataset loads no skipped sample, whatever the interval', async () => {
  const options = { batchSize: 2, numWorkers: 2, snapshotEveryNSteps: null };
  const counts = sharedInts(10);
  await take(await resume(await stateAfter(3, {}, options), { counts }, options));
  expect([...counts]).toEqual([0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
});

test('resuming late in an epoch of a billion samples draws and loads only the rest', async () => {
  const { data } = require('rushlight');
  const make = () =>
    new data.DataLoader(
      { length: 1e9, get: (i) => i },
      { batchSize: 10, shuffle: true, collateFn: (b) => b },
    );
  const loader = make();
  await take(loader, 1);
  const state = loader.stateDict();
  state.step = state.order.step = 1e8 - 2;
  state.order.position = state.order.sampler.yielded = 1e9 - 20;
  expect(JSON.stringify(state).length).toBeLessThan(600);
  loader.loadStateDict(state);
  expect(new Set((await take(loader)).flat()).size).toBe(20);
});

describe('snapshotEveryNSteps', () => {
  // From torchdata, after steps 1, 2, 3, 4, 7 and 10.
  test.each([
    [1, [0, 0, 0, 0, 0, 0]],
    [3, [1, 2, 0, 1, 1, 1]],
    [0, [1, 2, 3, 4, 7, 10]],
    [null, [1, 2, 3, 4, 7, 10]],
  ])('%s leaves these steps since the snapshot', async (snapshotEveryNSteps, expected) => {
    const args = { kind: 'statefulStream', length: 12 };
    const loader = await makeLoader(args, { numWorkers: 2, snapshotEveryNSteps });
    const since = [];
    for await (const _ of loader) since.push(loader.stateDict().stepsSinceSnapshot);
    expect([1, 2, 3, 4, 7, 10].map((step) => since[step - 1])).toEqual(expected);
  });

  test.each(['statefulMap', 'statefulStream'])('a %s replays those steps alone', async (kind) => {
    const options = { numWorkers: 2, snapshotEveryNSteps: 3 };
    const counts = sharedInts(10);
    const loader = await resume(await stateAfter(5, { kind }, options), { kind, counts }, options);
    expect(await take(loader)).toHaveLength(5);
    expect([...counts]).toEqual([0, 0, 0, 1, 1, 1, 1, 1, 1, 1]);
  });

  test('is ignored without workers', async () => {
    const state = await stateAfter(5, { kind: 'statefulStream' }, { snapshotEveryNSteps: 3 });
    expect(state.stepsSinceSnapshot).toBe(0);
  });
});

test('an iterable dataset without state is replayed with a warning', async () => {
  const args = { kind: 'stream', length: 4 };
  expect(await take(await resume(await stateAfter(2, args), args))).toEqual([[2], [3]]);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/replays it from its start/)]]);
});

test('a state from inside the last step finishes that epoch, and one from after it starts the next', async () => {
  const options = { batchSize: 4, shuffle: true };
  const { events, states } = await run(await makeLoader({}, options));
  const inside = await resume(states[3], {}, options);
  expect(await take(inside)).toEqual([]);
  expect(await take(inside)).toEqual(events.slice(4, 7));
  expect(await take(await resume(states[4], {}, options))).toEqual(events.slice(4, 7));
});

test.each([0, 2])(
  'a new loop starts a new epoch, and a kept iterator continues (%i workers)',
  async (numWorkers) => {
    const loader = await makeLoader({ kind: 'statefulIterator', length: 4 }, { numWorkers });
    const iterator = loader[Symbol.asyncIterator]();
    expect(await take(iterator, 1)).toEqual([[0]]);
    expect(await take(iterator, 2)).toEqual([[1], [2]]);
    expect(await take(loader)).toEqual([[0], [1], [2], [3]]);
    expect(loader.epoch).toBe(2);
  },
);

test('a loaded state is used once, and an empty one starts afresh', async () => {
  const options = { batchSize: 2, shuffle: true, seed: 4 };
  const firstEpoch = await take(await makeLoader({}, options));
  const loader = await resume(await stateAfter(2, {}, options), {}, options);
  expect(await take(loader)).toEqual(firstEpoch.slice(2));
  expect(await take(loader)).toHaveLength(5);
  loader.loadStateDict({});
  expect(await take(loader)).toEqual(firstEpoch);
});

test('a state taken while an async batch loads is that of the step before', async () => {
  const args = { kind: 'restartingAsyncStream', counts: sharedInts(10) };
  const loader = await makeLoader(args, { batchSize: 4 });
  const iterator = loader[Symbol.asyncIterator]();
  await iterator.next();
  const pending = iterator.next();
  for (let i = 1; args.counts[5] === 0; i++) await (i % 100 ? null : new Promise(setImmediate));
  const state = loader.stateDict();
  await pending;
  expect((await take(await resume(state, args, { batchSize: 4 }))).flat()).toEqual([
    4, 5, 6, 7, 8, 9,
  ]);
});

test('version 1 states still resume', async () => {
  for (const { args, options, state, rest } of require('../fixtures/data/states-v1.json')) {
    expect(await take(await resume(state, args, options))).toEqual(rest);
  }
});

test('a subclass of a built-in sampler with an iterator of its own resumes', async () => {
  const { RandomSampler, SequentialSampler } = require('rushlight').data;
  for (const Base of [RandomSampler, SequentialSampler]) {
    class Reversed extends Base {
      *[Symbol.iterator]() {
        yield* [...super[Symbol.iterator]()].reverse();
      }
    }
    const options = () => ({ batchSize: 4, sampler: new Reversed(range(10)) });
    const { events, states } = await run(await makeLoader({}, options()));
    for (const [i, state] of states.entries()) {
      expect((await run(await resume(state, {}, options()))).events).toEqual(events.slice(i));
    }
  }
});
