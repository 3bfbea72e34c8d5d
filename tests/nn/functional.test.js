const rl = require('rushlight');
const { expectClose, expectError } = require('../support');

const F = rl.nn.functional;

describe('crossEntropy', () => {
  test('float labels get advice', () => {
    for (const loss of [F.crossEntropy, F.nllLoss]) {
      expectError(() => loss(rl.ones([2, 3]), rl.tensor([0, 1])), 'DTYPE', /int64.*bigints/);
    }
  });

  test('a label out of range is named', () => {
    expectError(() => F.crossEntropy(rl.ones([2, 3]), rl.tensor([0n, 3n])), 'INDEX', /label 3/);
  });

  test('huge and masked scores', () => {
    const scores = rl.tensor([[1e8, 1e8, -Infinity]], { requiresGrad: true });
    const loss = F.crossEntropy(scores, rl.tensor([0n]));
    loss.backward();
    expectClose(loss, Math.LN2);
    expectClose(scores.grad, [-0.5, 0.5, 0]);
  });

  test('with every label ignored, the mean is NaN and the gradient zero', () => {
    const scores = rl.ones([1, 2], { requiresGrad: true });
    const loss = F.crossEntropy(scores, rl.tensor([-100n]));
    loss.backward();
    expect(loss.item()).toBeNaN();
    expectClose(scores.grad, [0, 0]);
  });

  test('smoothing over many classes with a large offset equals its definition', () => {
    rl.manualSeed(0);
    const scores = rl.randn([3, 601]).add(1e4).requiresGrad_();
    const labels = rl.tensor([0n, 600n, 7n]);
    const shares = F.oneHot(labels)
      .to('float64')
      .mul(0.9)
      .add(0.1 / 601);
    const losses = [
      F.crossEntropy(scores, labels, { labelSmoothing: 0.1 }),
      scores.to('float64').logSoftmax(1).mul(shares).sum().div(-3),
    ];
    expectClose(...losses, { rtol: 1e-6 });
    expectClose(...losses.map((loss) => rl.autograd.grad([loss], [scores])[0]), { atol: 1e-9 });
  });

  test('an empty batch sums to zero', () => {
    const labels = rl.zeros([0], { dtype: 'int64' });
    expect(F.crossEntropy(rl.ones([0, 3]), labels, { reduction: 'sum' }).item()).toBe(0);
  });
});

test('binary losses stay finite at the extremes', () => {
  const none = { reduction: 'none' };
  expectClose(F.binaryCrossEntropy(rl.tensor([0, 1]), rl.ones([2]), none), [100, 0]);
  const losses = F.binaryCrossEntropyWithLogits(rl.tensor([-1e4, 20]), rl.ones([2]), none);
  expectClose(losses, [1e4, Math.exp(-20)], { atol: 0 });
});

test('cosineSimilarity of a zero vector is zero, with a finite gradient', () => {
  const zero = rl.zeros([1, 2], { requiresGrad: true });
  const similarity = F.cosineSimilarity(zero, rl.tensor([[3, 4]]), 1, 0.5);
  similarity.backward();
  expectClose(similarity, 0);
  expectClose(zero.grad, [1.2, 1.6]);
});

test.each([
  [() => F.pad(rl.ones([2]), [2 ** 52, 2 ** 52]), 'SHAPE'],
  [() => F.pad(rl.ones([2]), [-3, 4]), 'SHAPE'],
  [() => F.pad(rl.ones([1, 2]), [3, 0], 'circular'), 'SHAPE'],
  [() => F.pad(rl.ones([1, 0]), [1, 0], 'replicate'), 'SHAPE'],
  [() => F.interpolate(rl.ones([1, 1, 2]), { scaleFactor: Number.NaN }), 'SHAPE'],
  [() => F.interpolate(rl.ones([1, 1, 2]), { scaleFactor: 1e300 }), 'SHAPE'],
  [() => F.interpolate(rl.ones([1, 1, 2]), 4, { mode: 'bilinear' }), 'SHAPE'],
  [() => F.interpolate(rl.ones([1, 1, 2]), 4, 2), 'INVALID_ARGUMENT'],
  [() => F.embedding(rl.tensor([0]), rl.ones([2, 2])), 'DTYPE'],
  [() => F.oneHot(rl.tensor([2n ** 63n - 1n])), 'INDEX'],
])('%s is refused', (call, code) => {
  expectError(call, code);
});

test('the sequence losses pass on their settings', () => {
  // Of two equally likely classes over two frames, three of the four paths spell the label.
  const labels = rl.tensor([[0n]]);
  const ctc = new rl.nn.CTCLoss(1, 'sum').forward(rl.full([2, 1, 2], -Math.LN2), labels, [2], [1]);
  expectClose(ctc, -Math.log(3 / 4));
  // A transducer has two paths, of three choices each.
  const rnnt = new rl.nn.RNNTLoss({ reduction: 'none' });
  expectClose(rnnt.forward(rl.zeros([1, 2, 2, 2]), labels, [2], [1]), [-Math.log(2 / 8)]);
});

test.each([
  ['Dropout1d', [4, 50, 3]],
  ['Dropout2d', [4, 50, 3, 1]],
])('%s drops whole channels, and only in training', (name, shape) => {
  const layer = new rl.nn[name](0.5);
  const sums = () => new Set(layer.forward(rl.ones(shape)).flatten(2).sum(2).toTypedArray());
  rl.manualSeed(0);
  expect(sums()).toEqual(new Set([0, 6]));
  layer.eval();
  expect(sums()).toEqual(new Set([3]));
});

test('antialiasing leaves alone a dimension whose size stays, as in PyTorch', () => {
  const x = rl.arange(12).to('float64').pow(2).reshape(1, 1, 4, 3).requiresGrad_();
  const resize = (t) => F.interpolate(t, { scaleFactor: 1.3, mode: 'bicubic', antialias: true });
  expectClose(resize(x).index(0, 0, 1), [4.04, 8.59, 15.14], { atol: 0.005 });
  expect(rl.autograd.gradcheck(resize, [x])).toBe(true);
});

// Outside the parabola the slope is the sign of the error, however narrow that is.
test.each([
  ['float32', 1e-39],
  ['float32', 1e-46],
  ['float64', 1e-310],
  ['float16', 1e-8],
])('the %s gradient of smoothL1Loss is finite for a beta of %d', (dtype, beta) => {
  const x = rl.tensor([1, -2, 0], { dtype, requiresGrad: true });
  F.smoothL1Loss(x, rl.zerosLike(x), { beta, reduction: 'sum' }).backward();
  expect(x.grad.tolist()).toEqual([1, -1, 0]);
});
