const { join } = require('node:path');
const { build } = require('esbuild');
const { serve, withPage } = require('./harness');

const LIBRARY = '/dist/browser/index.mjs';
const DATASETS = '/tests/data/datasets.mjs';

// Runs in the page. Gives two epochs without a stop, and the same with a stop after two batches.
async function loadAndResume({ library, datasets, init }) {
  const rl = await import(library);
  await rl.init(init);
  const makeLoader = async (numWorkers) => {
    const dataset = await rl.data.fromModule(datasets, { augment: true });
    return new rl.data.DataLoader(dataset, { batchSize: 3, shuffle: true, seed: 1, numWorkers });
  };
  const read = async (loader, most) => {
    const batches = [];
    for await (const batch of loader)
      if (batches.push(batch.map((t) => t.tolist())) === most) break;
    return batches;
  };
  const [whole, stopped, resumed] = await Promise.all([0, 2, 2].map(makeLoader));
  const start = await read(stopped, 2);
  resumed.loadStateDict(JSON.parse(JSON.stringify(stopped.stateDict())));
  return {
    isolated: crossOriginIsolated,
    whole: [...(await read(whole)), ...(await read(whole))],
    resumed: [...start, ...(await read(resumed)), ...(await read(resumed))],
  };
}

async function expectResuming(page, options) {
  const settings = { library: LIBRARY, datasets: DATASETS, ...options };
  const { isolated, whole, resumed } = await page.evaluate(loadAndResume, settings);
  expect(whole).toHaveLength(8);
  expect(resumed).toEqual(whole);
  return isolated;
}

test.each([false, true])('workers load and resume (COOP/COEP: %s)', (isolated) =>
  withPage({ isolated }, async (page, { messages }) => {
    expect(await expectResuming(page)).toBe(isolated);
    expect(messages).toEqual([]);
  }),
);

test('they do from a bundle, which has lost the files beside it', async () => {
  const { outputFiles } = await build({
    entryPoints: [join(__dirname, '../..', LIBRARY)],
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
  });
  await withPage({}, async (page, { messages }) => {
    const bundle = { contentType: 'text/javascript', body: outputFiles[0].text };
    await page.route('**/app.js', (route) => route.fulfill(bundle));
    await expectResuming(page, { library: '/app.js' });
    expect(messages).toEqual([]);
  });
});

test('they do with the library on another origin', async () => {
  const cdn = await serve({ headers: { 'Access-Control-Allow-Origin': '*' } });
  await withPage({}, (page) => expectResuming(page, { library: cdn.url + LIBRARY })).finally(
    cdn.close,
  );
});

describe('under a policy that forbids blobs', () => {
  const headers = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };

  test('they fall back to the worker file', () =>
    withPage({ headers }, (page) => expectResuming(page)));

  test('workerUrl goes straight to it', () =>
    withPage({ headers }, async (page, { messages }) => {
      await expectResuming(page, { init: { workerUrl: '/dist/browser/worker.mjs' } });
      expect(messages).toEqual([]);
    }));
});

test('a failing, closing or stuck worker is an error', () =>
  withPage({}, async (page) => {
    const outcomes = await page.evaluate(
      async ([library, datasets]) => {
        const rl = await import(library);
        await rl.init();
        const fail = async (fault) => {
          const dataset = await rl.data.fromModule(datasets, { faults: { 2: fault } });
          const loader = new rl.data.DataLoader(dataset, { numWorkers: 1, timeout: 1000 });
          try {
            for await (const _ of loader);
          } catch ({ code, message }) {
            return `${code} at step ${loader.stateDict().step}: ${message}`;
          }
        };
        return [await fail('throw'), await fail('exit'), await fail('spin')];
      },
      [LIBRARY, DATASETS],
    );
    expect(outcomes).toEqual([
      expect.stringMatching(/^WORKER at step 3: .*index 2 failed[\s\S]*datasets\.mjs:\d+/),
      expect.stringMatching(/^WORKER at step 2: .*worker 0 closed itself/),
      expect.stringMatching(/^WORKER at step 2: .*timed out/),
    ]);
  }));
