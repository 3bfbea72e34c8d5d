const { execFileSync } = require('node:child_process');
const { join } = require('node:path');
const rl = require('rushlight');
const { DATASETS, makeLoader, range, sharedInts, take } = require('./helpers');

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const runModule = (source) =>
  execFileSync(process.execPath, ['--input-type=module', '-e', source], {
    cwd: join(__dirname, '../..'),
    timeout: 60_000,
    encoding: 'utf8',
  });

test('tensors, typed arrays and structure cross from a worker', async () => {
  const args = { kind: 'structured', length: 4 };
  const [, batch] = await take(
    await makeLoader(args, { batchSize: 2, numWorkers: 1, collateFn: null }),
  );
  expect(batch.image.shape).toEqual([2, 2, 2]);
  expect(batch.kept.tolist()).toEqual([
    [1.5, 2.5],
    [1.5, 2.5],
  ]);
  expect(batch.live.toTypedArray()).toEqual(new Int16Array([2, 2, 3, 3]));
  expect(batch.label.toTypedArray()).toEqual(new BigInt64Array([2n, 3n]));
  expect([batch.tags[0], batch.tags[1].tolist()]).toStrictEqual([
    ['item 2', 'item 3'],
    [true, false],
  ]);

  const [, [sample]] = await take(await makeLoader(args, { numWorkers: 1 }));
  expect(sample.image.tolist()).toEqual([
    [1, 1],
    [1, 1],
  ]);
  expect(sample.kept).toStrictEqual(new Float32Array([1.5, 2.5]));
  expect(sample.label).toBe(1n);
});

test('args may hold tensors, and a subset shares the workers of its dataset', async () => {
  const dataset = await rl.data.fromModule(DATASETS, {
    kind: 'tensors',
    rows: rl.arange(10).mul(10),
  });
  const loader = new rl.data.DataLoader(new rl.data.Subset(dataset, [7, 2, 9]), {
    batchSize: 2,
    numWorkers: 2,
  });
  expect((await take(loader)).map(([rows]) => rows.tolist())).toEqual([[70, 20], [90]]);
});

test('complex tensors cross to a worker and back', async () => {
  const rows = rl.randn(2, 3, { dtype: 'complex128' }).t();
  const dataset = await rl.data.fromModule(DATASETS, { kind: 'tensors', rows });
  const [[batch]] = await take(new rl.data.DataLoader(dataset, { batchSize: 3, numWorkers: 1 }));
  expect([batch.dtype, batch.tolist()]).toEqual(['complex128', rows.tolist()]);
});

test('every worker runs the whole of a stream that does not shard itself', async () => {
  const loader = await makeLoader(
    { kind: 'unshardedStream', length: 3 },
    { batchSize: 2, numWorkers: 2 },
  );
  expect(await take(loader)).toEqual([[0, 1], [0, 1], [2], [2]]);
});

test('prefetching is bounded, and ends when the loop is left', async () => {
  const counts = sharedInts(100);
  const loaded = () => counts.reduce((a, b) => a + b);
  for await (const _ of await makeLoader(
    { length: 100, counts },
    { numWorkers: 2, prefetchFactor: 3 },
  )) {
    while (loaded() < 7) await sleep(5);
    await sleep(50);
    break;
  }
  expect(loaded()).toBe(7);
});

test('only persistent workers keep their copy of the dataset', async () => {
  for (const persistentWorkers of [false, true]) {
    const loader = await makeLoader(
      { kind: 'neverRewinds', length: 2 },
      { numWorkers: 1, persistentWorkers },
    );
    expect(await take(loader)).toEqual([[0], [1]]);
    expect(await take(loader)).toEqual(persistentWorkers ? [] : [[0], [1]]);
  }
});

test('persistent workers drop what they prefetched for a loop that was left', async () => {
  const loader = await makeLoader({}, { numWorkers: 2, persistentWorkers: true });
  await take(loader, 1);
  expect((await take(loader)).flat()).toEqual(range(10));
});

test('a loop inside a loop leaves the outer one whole', async () => {
  const loader = await makeLoader({ length: 3 }, { numWorkers: 1, persistentWorkers: true });
  const seen = [];
  for await (const [item] of loader) seen.push(item, item === 0 ? (await take(loader)).flat() : []);
  expect(seen).toEqual([0, [0, 1, 2], 1, [], 2, []]);
});

test('calls of next that overlap are answered in order', async () => {
  const iterator = (await makeLoader({ length: 3 }, { numWorkers: 2 }))[Symbol.asyncIterator]();
  const results = await Promise.all(range(4).map(() => iterator.next()));
  expect(results.map(({ value }) => value)).toEqual([[0], [1], [2], undefined]);
});

test('close ends a wait for a stuck worker', async () => {
  const counts = sharedInts(10);
  const loader = await makeLoader({ counts, faults: { 0: 'spin' } }, { numWorkers: 1 });
  const outcome = take(loader).catch((error) => error.message);
  while (counts[0] === 0) await sleep(5);
  await loader.close();
  expect(await outcome).toMatch(/workers were stopped/);
});

test('what cannot reach or leave a worker is a clear error', async () => {
  const failure = async (args) => take(await makeLoader(args, { numWorkers: 2 }));
  await expect(failure({ transform: () => 1 })).rejects.toThrow(/args cannot be sent/);
  await expect(failure({ kind: 'unsendable' })).rejects.toThrow(/cannot send a batch/);
  await expect(failure({ kind: 'failsInWorkers' })).rejects.toThrow(/no database here/);
  await expect(rl.data.fromModule('missing.mjs')).rejects.toMatchObject({ code: 'IO' });
  await expect(rl.data.fromModule('data:text/javascript,export default 1')).rejects.toThrow(
    /must be a function/,
  );
});

test('Node exits by itself, however the loader is left', () => {
  const output = runModule(`
    import { data } from 'rushlight';
    const dataset = await data.fromModule(${JSON.stringify(DATASETS)}, { faults: { 2: 'spin' } });
    for await (const _ of new data.DataLoader(dataset, { numWorkers: 1 })) break;
    for await (const _ of new data.DataLoader(dataset, { numWorkers: 1, persistentWorkers: true })) break;
    const { value } = await new data.DataLoader(dataset, { numWorkers: 1 })[Symbol.asyncIterator]().next();
    console.log(value.item());
  `);
  expect(output).toBe('0\n');
});

test('a module that imports the package gets the library that it is handed', () => {
  const module = `import * as own from ${JSON.stringify(`${require('node:url').pathToFileURL(join(__dirname, '../../dist/node/index.mjs'))}`)};
    export default (_, { rl }) => [own.Tensor === rl.Tensor];`;
  const output = runModule(`
    import { data } from 'rushlight';
    const dataset = await data.fromModule('data:text/javascript,' + encodeURIComponent(${JSON.stringify(module)}));
    for await (const same of new data.DataLoader(dataset, { numWorkers: 1 })) console.log(same.item());
  `);
  expect(output).toBe('true\n');
});

test('a module may return a subset, and its random data is the same in every worker', async () => {
  const loader = await makeLoader({ kind: 'randomSubset' }, { numWorkers: 2 });
  const batches = await take(loader);
  expect(batches.map(([[row]]) => row.item())).toEqual(
    [0, 1, 2, 3].map((index) => loader.dataset.get(index)[0].item()),
  );
});

test('a tensor inside an instance of a class crosses from a worker', async () => {
  const [[{ image }]] = await take(await makeLoader({ kind: 'instances' }, { numWorkers: 1 }));
  expect(image.tolist()).toEqual([1, 2]);
});
