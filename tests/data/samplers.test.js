const rl = require('rushlight');
const { expectError } = require('../support');
const { makeLoader, range, resume, sorted, take, throughJson } = require('./helpers');

const { data } = rl;
const ten = range(10);

function frequencies(values, length) {
  const counts = Array(length).fill(0);
  for (const value of values) counts[value]++;
  return counts;
}

// Pearson's statistic, whose mean is the number of cells less one.
const chiSquare = (counts, expected) =>
  counts.reduce((sum, count, i) => sum + (count - expected(i)) ** 2 / expected(i), 0);

test.each([0, 1, 2, 1000, 65_536, 65_537, 100_003])(
  'a shuffle of %i has each index once',
  (length) => {
    const counts = frequencies(new data.RandomSampler({ length }), length);
    expect([counts.length, counts.findIndex((count) => count !== 1)]).toEqual([length, -1]);
  },
);

test('the orders of four items are equally likely', () => {
  const sampler = new data.RandomSampler(range(4), { seed: 1 });
  const counts = {};
  for (let i = 0; i < 4800; i++) {
    const order = [...sampler].join();
    counts[order] = (counts[order] ?? 0) + 1;
  }
  expect(Object.keys(counts)).toHaveLength(24);
  expect(chiSquare(Object.values(counts), () => 200)).toBeLessThan(50);
});

test('in a large shuffle, an index is unrelated to its position and to its neighbour', () => {
  const length = 100_000;
  const order = [...new data.RandomSampler({ length }, { seed: 2 })];
  const tenth = (n) => Math.floor((10 * n) / length);
  for (const other of [(i) => i, (i) => order.at(i - 1)]) {
    const counts = frequencies(
      order.map((index, i) => 10 * tenth(index) + tenth(other(i))),
      100,
    );
    expect(chiSquare(counts, () => 1000)).toBeLessThan(130);
  }
});

test('the seed comes from seed, generator or the default generator', () => {
  const order = (options) => [...new data.RandomSampler(range(50), options)];
  expect(order({ seed: 3 })).toEqual(order({ seed: 3n }));
  expect(order({ seed: 3 })).not.toEqual(order({ seed: 4 }));
  rl.manualSeed(5);
  const generator = new rl.Generator(5);
  const [first, second] = [order(), order()];
  expect(first).not.toEqual(second);
  expect([order({ generator }), order({ generator })]).toEqual([first, second]);
});

test('numSamples beyond the length takes one permutation after another', () => {
  const order = [...new data.RandomSampler(ten, { numSamples: 25 })];
  expect([sorted(order.slice(0, 10)), sorted(order.slice(10, 20)), order.length]).toEqual([
    ten,
    ten,
    25,
  ]);
});

test('weighted draws follow the weights', () => {
  const counts = frequencies(
    new data.WeightedRandomSampler(rl.tensor([1, 0, 3, 6, 0]), 10_000, { seed: 1 }),
    5,
  );
  expect([counts[1], counts[4]]).toEqual([0, 0]);
  expect(chiSquare([counts[0], counts[2], counts[3]], (i) => [1000, 3000, 6000][i])).toBeLessThan(
    14,
  );

  const sampler = new data.WeightedRandomSampler([1, 0, 3], 2, false, { seed: 1 });
  const draws = range(2000).map(() => [...sampler]);
  expect(new Set(draws.map(String))).toEqual(new Set(['0,2', '2,0']));
  expect(Math.abs(draws.filter(([first]) => first === 2).length - 1500)).toBeLessThan(65);
});

test('ranks share the indices as in PyTorch', () => {
  const shares = (options) =>
    range(3).map((rank) => [
      ...new data.DistributedSampler(ten, { numReplicas: 3, rank, ...options }),
    ]);
  expect(shares({ shuffle: false })).toEqual([
    [0, 3, 6, 9],
    [1, 4, 7, 0],
    [2, 5, 8, 1],
  ]);
  expect(shares({ shuffle: false, dropLast: true })).toEqual([
    [0, 3, 6],
    [1, 4, 7],
    [2, 5, 8],
  ]);
  expect(new Set(shares({}).flat())).toEqual(new Set(ten));
});

