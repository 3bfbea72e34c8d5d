// On a fake clock, which moves only when a test spends time.
const rl = require('rushlight');
const { expectError } = require('../support');

const { Profiler, profile, recordFunction, schedule, FunctionEventAvg, EventList } = rl.profiler;

let milliseconds;
const realNow = performance.now;
const spend = (us) => {
  milliseconds += us / 1000;
};
const range = (name, us, inner = () => {}) =>
  recordFunction(name, () => {
    spend(us);
    inner();
  });

beforeEach(() => {
  milliseconds = 0;
  performance.now = () => milliseconds;
});

afterEach(() => {
  performance.now = realNow;
  jest.restoreAllMocks();
});

const treeOf = (event) => [
  event.name,
  event.cpuTimeTotal,
  event.selfCpuTimeTotal,
  ...event.cpuChildren.map(treeOf),
];
const roots = (profiler) =>
  profiler
    .events()
    .filter((event) => event.cpuParent === null)
    .map(treeOf);

const nested = () =>
  profile(() => {
    range('outer', 250, () => {
      range('inner', 500);
      range('inner', 1000);
    });
    range('inner', 250);
  });

test('the tree and its self times', () => {
  expect(roots(nested())).toEqual([
    ['outer', 1750, 250, ['inner', 500, 500], ['inner', 1000, 1000]],
    ['inner', 250, 250],
  ]);
});

test('nesting does not depend on the clock moving', () => {
  const x = rl.ones(2, 2);
  const profiler = profile(() => range('a', 0, () => x.flatten().neg()));
  expect(roots(profiler)).toEqual([
    ['a', 0, 0, ['flatten', 0, 0, ['reshape', 0, 0, ['view', 0, 0]]], ['neg', 0, 0]],
  ]);
});

test('averages hold sums, and only cpuTime is a mean', () => {
  const averages = nested().keyAverages();
  expect(averages).toBeInstanceOf(EventList);
  const summary = ({ key, count, cpuTimeTotal, selfCpuTimeTotal, cpuTime }) => [
    key,
    count,
    cpuTimeTotal,
    selfCpuTimeTotal,
    cpuTime,
  ];
  expect(averages.map(summary)).toEqual([
    ['outer', 1, 1750, 250, 1750],
    ['inner', 3, 1750, 1750, 1750 / 3],
  ]);
  expect(summary(averages.totalAverage())).toEqual(['Total', 4, 3500, 2000, 875]);
  expectError(
    () => new FunctionEventAvg().add(averages[0]).add(averages[1]),
    'INVALID_ARGUMENT',
    /inner/,
  );
});

test('the table', () => {
  const averages = nested().keyAverages();
  expect(averages.table({ sortBy: 'selfCpuTimeTotal' })).toBe(`\
------------  ------------  ------------  ------------  ------------  ------------  ------------
        Name    Self CPU %      Self CPU   CPU total %     CPU total  CPU time avg    # of Calls
------------  ------------  ------------  ------------  ------------  ------------  ------------
       inner        87.50%       1.750ms        87.50%       1.750ms     583.333us             3
       outer        12.50%     250.000us        87.50%       1.750ms       1.750ms             1
------------  ------------  ------------  ------------  ------------  ------------  ------------
Self CPU time total: 2.000ms
`);
  expect(averages.table({ topLevelEventsOnly: true })).toMatch(/inner +12.50% +250.000us .* 1\n/);
  const limited = averages.table({ rowLimit: 1, timeUnit: 'us', header: 'Title' });
  expect(limited).toMatch(/^=+\nTitle\n[\s\S]*outer[\s\S]*total: 2000.000us\n$/);
  expect(limited).not.toContain('inner');
  expect(new EventList().table()).toBe('');
  expectError(
    () => averages.table({ sortBy: 'cudaTime' }),
    'INVALID_ARGUMENT',
    /cudaTime.*cpuTime/,
  );
});

test('a name cannot break the table', () => {
  const table = profile(() => range('a\nb\u001b[31m\u202e', 1))
    .events()
    .table({ header: 'one\ntwo\u001b[2J' });
  expect(table).toContain('one\ntwo\\u001b[2J\n');
  expect(table).toContain('a\\nb\\u001b[31m\\u202e');
});

