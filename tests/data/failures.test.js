// The situations in which torchdata's StatefulDataLoader loses data or fails obscurely.
const rl = require('rushlight');
const { expectError } = require('../support');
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

async function expectRefusal(state, args, options, message) {
  const loader = await makeLoader(args, options);
  const before = loader.stateDict();
  expectError(() => loader.loadStateDict(state), 'STATE', message);
  expect(loader.stateDict()).toEqual(before);
}

// Each step's batch or error, carrying on past errors.
async function outcomes(loader, afterStep = () => {}) {
  const iterator = loader[Symbol.asyncIterator]();
  const results = [];
  for (;;) {
    const { done, value } = await iterator.next().catch((error) => ({ value: error }));
    if (done) return results;
    results.push(value);
    afterStep();
  }
}

const pairs = (...firsts) => firsts.map((first) => [first, first + 1]);

describe('numWorkers changed', () => {
  test.each([
    [0, 2],
    [2, 0],
    [2, 1],
    [1, 2],
  ])('from %i to %i, a map dataset continues', async (from, to) => {
    const state = await stateAfter(2, {}, { batchSize: 2, numWorkers: from });
    expect(await take(await resume(state, {}, { batchSize: 2, numWorkers: to }))).toEqual(
      pairs(4, 6, 8),
    );
  });

  test.each(['statefulMap', 'stream'])('a %s is refused', async (kind) => {
    const state = await stateAfter(2, { kind });
    await expectRefusal(state, { kind }, { numWorkers: 2 }, /numWorkers was 0 and is now 2/);
  });
});

test('a changed batch size, length, order or version is refused at once', async () => {
  const options = { batchSize: 2, shuffle: true };
  const state = await stateAfter(2, {}, options);
  await expectRefusal(state, {}, { ...options, batchSize: 3 }, /batchSize was 2 and is now 3/);
  await expectRefusal(state, { length: 12 }, options, /datasetLength was 10 and is now 12/);
  await expectRefusal(state, {}, { batchSize: 2 }, /shuffle was true and is now false/);
  await expectRefusal(state, {}, { ...options, dropLast: true }, /dropLast was false/);
  await expectRefusal({ ...state, version: 2 }, {}, options, /version 2 is not known/);
});

test('a damaged state is refused at once', async () => {
  const state = await stateAfter(2, {}, { batchSize: 2 });
  const damages = [
    { step: -1 },
    { step: 6 },
    { epoch: '1' },
    { seed: null },
    { ahead: [9] },
    { order: null },
    { copies: [{}] },
  ];
  for (const damage of damages)
    await expectRefusal({ ...state, ...damage }, {}, { batchSize: 2 }, /damaged/);
  await expectRefusal(null, {}, {}, /expected a state/);
});

test('one seed gives the same order, augmentation and state with 0 and 2 workers', async () => {
  const run = async (numWorkers) => {
    const loader = await makeLoader(
      { augment: true },
      { batchSize: 3, shuffle: true, seed: 7, numWorkers },
    );
    const states = [];
    return [await outcomes(loader, () => states.push(loader.stateDict())), states];
  };
  expect(await run(2)).toEqual(await run(0));
});

test('with its own generator, the epoch after the resumed one matches too', async () => {
  const options = (seed) => ({ batchSize: 2, shuffle: true, generator: new rl.Generator(seed) });
  const whole = await makeLoader({}, options(1));
  const [first, second] = [await take(whole), await take(whole)];
  const resumed = await resume(await stateAfter(2, {}, options(1)), {}, options(2));
  expect([await take(resumed), await take(resumed)]).toEqual([first.slice(2), second]);
  expect(second).not.toEqual(first);
});

test.each([0, 2])(
  "a dataset's draws from the default generator resume (%i workers)",
  async (numWorkers) => {
    const [args, options] = [{ augment: true }, { batchSize: 2, seed: 1, numWorkers }];
    const before = rl.getRngState();
    const whole = await take(await makeLoader(args, options));
    expect(await take(await resume(await stateAfter(2, args, options), args, options))).toEqual(
      whole.slice(2),
    );
    expect(new Set(whole.flat().flatMap((sample) => sample.slice(2))).size).toBe(30);
    expect(rl.getRngState()).toEqual(before);
  },
);

test('out of order with 1, 3, 4 and 5 delivered, the rest is 0, 2, 6 and 7', async () => {
  const args = { kind: 'asyncMap', length: 8 };
  const options = { numWorkers: 2, inOrder: false };
  const loader = await makeLoader({ ...args, faults: { 0: 'gate' }, gate: sharedInts(1) }, options);
  expect((await take(loader, 4)).flat()).toEqual([1, 3, 4, 5]);
  const state = throughJson(loader.stateDict());
  expect(sorted((await take(await resume(state, args, options))).flat())).toEqual([0, 2, 6, 7]);
  expect((await take(await resume(state, args))).flat()).toEqual([0, 2, 6, 7]);
});

