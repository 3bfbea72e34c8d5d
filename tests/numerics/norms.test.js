// The normalisations against their definitions, worked out in float64.
const rl = require('rushlight');
const { expectClose, expectError, seededRandom } = require('../support');

const F = rl.nn.functional;
const random = seededRandom(5);
const count = (shape) => shape.reduce((a, b) => a * b, 1);
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const noise = (n, offset = 0) => Array.from({ length: n }, () => Math.fround(offset + random()));
const leaf = (values, shape) => rl.tensor(values, { shape, requiresGrad: true });

/** `setOf` and `weightOf` map the position of an element to its set and to its weight. */
function reference({ x, dy, weight, setOf, weightOf, centered = true }) {
  const sets = new Map();
  for (const i of x.keys())
    sets
      .set(setOf(i), sets.get(setOf(i)) ?? [])
      .get(setOf(i))
      .push(i);
  const result = { y: [], dx: [], dWeight: weight.map(() => 0), dBias: weight.map(() => 0) };
  for (const set of sets.values()) {
    const center = centered ? mean(set.map((i) => x[i])) : 0;
    const r = 1 / Math.sqrt(mean(set.map((i) => (x[i] - center) ** 2)) + 1e-5);
    const h = (i) => (x[i] - center) * r;
    const g = (i) => dy[i] * weight[weightOf(i)];
    const [level, slope] = [centered ? mean(set.map(g)) : 0, mean(set.map((i) => g(i) * h(i)))];
    for (const i of set) {
      result.y[i] = h(i) * weight[weightOf(i)];
      result.dx[i] = (g(i) - level - h(i) * slope) * r;
      result.dWeight[weightOf(i)] += dy[i] * h(i);
      result.dBias[weightOf(i)] += dy[i];
    }
  }
  return result;
}

// Each takes a shape [batch, channels, length].
const NORMS = {
  batchNorm: ([, channels, length]) => ({
    call: (x, weight, bias) => F.batchNorm(x, null, null, weight, bias, true),
    weights: channels,
    setOf: (i) => Math.floor(i / length) % channels,
    weightOf: (i) => Math.floor(i / length) % channels,
  }),
  groupNorm: ([, channels, length], groups = channels % 2 ? 1 : 2) => ({
    call: (x, weight, bias) => F.groupNorm(x, groups, weight, bias),
    weights: channels,
    setOf: (i) => Math.floor(i / ((length * channels) / groups)),
    weightOf: (i) => Math.floor(i / length) % channels,
  }),
  layerNorm: ([, , length]) => ({
    call: (x, weight, bias) => F.layerNorm(x, [length], weight, bias),
    weights: length,
    setOf: (i) => Math.floor(i / length),
    weightOf: (i) => i % length,
  }),
  rmsNorm: (shape) => ({
    ...NORMS.layerNorm(shape),
    call: (x, weight, bias) => F.rmsNorm(x, [shape[2]], weight, 1e-5).add(bias),
    centered: false,
  }),
};

function expectNear(actual, expected, floor = 0) {
  const largest = expected.reduce((top, value) => Math.max(top, Math.abs(value)), floor);
  expectClose(actual, expected, { rtol: 1e-4, atol: 1e-5 * largest });
}

function expectDefinition(name, shape, { x, dy, weight: value }, strided = false) {
  const norm = NORMS[name](shape);
  const weight = value ? new Array(norm.weights).fill(Math.fround(value)) : noise(norm.weights, 1);
  const want = reference({ ...norm, x: x.map(Math.fround), dy: dy.map(Math.fround), weight });
  rl.scope(() => {
    const [input, w, b] = [leaf(x, shape), leaf(weight), leaf(weight.map(() => 0))];
    const y = norm.call(strided ? rl.stack([input, input], -1).select(-1, 0) : input, w, b);
    y.backward(rl.tensor(dy, { shape }));
    expectNear(y, want.y);
    expectNear(input.grad, want.dx);
    expectNear(w.grad, want.dWeight);
    expectNear(b.grad, want.dBias);
  });
}

const HARD_CASES = {
  'dy * r overflows before the weight': { x: [0, 0, 0, 0], dy: [1e37, -1e37, 0, 0], weight: 1e-3 },
  '(x - mean) * dy overflows': { x: [-1e10, 0, 0, 1e10], dy: [1e30, 0, 0, 0], weight: 1 },
  'the variance overflows': { x: [-1e20, 0, 0, 1e20], dy: [1, 0, 0, 0], weight: 1 },
  'the mean cancels': { x: [1e10, 1e10, 1e10], dy: [1, 0, 0], weight: 1 },
  'x - mean overflows': { x: [-3e38, 3e38, 3e38, 2e38], dy: [0, 1e30, 0, 0], weight: 1 },
};

