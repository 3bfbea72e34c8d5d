const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');
const { range, sorted, take } = require('./helpers');

const { DataLoader, Subset, TensorDataset, defaultCollate, randomSplit } = rl.data;
const lists = (loader) => Array.from(loader, (batch) => batch.tolist());

describe('batches', () => {
  test('follow batchSize and dropLast', () => {
    expect(lists(new DataLoader(range(5), 2))).toEqual([[0, 1], [2, 3], [4]]);
    expect(lists(new DataLoader(range(5), { batchSize: 2, dropLast: true }))).toEqual([
      [0, 1],
      [2, 3],
    ]);
    expect(lists(new DataLoader(new Set(range(3)), { batchSize: 2, dropLast: true }))).toEqual([
      [0, 1],
    ]);
    expect([...new DataLoader(['a', 'b'], { batchSize: null })]).toEqual(['a', 'b']);
    expect(
      [false, true].map((dropLast) => new DataLoader(range(5), { batchSize: 2, dropLast }).length),
    ).toEqual([3, 2]);
    expectError(() => new DataLoader(new Set()).length, 'INVALID_ARGUMENT', /no length/);
    expect(rl.data.StatefulDataLoader).toBe(DataLoader);
  });

  test('of tensors are the same in one op as row by row, also through subsets', () => {
    const dataset = new TensorDataset(rl.arange(24).view(2, 12).t(), rl.arange(12).to('uint8'));
    const subset = new Subset(
      new Subset(dataset, [11, 9, 7, 5, 3, 1]),
      rl.tensor([0n, 5n, 2n, 2n]),
    );
    const read = (options) =>
      Array.from(new DataLoader(subset, { batchSize: 3, ...options }), (batch) =>
        batch.map((t) => [t.dtype, t.tolist()]),
      );
    expect(read()[0]).toEqual([
      [
        'int64',
        [
          [11, 23],
          [1, 13],
          [7, 19],
        ],
      ],
      ['uint8', [11, 1, 7]],
    ]);
    expect(read()).toEqual(read({ collateFn: (samples) => defaultCollate(samples) }));
    expect(subset.get(1)[1].item()).toBe(1);
  });

  test('leave nothing behind in a scope, which the dataset outlives', () => {
    const dataset = rl.scope(() => new TensorDataset(rl.ones(6, 2)));
    expectNoLeak(() =>
      expect([...new DataLoader(dataset, { batchSize: 4, shuffle: true })]).toHaveLength(2),
    );
  });

  test('may be asynchronous, but then not under for…of', async () => {
    const loader = new DataLoader(
      { length: 2, get: async (i) => i },
      { collateFn: async (samples) => samples },
    );
    expect(await take(loader)).toEqual([[0], [1]]);
    expectError(() => [...loader], 'INVALID_ARGUMENT', /for await/);
  });

  test("of a stream end with its iterator's clean-up when the loop is left", async () => {
    let isOpen = true;
    async function* lines() {
      try {
        yield* range(9);
      } finally {
        isOpen = false;
      }
    }
    await take(new DataLoader({ [Symbol.asyncIterator]: lines }), 1);
    expect(isOpen).toBe(false);
  });

  test('refuse an index that the dataset does not have', () => {
    for (const dataset of [range(3), new TensorDataset(rl.ones(3))]) {
      expectError(
        () => [...new DataLoader(dataset, { sampler: [3] })],
        'INDEX',
        /index 3 .* length 3/,
      );
    }
  });

  test('let timers run during a loop that never waits', async () => {
    let hasFired = false;
    setTimeout(() => {
      hasFired = true;
    });
    for await (const _ of new DataLoader({ length: 1e6, get: () => 0 }, { batchSize: null }))
      if (hasFired) break;
    expect(hasFired).toBe(true);
  });
});

