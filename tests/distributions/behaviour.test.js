const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const D = rl.distributions;

test.each([
  [() => new D.Normal(0, [1, -2]), /Normal: scale must be positive, but has -2 at \[1\]/],
  [() => new D.Normal(Number.NaN, 1), /loc must be a number/],
  [() => new D.Normal(0), /scale is missing/],
  [() => new D.Uniform(2, 1), /low must be below high/],
  [() => new D.Bernoulli(1.5), /probs must be from 0 to 1/],
  [() => new D.Categorical([0, 0]), /positive sum/],
  [() => new D.Categorical({ logits: [-Infinity, -Infinity] }), /not all -Infinity/],
  [() => new D.Categorical({ probs: [1], logits: [1] }), /exactly one of probs, logits/],
  [() => new D.Categorical([1, 1]).logProb(2), /from 0 to 1, but has 2/],
  [() => new D.Poisson(1).logProb(0.5), /whole number/],
  [() => new D.LogNormal(0, 1).logProb(-1), /LogNormal: the value must be positive/],
  [() => new D.Dirichlet([1, 1]).logProb([0.5, 0.6]), /sum to 1/],
  [() => new D.MultivariateNormal([0, 0], rl.ones(2, 2)), /not positive definite/],
  [() => new D.MultivariateNormal([0, 0], rl.ones(2, 2).tril()), /symmetric/],
  [() => new D.MultivariateNormal([0, 0], { scaleTril: rl.ones(2, 2) }), /lower triangular/],
  [() => new D.Poisson(1).rsample(), /Poisson has no rsample/],
  [() => new D.Normal(0, 1).sample([-1]), /sampleShape/],
  [() => D.klDivergence(new D.Normal(0, 1), new D.Poisson(1)), /no formula/],
])('refuses %s', (call, message) =>
  expectNoLeak(() => expectError(call, 'INVALID_ARGUMENT', message)),
);

test.each([
  () => new D.Normal([0, 0], [1, 1, 1]),
  () => new D.Normal([0, 0], 1).logProb([1, 2, 3]),
  () => new D.Normal([0, 0], 1).expand([1]),
  () => new D.Dirichlet([1, 1]).logProb([1]),
  () => new D.Categorical(1),
  () => new D.Independent(new D.Normal(0, 1), 1),
  () => new D.MultivariateNormal([0, 0], rl.eye(3)),
  () => new D.MixtureSameFamily(new D.Categorical([1, 1]), new D.Normal([0, 0, 0], 1)),
])('refuses the shapes of %s', (call) => expectNoLeak(() => expectError(call, 'SHAPE')));

test('checks can be turned off', () => {
  expectClose(new D.Uniform(0, 1, { validateArgs: false }).logProb(2), -Infinity);
  D.Distribution.setDefaultValidateArgs(false);
  try {
    expectClose(new D.Normal(0, -1).entropy(), Number.NaN);
  } finally {
    D.Distribution.setDefaultValidateArgs(true);
  }
});

test('masked categories have finite entropies, divergences and gradients', () => {
  const logits = rl.tensor([0, -Infinity, 0], { requiresGrad: true });
  const [masked, even] = [new D.Categorical({ logits }), new D.Categorical([1, 1, 1])];
  const total = masked.entropy().add(D.klDivergence(masked, even));
  expectClose(total, Math.log(3));
  expectClose(rl.autograd.grad(total, [logits])[0], [0, 0, 0]);
  expectClose(D.klDivergence(even, masked), Infinity);
  expectClose(D.klDivergence(new D.Bernoulli(0.5), new D.Bernoulli([0, 1])), [Infinity, Infinity]);
});

test('a transform with a cache gives the density of a draw that tanh has rounded to 1', () => {
  const base = new D.Normal(20, 1e-3);
  const squashed = new D.TransformedDistribution(base, new D.TanhTransform({ cacheSize: 1 }));
  expectNoLeak(() => {
    rl.manualSeed(0);
    const source = base.sample();
    rl.manualSeed(0);
    const action = squashed.rsample();
    expect(action.item()).toBe(1);
    // The slope of tanh is 4 exp(-2x) here.
    expectClose(squashed.logProb(action), base.logProb(source).add(source.mul(2)).sub(Math.log(4)));
  });
  const escaped = rl.scope(() => squashed.sample());
  expect(squashed.logProb(escaped).isfinite().item()).toBe(true);
});

test('an inverse transform undoes a LogNormal', () => {
  const undone = new D.TransformedDistribution(new D.LogNormal(1, 2), new D.ExpTransform().inv);
  expectClose(undone.logProb([-1, 3]), new D.Normal(1, 2).logProb([-1, 3]));
});

test('a method leaves no tensor but its result, and a distribution outlives the scopes that use it', () => {
  const d = new D.Gamma([1, 2], 3);
  const before = rl.memoryStats().liveTensors;
  const results = [d.sample(), d.logProb(1), d.entropy(), d.variance, D.klDivergence(d, d)];
  expect(rl.memoryStats().liveTensors - before).toBe(results.length);
  expectClose(
    rl.scope(() => d.mean),
    [1 / 3, 2 / 3],
  );
});

test("a user's class gets sample, stddev and divergences", () => {
  class Point extends D.Distribution {
    get variance() {
      return rl.zeros([]);
    }
    rsample(shape = []) {
      return rl.full(shape, 2);
    }
  }
  D.registerKl(Point, D.Normal, (p, q) => q.logProb(p.sample()).neg());
  const point = new Point();
  expect([point.hasRsample, point.sample([2]).tolist(), point.stddev.item()]).toEqual([
    true,
    [2, 2],
    0,
  ]);
  expectClose(D.klDivergence(point, new D.Normal(2, 1)), Math.log(2 * Math.PI) / 2);
});
