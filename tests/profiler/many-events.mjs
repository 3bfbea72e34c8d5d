// Profiles as many events as its argument says, and takes the table and the trace.
import * as rl from 'rushlight';

const maxEvents = Number(process.argv[2]);
const [x, w] = [rl.ones(2, 3, 4), rl.ones(4, 4, { requiresGrad: true })];
const step = () => x.matmul(w).add(1).relu().sum([0, 1]).mean().backward();
const steps = (count) => () => {
  for (let i = 0; i < count; i++) rl.scope(() => rl.profiler.recordFunction('步', step));
};
const perStep = rl.profiler.profile(steps(10)).events().length / 10;
const profiler = rl.profiler.profile(steps(Math.ceil(maxEvents / perStep)), {
  recordShapes: true,
  maxEvents: 2 * maxEvents,
});
const table = profiler.keyAverages({ groupByInputShape: true }).table();
const trace = profiler.exportChromeTrace();
let slices = 0;
for (const _ of trace.matchAll(/"ph":"X"/g)) slices++;
console.log(JSON.stringify({ events: profiler.events().length, slices, table }));