test("a distributed sampler's epoch is part of the state, and no position drops an epoch", async () => {
  const start = async (state) => {
    const sampler = new data.StatefulDistributedSampler(ten, { numReplicas: 2, rank: 1 });
    return [await resume(state, {}, { sampler, batchSize: 2 }), sampler];
  };
  const [loader, sampler] = await start({});
  const first = await take(loader);
  expect(await take(loader)).toEqual(first);
  const afterFirst = loader.stateDict();
  sampler.setEpoch(1);
  const atStart = loader.stateDict();
  const second = await take(loader);
  await take(loader, 1);
  expect(second).not.toEqual(first);
  expect(await take((await start(atStart))[0])).toEqual(second);
  expect(await take((await start(loader.stateDict()))[0])).toEqual(second.slice(1));
  for (const [state, rest] of [
    [afterFirst, second],
    [loader.stateDict(), second.slice(1)],
  ]) {
    const [resumed, itsSampler] = await start(state);
    itsSampler.setEpoch(1);
    expect(await take(resumed)).toEqual(rest);
  }
});

const BUILT_IN = {
  sequential: () => new data.SequentialSampler(ten),
  random: () => new data.RandomSampler(ten),
  replacement: () => new data.RandomSampler(ten, true, 7),
  subset: () => new data.SubsetRandomSampler([9, 7, 5, 3, 1]),
  weighted: () => new data.WeightedRandomSampler(ten, 6),
  distributed: () => new data.DistributedSampler(ten, 2, 0),
  batch: () => new data.BatchSampler(new data.RandomSampler(ten), 3),
  batchOfArray: () => new data.BatchSampler(ten, 3, true),
};

test.each(Object.keys(BUILT_IN))('the %s sampler resumes on its own', (name) => {
  const [sampler, other] = [BUILT_IN[name](), BUILT_IN[name]()];
  const iterator = sampler[Symbol.iterator]();
  iterator.next();
  other.loadStateDict(throughJson(sampler.stateDict()));
  const rest = [...iterator];
  expect(rest).toHaveLength(sampler.length - 1);
  expect([[...other], [...other]]).toEqual([rest, [...sampler]]);
  expectError(
    () => other.loadStateDict({ ...sampler.stateDict(), version: 9 }),
    'STATE',
    /version 9/,
  );
});

const counter = {
  count: 0,
  stateDict() {
    return this.count;
  },
  loadStateDict(count) {
    this.count = count;
  },
};

const OWN = {
  'an array': () => ({ sampler: [9, 3, 5, 1, 0, 2, 8] }),
  'one that draws from the default generator': () => ({
    sampler: {
      *[Symbol.iterator]() {
        yield* rl.randperm(10).tolist();
      },
    },
  }),
  'a stateful one': () => ({
    sampler: {
      ...counter,
      *[Symbol.iterator]() {
        for (let left = 7 - (this.count % 7); left > 0; left--) yield this.count++ % 10;
      },
    },
  }),
  'one with a stateful iterator': () => ({
    sampler: {
      [Symbol.iterator]: () => ({
        ...counter,
        next() {
          return { done: this.count > 6, value: 9 - this.count++ };
        },
      }),
    },
  }),
  'uneven batches': () => ({ batchSampler: [[0], [5, 6, 7], [2, 1], [9]], batchSize: 1 }),
};

describe.each([0, 1])("with %i workers, a user's sampler resumes", (numWorkers) => {
  test.each(Object.keys(OWN))('%s', async (name) => {
    const options = () => ({
      batchSize: 2,
      numWorkers,
      persistentWorkers: numWorkers > 0,
      snapshotEveryNSteps: 2,
      ...OWN[name](),
    });
    const loader = await makeLoader({ augment: true }, options());
    const [batches, states] = [[], []];
    for await (const batch of loader) states[batches.push(batch)] = throughJson(loader.stateDict());
    const resumed = await resume(states[3], { augment: true }, options());
    expect([await take(resumed), await take(resumed)]).toEqual([
      batches.slice(3),
      await take(loader),
    ]);
  });
});

test('bad arguments are named', () => {
  const cases = [
    [() => new data.RandomSampler(null), /length/],
    [() => new data.RandomSampler([], { numSamples: 2 }), /empty dataset/],
    [() => new data.RandomSampler(ten, { seed: 0.5 }), /seed must be an integer/],
    [() => new data.WeightedRandomSampler([1, -1], 1), /not negative/],
    [() => new data.WeightedRandomSampler([1, 0], 2, false), /1 weights are positive/],
    [() => new data.DistributedSampler(ten, { numReplicas: 2, rank: 2 }), /rank 2/],
    [() => new data.DistributedSampler(ten, { rank: 0 }), /numReplicas is missing/],
    [() => new data.BatchSampler(ten, 0), /batchSize/],
  ];
  for (const [make, message] of cases) expectError(make, 'INVALID_ARGUMENT', message);
});
