const { execFileSync } = require('node:child_process');
const rl = require('rushlight');

const { profile, recordFunction } = rl.profiler;
const NAME = 'a"b\n</script><img src=x>\\ \u2028 é';

function record(ticksAtOnce = 1) {
  const w = rl.ones(2, 2, { requiresGrad: true });
  const realNow = performance.now;
  let ticks = 0;
  performance.now = () => Math.floor(ticks++ / ticksAtOnce) / 8;
  try {
    const step = () => recordFunction(NAME, () => w.mul(w).sum()).backward();
    return profile(step, { recordShapes: true, profileMemory: true });
  } finally {
    performance.now = realNow;
  }
}

function readInDevTools(profiler) {
  const input = profiler.exportChromeTrace();
  return JSON.parse(execFileSync(process.execPath, [`${__dirname}/read-trace.mjs`], { input }));
}

test.each([1, 7, Infinity])(
  'DevTools binds the arrows if the clock moves every %d readings',
  (n) => {
    const profiler = record(n);
    const { tree, arrows } = readInDevTools(profiler);
    expect(arrows.sort()).toEqual([
      ['mul', 'MulBackward'],
      ['sum', 'SumBackward'],
    ]);
    expect(tree[0].slice(2).map(([name]) => name)).toEqual(['mul', 'sum']);
  },
);

test("Chrome DevTools' trace engine reads the same events", () => {
  const profiler = record();
  const read = readInDevTools(profiler).tree;
  const treeOf = (event) => [event.traceName, event.cpuTimeTotal, ...event.cpuChildren.map(treeOf)];
  const roots = profiler.events().filter((event) => !event.cpuParent && event.name !== '[memory]');
  expect(read).toEqual(roots.map(treeOf));
  expect(read[0][0]).toBe(NAME);
});

test('a trace has arguments, flow arrows and a memory track, and can be exported again', () => {
  const profiler = record();
  const { traceEvents } = JSON.parse(profiler.exportChromeTrace());
  expect(traceEvents.find(({ name }) => name === 'mul')).toMatchObject({
    ph: 'X',
    cat: 'cpu_op',
    args: {
      'Input Dims': [
        [2, 2],
        [2, 2],
      ],
      'Input type': ['float32', 'float32'],
    },
  });
  const spanAt = (ts) => traceEvents.find((event) => event.ph === 'X' && event.ts === ts).name;
  const arrows = traceEvents
    .filter(({ ph }) => ph === 'f')
    .map((end) =>
      [traceEvents.find(({ ph, id }) => ph === 's' && id === end.id), end].map(({ ts }) =>
        spanAt(ts),
      ),
    );
  expect(arrows).toEqual([
    ['sum', 'SumBackward'],
    ['mul', 'MulBackward'],
  ]);
  const [allocation, counter] = ['i', 'C'].map((ph) =>
    traceEvents.find((event) => event.ph === ph),
  );
  expect(allocation.args.Bytes).toBe(16);
  expect(counter.args.Bytes).toBe(allocation.args['Total Allocated']);
  expect(JSON.parse(profiler.exportChromeTrace()).traceEvents).toEqual(traceEvents);
});
