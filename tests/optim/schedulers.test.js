const rl = require('rushlight');
const { expectClose, expectError } = require('../support');
const reference = require('../fixtures/optim/schedulers.json');

const { lrScheduler: lr, Adam, SGD } = rl.optim;
const { metrics } = reference;

const newOptimizer = () =>
  new SGD([{ params: [rl.zeros(1)] }, { params: [rl.zeros(1)], lr: 1 }], 0.1, { momentum: 0.9 });

function follow(scheduler, values) {
  return values.map((metric) => {
    const row = [...scheduler.getLastLr(), scheduler.optimizer.paramGroups[0].momentum];
    scheduler.step(scheduler instanceof lr.ReduceLROnPlateau ? metric : undefined);
    return row;
  });
}

const schedules = [
  ...reference.cases.map(({ kind, options, expected }) => [
    `${kind} ${JSON.stringify(options)}`,
    (optimizer) => new lr[kind](optimizer, options),
    expected,
  ]),
  [
    'LambdaLR',
    (optimizer) => new lr.LambdaLR(optimizer, [(step) => 1 / (1 + step), (step) => 0.9 ** step]),
    reference.lambda,
  ],
  [
    'SequentialLR',
    (optimizer) => {
      const stages = [
        new lr.LinearLR(optimizer, 0.1, 1, 3),
        new lr.CosineAnnealingLR(optimizer, 8),
      ];
      return new lr.SequentialLR(optimizer, stages, [3]);
    },
    reference.sequential,
  ],
  [
    'ChainedScheduler',
    (o) => new lr.ChainedScheduler([new lr.ConstantLR(o, 0.5, 2), new lr.ExponentialLR(o, 0.9)]),
    reference.chained,
  ],
];

describe.each(schedules)('%s', (_name, make, expected) => {
  test('follows PyTorch', () => {
    expectClose(follow(make(newOptimizer()), metrics), expected, { rtol: 1e-12, atol: 1e-16 });
  });

  test('resumes exactly from JSON at any step, whether made before or after the optimizer loads', () => {
    for (let steps = 0; steps < metrics.length; steps++) {
      const first = make(newOptimizer());
      follow(first, metrics.slice(0, steps));
      const saved = JSON.parse(JSON.stringify([first.optimizer.stateDict(), first.stateDict()]));
      const rest = follow(first, metrics.slice(steps));
      const optimizer = newOptimizer();
      const early = steps % 2 ? make(optimizer) : null;
      optimizer.loadStateDict(saved[0]);
      const second = early ?? make(optimizer);
      second.loadStateDict(saved[1]);
      expect(follow(second, metrics.slice(steps))).toEqual(rest);
    }
  });
});

test('warm restarts go to any epoch, and resume from there', () => {
  const [first, second] = [0, 1].map(
    () => new lr.CosineAnnealingWarmRestarts(newOptimizer(), 2, 2),
  );
  first.step(2 + 4 / 3);
  expectClose(first.getLastLr(), [0.075, 0.75]);
  second.loadStateDict(first.stateDict());
  for (const scheduler of [first, second]) scheduler.step();
  expect(second.getLastLr()).toEqual(first.getLastLr());
});

test('two schedulers on one optimizer multiply', () => {
  const optimizer = newOptimizer();
  const both = [new lr.ExponentialLR(optimizer, 0.5), new lr.StepLR(optimizer, 2, 0.25)];
  for (const scheduler of [...both, ...both]) scheduler.step();
  expect(optimizer.paramGroups[1].lr).toBe(1 / 16);
});

test('lastEpoch starts a cosine part of the way along', () => {
  const optimizer = new SGD([{ params: [rl.zeros(1)], initialLr: 2 }]);
  expectClose(new lr.CosineAnnealingLR(optimizer, { tMax: 10, lastEpoch: 4 }).getLastLr(), [1]);
});

test('a group that is added later joins the schedule', () => {
  const optimizer = newOptimizer();
  const scheduler = new lr.LambdaLR(optimizer, (step) => 0.5 ** step);
  optimizer.addParamGroup({ params: [rl.zeros(1)], lr: 8 });
  scheduler.step();
  expect(scheduler.getLastLr()).toEqual([0.05, 0.5, 4]);
});

test("OneCycleLR cycles Adam's first beta, and ends", () => {
  const adam = new Adam([rl.zeros(1)]);
  const scheduler = new lr.OneCycleLR(adam, 0.1, { totalSteps: 10 });
  expect(adam.paramGroups[0].betas).toEqual([0.95, 0.999]);
  for (let step = 0; step < 10; step++) scheduler.step();
  expectError(() => scheduler.step(), 'STATE', /all 10 steps/);
});

test.each([
  [() => new lr.StepLR({}, 2), /expected an optimizer/],
  [(o) => new lr.StepLR(o), /stepSize is missing/],
  [(o) => new lr.StepLR(o, { stepSize: 2, lastEpoch: 3 }), /initialLr/],
  [(o) => new lr.CosineAnnealingLR(o, { T_max: 3 }), /unknown name.*tMax/],
  [(o) => new lr.OneCycleLR(o, 0.1), /give totalSteps/],
  [(o) => new lr.OneCycleLR(o, [1, 2, 3], 10), /3 items for 2 groups/],
  [(o) => new lr.LambdaLR(o, () => undefined), /lrLambda\(0\) must be/],
  [(o) => new lr.SequentialLR(o, [new lr.StepLR(o, 1)], [2]), /need 2 schedulers/],
  [(o) => new lr.ReduceLROnPlateau(o).step(), /the metric/],
])('refuses bad arguments: %#', (make, message) => {
  expectError(() => make(newOptimizer()), 'INVALID_ARGUMENT', message);
});

test('a state that does not fit changes nothing', () => {
  const scheduler = new lr.StepLR(newOptimizer(), 2);
  const good = scheduler.stateDict();
  for (const change of [{ version: 9 }, { kind: 'LinearLR' }, { lrs: [1] }, { baseLrs: null }]) {
    expectError(() => scheduler.loadStateDict({ ...good, lastEpoch: 5, ...change }), 'STATE');
    expect(scheduler.stateDict()).toEqual(good);
  }
});
