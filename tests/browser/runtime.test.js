// Threads and crashes in Chromium.
const scenarios = require('../crash/scenarios');
const { withPage } = require('./harness');

const CSP = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };

/** Starts the library, or changes its options, and returns the number of threads. */
const init = (page, options) =>
  page.evaluate(async (options) => {
    globalThis.rl = await import('/dist/browser/index.mjs');
    await rl.init(options);
    return rl.info().threads;
  }, options);

const run = (page, scenario) => page.evaluate(`(${scenario})(rl)`);

async function crash(page, kind) {
  const { summary, base64 } = await page.evaluate(
    `(${scenarios.crashAndRecover})(rl, '${kind}').then(({ summary, bytes }) => {
      let text = '';
      for (let i = 0; i < bytes.length; i += 8192) {
        text += String.fromCharCode(...bytes.subarray(i, i + 8192));
      }
      return { summary, base64: btoa(text) };
    })`,
  );
  await scenarios.expectWabtAccepts(Buffer.from(base64, 'base64'));
  return summary;
}

test('an isolated page has threads, with the same results, and survives each crash', () =>
  withPage({ isolated: true }, async (page, { messages }) => {
    await init(page, { threads: 1 });
    const expected = await run(page, scenarios.computeBits);
    expect(await init(page, { threads: 3 })).toBe(3);
    expect(await run(page, scenarios.computeBits)).toEqual(expected);
    expect(await init(page, { threads: 2 })).toBe(2);
    expect(await run(page, scenarios.growWhileWorking)).toEqual({ mean: 300000, grew: true });
    await page.evaluate(() => rl.reset());
    for (const kind of scenarios.KINDS) {
      expect(await crash(page, kind)).toEqual(scenarios.expectedSummary(kind));
    }
    expect(messages).toEqual([]);
  }));

test('a page without isolation has one thread, and is warned once if it asks for more', () =>
  withPage({}, async (page, { messages }) => {
    expect(await init(page, { wasm: '/build/core-simd128.wasm' })).toBe(1);
    expect(messages).toEqual([]);
    expect([await init(page, { threads: 4 }), await init(page, { threads: 2 })]).toEqual([1, 1]);
    expect(await crash(page, 'abort')).toEqual({
      ...scenarios.expectedSummary('abort'),
      threads: 1,
    });
    expect(messages).toEqual([expect.stringMatching(/not cross-origin isolated/)]);
  }));

test('a CSP that blocks blob workers gives one thread, unless there is a workerUrl', () =>
  withPage({ isolated: true, headers: CSP }, async (page, { messages }) => {
    expect(await init(page, { threads: 2 })).toBe(1);
    expect(await page.evaluate(() => rl.ones([1e6]).sum().item())).toBe(1e6);
    expect(messages.filter((text) => text.startsWith('rushlight'))).toEqual([
      expect.stringMatching(/CSP/),
    ]);
    await page.reload();
    expect(await init(page, { threads: 2, workerUrl: '/dist/browser/worker.mjs' })).toBe(2);
    expect(await crash(page, 'worker')).toEqual(scenarios.expectedSummary('worker'));
  }));
