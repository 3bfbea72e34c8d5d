// Tensors that are left to Chromium's garbage collector.
const { withPage } = require('./harness');

test.each(['recovery', 'scopedViews', 'hugeSteps', 'smallHeap', 'droppedLater', 'idle'])(
  '%s',
  (name) =>
    withPage({}, async (page) => {
      const outcome = await page.evaluate(`(async () => {
        const rl = await import('/dist/browser/index.mjs');
        const { EXPECTED, LIMITS, SCENARIOS } = await import('/tests/runtime/collection-scenarios.mjs');
        await rl.init({ maxMemory: LIMITS.${name} });
        const result = await SCENARIOS.${name}(rl, () => new Promise((done) => setTimeout(done)));
        return EXPECTED.${name}(result) ? 'as expected' : result;
      })()`);
      expect(outcome).toBe('as expected');
    }),
);