test('the table says when the clock is too coarse', () => {
  let polls = 0;
  performance.now = () => Math.floor(polls++ / 50) / 10;
  const profiler = profile(() => rl.ones(1));
  expect(profiler.clockResolution).toBe(100);
  expect(profiler.keyAverages().table()).toMatch(/too coarse.*100\.000us/);
});

test("an only child with its parent's name is folded, but a range never merges with an op", () => {
  expect(roots(profile(() => range('r', 250, () => range('r', 500))))).toEqual([['r', 750, 750]]);
  const averages = profile(() => range('ones', 0, () => rl.ones(1))).keyAverages();
  expect(averages.map(({ key, count, scope }) => [key, count, scope])).toEqual([
    ['ones', 1, 7],
    ['ones', 1, 0],
  ]);
});

test('an exception closes its ranges and ops', () => {
  const x = rl.ones(2);
  const profiler = profile(() => {
    expectError(() => range('fails', 250, () => x.view(3)), 'SHAPE');
    range('after', 500);
  });
  expect(roots(profiler)).toEqual([
    ['fails', 250, 250, ['view', 0, 0]],
    ['after', 500, 500],
  ]);
  expectError(() => profile(() => x.view(3)), 'SHAPE');
  expect(roots(profile(() => range('next', 250)))).toEqual([['next', 250, 250]]);
});

test('an async range is outside the tree and has no self time', async () => {
  const profiler = await profile(() =>
    recordFunction('waits', async () => {
      range('before', 250);
      await null;
      range('after', 500);
    }),
  );
  expect(roots(profiler)).toEqual([
    ['waits', 750, 0],
    ['before', 250, 250],
    ['after', 500, 500],
  ]);
  expect(profiler.events()[0].isAsync).toBe(true);
});

describe('schedule', () => {
  const plan = { skipFirst: 1, wait: 1, warmup: 1, active: 2, repeat: 2 };
  const actions = (options, steps) =>
    Array.from({ length: steps }, (_, step) => schedule(options)(step));

  test('maps steps to actions', () => {
    const cycle = ['none', 'warmup', 'record', 'recordAndSave'];
    expect(actions(plan, 11)).toEqual(['none', ...cycle, ...cycle, 'none', 'none']);
    expect(actions({ wait: 2, warmup: 1, active: 1, skipFirstWait: 1 }, 5)).toEqual([
      'warmup',
      'recordAndSave',
      'none',
      'none',
      'warmup',
    ]);
    expectError(() => schedule({ ...plan, active: 0 }), 'INVALID_ARGUMENT', /active/);
  });

  function traces(options, steps) {
    const seen = [];
    const onTraceReady = (profiler) =>
      seen.push(
        profiler
          .events()
          .map((event) => event.traceName)
          .join(' '),
      );
    const profiler = new Profiler({ schedule: schedule(plan), onTraceReady, ...options }).start();
    for (let step = 0; step < steps; step++) {
      if (step > 0) profiler.step();
      range(`work${step}`, 250);
    }
    return [seen, profiler.stop().keyAverages()[0]];
  }

  const first = 'ProfilerStep#3 work3 ProfilerStep#4 work4';
  const second = 'ProfilerStep#7 work7 ProfilerStep#8 work8';

  test('hands over each cycle, and a part of one on stopping', () => {
    expect(traces({}, 11)).toMatchObject([
      [first, second],
      { key: 'ProfilerStep*', count: 2, cpuTimeTotal: 500 },
    ]);
    expect(traces({}, 8)[0]).toEqual([first, 'ProfilerStep#7 work7']);
    expect(traces({ accEvents: true }, 11)[0]).toEqual([first, `${first} ${second}`]);
  });
});

test('reaching maxEvents is reported', () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const x = rl.ones(2, 2);
  const profiler = profile(() => range('all', 250, () => [x.flatten(), range('late', 250)]), {
    maxEvents: 2,
  });
  expect(roots(profiler)).toEqual([['all', 500, 500, ['flatten', 0, 0]]]);
  expect(profiler.droppedEvents).toBe(3);
  expect(profiler.keyAverages().table()).toMatch(/3 events past maxEvents/);
  expect(warn).toHaveBeenCalledTimes(1);
});

test('a profiler inside another is refused at once, and the outer one goes on', () => {
  const outer = profile(() => {
    expectError(() => profile(() => {}), 'STATE', /already running/);
    range('still', 250);
  });
  expect(roots(outer)).toEqual([['still', 250, 250]]);
});