test('a sample that throws surfaces at its step, and the iterator carries on', async () => {
  const results = await outcomes(await makeLoader({ faults: { 5: 'throw' } }, { batchSize: 2 }));
  expect(results).toEqual([...pairs(0, 2), expect.any(rl.RushlightError), ...pairs(6, 8)]);
  expect(results[2].message).toMatch(/index 5 failed: item 5 is corrupt/);
  expect(results[2].cause.name).toBe('RangeError');
});

test("in a worker it brings the worker's stack, and damages no snapshot", async () => {
  const args = { kind: 'statefulMap', faults: { 3: 'throw' } };
  const options = { numWorkers: 2, snapshotEveryNSteps: 3 };
  const loader = await makeLoader(args, options);
  const states = [];
  const results = await outcomes(loader, () => states.push(throughJson(loader.stateDict())));
  const good = (item) => [[item, Math.floor(item / 2)]];
  expect(results).toEqual(
    range(10).map((item) => (item === 3 ? expect.any(rl.RushlightError) : good(item))),
  );
  expect(results[3].code).toBe('WORKER');
  expect(results[3].message).toMatch(/index 3 failed[\s\S]*worker 1[\s\S]*datasets\.mjs:\d+/);
  expect(await take(await resume(states[4], args, options))).toEqual(results.slice(5));
});

test.each([
  ['dies', { faults: { 7: 'exit' } }, {}, /worker 1 exited with code 3/],
  ['waits for ever', { kind: 'asyncMap', faults: { 7: 'never' } }, {}, /worker 1 .* stuck/],
  ['spins', { faults: { 7: 'spin' } }, { timeout: 1000 }, /timed out after 1000 ms .* worker 1/],
])(
  'a worker that %s is an error, and the last state stays good',
  async (_, args, options, message) => {
    const loader = await makeLoader(args, { batchSize: 2, numWorkers: 2, ...options });
    const iterator = loader[Symbol.asyncIterator]();
    for (const batch of pairs(0, 2, 4)) expect((await iterator.next()).value).toEqual(batch);
    const failure = { code: 'WORKER', message: expect.stringMatching(message) };
    await expect(iterator.next()).rejects.toMatchObject(failure);
    await expect(iterator.next()).rejects.toMatchObject(failure);
    expect(await take(await resume(loader.stateDict(), {}, { batchSize: 2 }))).toEqual(pairs(6, 8));
  },
);

test("a shuffled loader's state is small JSON, detached from the loader", async () => {
  const loader = await makeLoader({ length: 10_000 }, { batchSize: 2, shuffle: true });
  const iterator = loader[Symbol.asyncIterator]();
  await iterator.next();
  const state = loader.stateDict();
  const text = JSON.stringify(state);
  expect(text.length).toBeLessThan(600);
  await iterator.next();
  expect(state).toStrictEqual(JSON.parse(text));
});

test("a dataset's state that a checkpoint would lose is refused", () => {
  const dataset = {
    length: 1,
    get: () => 0,
    stateDict: () => ({ seen: new Set() }),
    loadStateDict() {},
  };
  expectError(() => new rl.data.DataLoader(dataset).stateDict(), 'STATE', /must be JSON.*a Set/);
});

test('a state is refused if only one of the two samplers is stateful', async () => {
  const plain = { sampler: range(10) };
  const stateful = { sampler: new rl.data.RandomSampler(range(10)) };
  await expectRefusal(await stateAfter(2, {}, stateful), {}, plain, /samplers is stateful/);
  await expectRefusal(await stateAfter(2, {}, plain), {}, stateful, /samplers is stateful/);
});

test.each([0, 1])(
  'a stream that cannot reach its place says so (%i workers)',
  async (numWorkers) => {
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    const expectFailure = async (kind, args, message) => {
      const state = await stateAfter(5, { kind }, { numWorkers });
      const loader = await resume(state, { kind: 'stream', ...args }, { numWorkers });
      const failure = { code: 'STATE', message: expect.stringMatching(message) };
      await expect(take(loader)).rejects.toMatchObject(failure);
    };
    await expectFailure('stream', { length: 3 }, /ended before the place/);
    await expectFailure('stream', { faults: { 1: 'throw' } }, /ended before .* item 1 is corrupt/);
    await expectFailure('statefulIterator', {}, /iterator was stateful/);
    warn.mockRestore();
  },
);

test('an array refuses an index that is not a number', () => {
  const loader = new rl.data.DataLoader([1, 2], { sampler: ['a'], batchSize: null });
  expectError(() => [...loader], 'INDEX', /index 'a'/);
});

test('starting afresh after a loaded state gives the first epoch of that run', async () => {
  const [args, options] = [{ augment: true }, { shuffle: true, seed: 1 }];
  const loader = await resume(await stateAfter(2, args, options), args, { ...options, seed: 2 });
  loader.loadStateDict({});
  expect(await take(loader)).toEqual(await take(await makeLoader(args, options)));
});
