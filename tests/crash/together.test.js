// Crashes and resets while the other tools are at work.
const rl = require('rushlight');
const { expectError } = require('../support');

const { Profiler, profile, recordFunction } = rl.profiler;

const paths = (profiler) =>
  profiler.events().map(({ name, cpuParent }) => (cpuParent ? `${cpuParent.name}>${name}` : name));
const crash = () => expectError(() => rl.debug.crash(), 'CRASH');

afterEach(() => rl.reset());

test('a profile has the events up to a crash, and the ops that it cut end there', () => {
  const profiler = profile(() => {
    recordFunction('step', () => {
      rl.ones(2).neg();
      crash();
    });
  });
  expect(paths(profiler)).toEqual(['step', 'step>ones', 'step>neg', 'step>crash']);
  expect(profiler.events().at(-1).cpuTimeTotal).toBe(0);
});

test.each([
  ['after a crash', crash, ['ones', 'crash', 'zeros']],
  ['of a healthy runtime', () => {}, ['ones', 'zeros']],
])('a profiler goes on through a reset %s', async (_, act, expected) => {
  const profiler = await profile(async () => {
    rl.ones(1);
    act();
    await rl.reset();
    rl.zeros(1);
  });
  expect(paths(profiler)).toEqual(expected);
});

test('a crash does not hide that events were dropped', () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const profiler = new Profiler({ maxEvents: 1 }).start();
  rl.ones(1).neg();
  crash();
  expect(profiler.stop().droppedEvents).toBe(2);
  expect(warn).toHaveBeenCalledTimes(1);
  warn.mockRestore();
});

test('a crash deep inside a training step leaves no mode or scope behind', async () => {
  class Twice extends rl.autograd.Function {
    static faulty = true;
    static forward = (_, x) => x.mul(2);
    static backward = (_, grad) => (Twice.faulty ? rl.noGrad(() => rl.debug.crash()) : grad.mul(2));
  }
  const train = async () => {
    const weight = rl.zeros([1], { requiresGrad: true });
    const sgd = new rl.optim.SGD([weight], { lr: 1 });
    for await (const [x] of new rl.data.DataLoader(new rl.data.TensorDataset(rl.ones(3)))) {
      sgd.zeroGrad();
      rl.scope(() => sgd.step(() => Twice.apply(weight.mul(x)).sum().backward()));
    }
    return weight.item();
  };
  const watched = profile(() => rl.debug.sanitize(train), { withStack: true, withFlops: true });
  await expect(watched).rejects.toMatchObject({ code: 'CRASH', op: 'crash' });
  await rl.reset();
  Twice.faulty = false;
  expect(await train()).toBe(-6);
  expect(rl.zeros(1).log().item()).toBe(-Infinity);
  expect(paths(profile(() => rl.ones(1)))).toEqual(['ones']);
});