describe('the default collate', () => {
  test('keeps the structure and gives each kind its dtype', () => {
    const sample = (i) => ({
      x: [rl.full([2], i), Int16Array.of(i)],
      n: i,
      big: BigInt(i),
      yes: i > 1,
      name: `s${i}`,
    });
    const { x, n, big, yes, name } = defaultCollate([sample(1), sample(2)]);
    expect([...x, n, big, yes].map((t) => [t.dtype, t.tolist()])).toEqual([
      [
        'float32',
        [
          [1, 1],
          [2, 2],
        ],
      ],
      ['int16', [[1], [2]]],
      ['float32', [1, 2]],
      ['int64', [1, 2]],
      ['bool', [false, true]],
    ]);
    expect(name).toEqual(['s1', 's2']);
  });

  test.each([
    [
      [{ x: new Float32Array(2) }, { x: new Float32Array(3) }],
      'SHAPE',
      /samples\[1\]\.x .*length 3/,
    ],
    [[[1, 2], [1]], 'SHAPE', /array of length 1/],
    [[{ a: 1 }, { b: 1 }], 'SHAPE', /keys b/],
    [[[1], [1n]], 'DTYPE', /samples\[1\]\[0\] \(bigint\)/],
    [[undefined], 'INVALID_ARGUMENT', /undefined; pass a collateFn/],
    [[], 'INVALID_ARGUMENT', /at least one/],
  ])('names the fault in case %#', (samples, code, message) => {
    expectNoLeak(() => expectError(() => defaultCollate(samples), code, message));
  });
});

test('randomSplit takes counts or fractions, and loses nothing', () => {
  const parts = randomSplit(range(11), [0.3, 0.3, 0.4], { seed: 1 });
  expect(parts.map((part) => part.length)).toEqual([4, 3, 4]);
  expect(sorted(parts.flatMap((part) => part.indices))).toEqual(range(11));
  expect(randomSplit(range(11), [4, 7], { seed: 1 })[0].indices).toEqual(parts[0].indices);
  expectError(() => randomSplit(range(11), [4, 6]), 'INVALID_ARGUMENT', /add up to 11/);
});

test.each([
  [{ batchSize: 0 }, /batchSize must be/],
  [{ batchSize: null, dropLast: true }, /excludes dropLast/],
  [{ shuffle: true, sampler: [0] }, /shuffle or sampler/],
  [{ batchSampler: [[0]], batchSize: 2 }, /excludes batchSize/],
  [{ sampler: 3 }, /sampler must be iterable/],
  [{ numWorkers: -1 }, /numWorkers must be/],
  [{ numWorkers: 1e6 }, /at most 128/],
  [{ numWorkers: 1 }, /fromModule/],
  [{ prefetchFactor: 2 }, /prefetchFactor needs numWorkers/],
  [{ numWorkers: 1, prefetchFactor: 0 }, /prefetchFactor must be/],
  [{ persistentWorkers: true }, /persistentWorkers needs numWorkers/],
  [{ timeout: 5 }, /timeout needs numWorkers/],
  [{ timeout: -1 }, /timeout must be/],
  [{ snapshotEveryNSteps: -2 }, /snapshotEveryNSteps must be/],
  [{ snapshotEveryNSteps: 1.5 }, /snapshotEveryNSteps must be/],
  [{ batch_size: 2 }, /unknown name 'batch_size'.*batchSize/],
])('the options %j are refused', (options, message) => {
  expectError(() => new DataLoader(range(3), options), 'INVALID_ARGUMENT', message);
});

test('what is not a dataset is refused', () => {
  expectError(() => new DataLoader(new Set(), { shuffle: true }), 'INVALID_ARGUMENT', /iterable/);
  expectError(() => new DataLoader(Promise.resolve([])), 'INVALID_ARGUMENT', /await it first/);
  expectError(() => new DataLoader({ length: -1, get() {} }), 'INVALID_ARGUMENT', /length/);
  expectError(() => new TensorDataset(rl.ones(2), rl.ones(3)), 'SHAPE', /first dimension/);
  expectError(() => new Subset(range(3), [3]), 'INDEX', /index 3/);
});
