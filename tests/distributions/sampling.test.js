const rl = require('rushlight');
const { expectClose, expectError } = require('../support');
const { build, cases } = require('./cases');

const { Beta, Categorical, Dirichlet, Gamma, Poisson } = rl.distributions;
const DRAWS = 20000;
const float64 = (values) => rl.tensor(values, { dtype: 'float64' });

beforeEach(() => rl.manualSeed(1));
afterAll(() => rl.init({ threads: 1 }));

/** Expects the mean of the draws within five of its standard errors. */
function expectMean(draws, expected) {
  const allowed = draws
    .std(0)
    .mul(5 / Math.sqrt(draws.size(0)))
    .add(1e-9);
  expect(draws.mean(0).sub(expected).abs().div(allowed).max().item()).toBeLessThan(1);
}

const withMoments = cases.filter(
  ({ spec, answers }) => answers.mean && spec.kind !== 'Categorical',
);

test.each(withMoments)("$name has PyTorch's mean and variance", ({ spec, answers }) => {
  rl.scope(() => {
    const d = build(spec);
    const draws = d.sample([DRAWS]);
    const [mean, variance] = [answers.mean, answers.variance].map(({ values, shape }) =>
      float64(values).view(shape),
    );
    expectMean(draws, mean);
    expectMean(draws.sub(mean).square(), variance);
    if (answers.entropy) expectMean(d.logProb(draws).neg(), d.entropy());
  });
});

test.each(withMoments.filter(({ traits }) => traits.hasRsample))(
  'gradients through draws of $name average to those of its moments',
  ({ spec }) => {
    const gradient = (compute) => {
      const leaves = [];
      const grads = rl.autograd.grad(compute(build(spec, leaves)).sum(), leaves);
      return rl.cat(grads.map((grad) => grad.flatten()));
    };
    rl.scope(() => {
      const estimates = Array.from({ length: 40 }, () =>
        gradient((d) => d.rsample([200]).square().mean(0)),
      );
      expectMean(
        rl.stack(estimates),
        gradient((d) => d.variance.add(d.mean.square())),
      );
    });
  },
);

test('each row of a Categorical follows its own probabilities', () => {
  const probs = float64([
    [0.1, 0, 0.9],
    [0.5, 0.3, 0.2],
  ]);
  expectMean(
    rl.nn.functional.oneHot(new Categorical(probs).sample([DRAWS]), 3).to('float64'),
    probs,
  );
});

test.each([3, 10, 25])('Poisson counts at rate %d come as often as they should', (rate) => {
  const d = new Poisson(float64(rate));
  const counts = rl.arange(Math.floor(rate / 2), 1.5 * rate).to('float64');
  expectMean(
    d
      .sample([10 * DRAWS, 1])
      .eq(counts)
      .to('float64'),
    d.logProb(counts).exp(),
  );
});

test('poisson takes rates of any size, and a generator', () => {
  const rates = float64([0, 1e15]).expand(DRAWS, 2);
  const draws = rl.poisson(rates, new rl.Generator(4));
  expectMean(draws.sub(rates).square(), rates.select(0, 0));
  expect(rl.equal(draws, rl.poisson(rates, { generator: new rl.Generator(4) }))).toBe(true);
  for (const rate of [-1, Number.NaN, Infinity])
    expectError(() => rl.poisson(float64([rate])), 'INVALID_ARGUMENT', /each rate must be finite/);
});

/** The distribution function of a gamma number, by its power series. */
function gammaCdf(shape, x) {
  let sum = 0;
  for (let n = 1, term = 1; term > 1e-18; term *= x / (shape + n++)) sum += term;
  return (
    sum *
    Math.exp(
      shape * Math.log(x) -
        x -
        float64(shape + 1)
          .lgamma()
          .item(),
    )
  );
}

test.each([0.05, 1, 7.5, 300, 2e4])('a gamma draw at %d moves with its quantile', (shape) => {
  const shapes = rl.full([8], shape, { dtype: 'float64', requiresGrad: true });
  const d = new Gamma(shapes, 1);
  const draws = d.rsample();
  const step = 1e-4 * Math.min(shape, Math.sqrt(shape));
  const falls = draws.tolist().map((x) => gammaCdf(shape - step, x) - gammaCdf(shape + step, x));
  const expected = float64(falls).div(
    d
      .logProb(draws)
      .exp()
      .mul(2 * step),
  );
  expectClose(rl.autograd.grad(draws.sum(), [shapes])[0], expected, { rtol: 2e-5, atol: 0 });
});

test('tiny concentrations give corners with a finite density, not 0 / 0', () => {
  const d = new Dirichlet([1e-4, 3e-4]);
  const draws = d.sample([DRAWS]);
  expectMean(draws, d.mean);
  expect(d.logProb(draws).isfinite().all().item()).toBe(true);
  const beta = new Beta(1e-4, 1e-4);
  expect(
    beta
      .logProb(beta.sample([100]))
      .isfinite()
      .all()
      .item(),
  ).toBe(true);
});

test('a seed gives the same draws on any number of threads, and later draws differ', async () => {
  const draw = () => rl.cat([new Gamma(0.5, 1), new Poisson(30)].map((d) => d.sample([5000])));
  await rl.init({ threads: 1 });
  rl.manualSeed(2);
  const alone = draw();
  await rl.init({ threads: 3 });
  rl.manualSeed(2);
  expect([rl.equal(draw(), alone), rl.equal(draw(), alone)]).toEqual([true, false]);
});
