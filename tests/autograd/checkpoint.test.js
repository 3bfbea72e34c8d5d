const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const { checkpoint } = rl.utils;
const leaf = (...shape) => rl.randn(shape, { dtype: 'float64', requiresGrad: true });
const direct = (fn, ...args) => fn(...args);

beforeEach(() => rl.manualSeed(0));

test('parameters get the same gradients, through dropout and nested checkpoints', () => {
  const layers = [0, 1].map(
    () => new nn.Sequential(new nn.Linear(4, 4), new nn.Dropout(0.5), new nn.Tanh()),
  );
  const parameters = layers.flatMap((layer) => layer.parameters());
  const [plain, recomputed] = [direct, checkpoint].map((call) => {
    rl.manualSeed(1);
    const both = ({ input }, scale) =>
      layers.reduce((x, layer) => call((t) => layer.forward(t), x), input.mul(scale).sin());
    const loss = rl.scope(() =>
      call(both, { input: rl.randn(3, 4) }, 2)
        .square()
        .sum(),
    );
    rl.rand(5);
    return [...rl.autograd.grad(loss, parameters), rl.rand(2)];
  });
  for (const [i, tensor] of recomputed.entries())
    expectClose(tensor, plain[i], { rtol: 0, atol: 0 });
});

test('it can be differentiated twice, and may itself take a gradient', () =>
  expectNoLeak(() => {
    const slope = (x) => rl.autograd.grad(x.sin().mul(x).sum(), x, { createGraph: true })[0];
    const fn = (a, b) => checkpoint((x, y) => [slope(x.mul(y)), x.exp()], a.tanh(), b);
    expect(rl.autograd.gradcheck(fn, [leaf(2), leaf(2)])).toBe(true);
    expect(rl.autograd.gradgradcheck(fn, [leaf(2), leaf(2)])).toBe(true);
  }));

test('with each of 12 transformer layers checkpointed, the peak is under a third', () => {
  const layers = Array.from(
    { length: 12 },
    () => new nn.TransformerEncoderLayer(16, 2, 64, { batchFirst: true }),
  );
  const peakOf = (call) =>
    rl.scope(() => {
      const before = rl.memoryStats().allocatedBytes;
      const profile = rl.profiler.profile(
        () => {
          const output = layers.reduce(
            (x, layer) => rl.scope(() => call((t) => layer.forward(t), x)),
            rl.randn(8, 32, 16),
          );
          output.square().sum().backward();
        },
        { profileMemory: true },
      );
      for (const layer of layers) layer.zeroGrad();
      return profile.peakMemory - before;
    });
  const peak = peakOf(checkpoint);
  expect(peak).toBeGreaterThan(0);
  expect(peak).toBeLessThan(peakOf(direct) / 3);
});

test('a change before backward is an error and not a wrong gradient', () =>
  expectNoLeak(() => {
    const failsAfter = (change, message) => {
      const state = { weight: leaf(2), input: leaf(2).clone(), fn: rl.sin };
      const loss = checkpoint((x) => state.fn(x.add(1).mul(state.weight)), state.input).sum();
      rl.noGrad(() => change(state));
      expectError(() => loss.backward(), 'AUTOGRAD', message);
    };
    failsAfter(({ weight }) => weight.add_(1), /something else/);
    failsAfter(({ input }) => input.add_(1), /changed by an in-place op/);
    failsAfter((state) => Object.assign(state, { weight: leaf(2) }), /something else/);
    failsAfter((state) => Object.assign(state, { fn: rl.cos }), /something else/);
    failsAfter((state) => Object.assign(state, { fn: rl.neg }), /something else/);
    failsAfter(({ weight }) => weight.requiresGrad_(false), /something else/);
  }));

test('a second pass needs retainGraph, and exceptions pass through', () =>
  expectNoLeak(() => {
    const loss = checkpoint(rl.sin, leaf(2)).sum();
    loss.backward({ retainGraph: true });
    loss.backward();
    expectError(() => loss.backward(), 'AUTOGRAD', /retainGraph/);
    expectError(() => checkpoint((x) => x.sin().view(7), leaf(2)), 'SHAPE');
    expectError(() => checkpoint(async () => {}), 'INVALID_ARGUMENT', /async/);
  }));