describe.each(Object.keys(NORMS))('%s', (name) => {
  test.each([[[3, 4, 7]], [[2, 2, 1100]], [[70, 2, 70]], [[5, 6, 3]]])(
    'follows its definition on %j, also far from zero',
    (shape) => {
      for (const offset of name === 'rmsNorm' ? [-0.5] : [-0.5, 3000]) {
        expectDefinition(name, shape, { x: noise(count(shape), offset), dy: noise(count(shape)) });
      }
    },
  );

  test.each(Object.entries(HARD_CASES))('is right when %s', (_, { x, dy, weight }) => {
    for (const repeats of [1, 9]) {
      const repeat = (values) => new Array(repeats).fill(values).flat();
      // The sums of the gradient must fit too.
      const gradient = repeat(dy).map((value, i) => (i < dy.length ? value : 0));
      const n = gradient.length;
      const shapes = [[1, 1, n]];
      if (name === 'batchNorm') shapes.push([n, 1, 1], [repeats, 1, x.length]);
      for (const shape of shapes) {
        for (const strided of [false, true]) {
          expectDefinition(name, shape, { x: repeat(x), dy: gradient, weight }, strided);
        }
      }
    }
  });
});

describe('batch norm', () => {
  const train = (x, stats) => F.batchNorm(x, ...stats, { training: true });
  const fresh = (channels) => [rl.zeros(channels), rl.ones(channels)];

  test('handles a batch of vectors', () => {
    expectDefinition('batchNorm', [37, 21, 1], { x: noise(777), dy: noise(777) });
  });

  test('is not misled by an outlier in first place', () => {
    const x = [1e4, ...noise(4999)];
    expectDefinition('batchNorm', [2, 1, 2500], { x, dy: noise(5000) });
  });

  test('updates the running statistics with the unbiased variance', () => {
    const stats = fresh(1);
    train(rl.tensor([[1], [2], [3], [4]]), stats);
    expectClose(rl.cat(stats), [0.25, 0.9 + 0.5 / 3]);
  });

  test.each([Infinity, Number.NaN, 3e38])('keeps them through a batch with %d', (bad) => {
    const stats = fresh(2);
    train(rl.tensor([1, 2, 3, bad], { shape: [2, 2] }), stats);
    expect(rl.cat(stats).tolist()).toEqual([0, 0, 1, 1]);
  });

  test('in evaluation, spoils no graph that saved the statistics', () => {
    const [stats, x] = [fresh(1), leaf([1, 2], [2, 1])];
    const y = x.mul(stats[1]);
    F.batchNorm(x, ...stats);
    y.sum().backward({ retainGraph: true });
    expect(x.grad.tolist()).toEqual([[1], [1]]);
    train(x, stats);
    expectError(() => y.sum().backward(), 'AUTOGRAD', /changed by an in-place op/);
  });

  test('differentiates an evaluation with the statistics that it used', () => {
    const [stats, x] = [fresh(1), leaf([10, 20], [2, 1])];
    const y = F.batchNorm(x, ...stats);
    train(x, stats);
    y.sum().backward();
    expectClose(x.grad, [1, 1]);
  });

  test('refuses bad arguments', () => {
    const x = rl.ones(2, 3);
    expectError(() => train(rl.ones(1, 3), fresh(3)), 'SHAPE', /more than one value/);
    expectError(() => train(x, fresh(2)), 'SHAPE', /runningMean .* 3 channels/);
    expectError(() => F.batchNorm(x, null, null), 'INVALID_ARGUMENT', /runningMean is needed/);
    expectError(() => F.batchNorm(x, ...fresh(3), { eps: 0 }), 'INVALID_ARGUMENT', /eps/);
  });
});

test('instance norm tracks the average of its instances', () => {
  const stats = [rl.zeros(1), rl.ones(1)];
  const y = F.instanceNorm(rl.tensor([[[1, 3]], [[10, 20]]]), ...stats, { momentum: 1 });
  expectClose(y, [-1, 1, -1, 1]);
  expectClose(rl.cat(stats), [8.5, 26]);
});

describe('var and std', () => {
  test.each([1e-30, 1, 1e30])('std is right at a scale of %d', (scale) => {
    const x = leaf([-scale, 0, 0, scale]);
    const std = x.std();
    std.backward();
    expectClose(std, Math.sqrt(2 / 3) * scale, { atol: 0 });
    expectClose(x.grad, [-(6 ** -0.5), 0, 0, 6 ** -0.5]);
  });

  test('lose nothing to a large mean', () => {
    expect(rl.full([3, 50], 1e10).var(1).tolist()).toEqual([0, 0, 0]);
    expectClose(rl.tensor([0, 1, 1, 1, 0].map((value) => value + 1.6e7)).var(), 0.3);
  });

  test('var is right when only the sum of squares overflows', () => {
    expectClose(rl.tensor([1e19, -1e19]).repeat(50).var(false), 1e38);
  });

  test('std has no gradient where all values are equal', () => {
    const x = leaf([2, 2, 2]);
    x.std().backward();
    expect(x.grad.tolist()).toEqual([0, 0, 0]);
  });
});
