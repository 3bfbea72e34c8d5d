const rl = require('rushlight');
const { outputOf } = require('../training/run-node');

test('the table and the trace take under 1 KiB of heap for each event', async () => {
  const script = `${__dirname}/many-events.mjs`;
  const output = await outputOf('--max-old-space-size=100', script, '100000');
  const { events, slices, table } = JSON.parse(output);
  expect(events).toBeGreaterThan(95000);
  expect(slices).toBe(events);
  expect(table).toContain('[[2, 3, 4], [4, 4]]');
}, 60000);

test.each([1021, 1022, 1023, 3000])('a trace of %d ranges is whole', (count) => {
  const names = Array.from({ length: count }, (_, i) => `é😀${i}`);
  const profiler = rl.profiler.profile(() => {
    for (const name of names) rl.profiler.recordFunction(name, () => {});
  });
  const { traceEvents } = JSON.parse(profiler.exportChromeTrace());
  expect(traceEvents.filter(({ ph }) => ph === 'X').map(({ name }) => name)).toEqual(names);
});
