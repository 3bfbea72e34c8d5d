const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const { init, utils } = nn;

beforeEach(() => rl.manualSeed(0));

function expectMoments(tensor, mean, std) {
  expect(Math.abs(tensor.mean().item() - mean)).toBeLessThan(0.04 * std);
  expectClose(tensor.std(), std, { rtol: 0.04, atol: 0 });
}

describe('first weights', () => {
  test.each([
    [() => new nn.Linear(100, 200).weight, 100],
    [() => new nn.Conv2d(40, 100, 3, { groups: 2 }).weight, 180],
    [() => new nn.ConvTranspose2d(100, 20, 3).weight, 180],
    [() => new nn.LSTM(100, 50).weight_ih_l0, 50],
  ])('%s is uniform within 1 / sqrt(%i)', (make, fan) => {
    const weight = make();
    expectClose(weight.abs().max(), fan ** -0.5, { rtol: 1e-3 });
    expectMoments(weight, 0, (3 * fan) ** -0.5);
  });

  test('an embedding is standard normal but for its padding row', () => {
    const { weight } = new nn.Embedding(1000, 20, { paddingIdx: 1 });
    expectMoments(weight, 0, 1);
    expectClose(weight.select(0, 1), rl.zeros([20]));
  });

  test('a pretrained embedding is frozen', () => {
    const layer = nn.Embedding.fromPretrained(rl.tensor([[1], [2]]));
    expect([layer.forward(rl.tensor(1n)).item(), layer.weight.requiresGrad]).toEqual([2, false]);
  });
});

describe('init', () => {
  // The fans of this shape are 200 in and 400 out.
  const weight = () => new nn.Parameter(rl.empty([100, 50, 4]));

  test.each([
    ['uniform_', [1, 3], 2, 1 / Math.sqrt(3)],
    ['normal_', [{ std: 0.02 }], 0, 0.02],
    ['xavierUniform_', [2], 0, 2 / Math.sqrt(300)],
    ['xavierNormal_', [], 0, 1 / Math.sqrt(300)],
    ['kaimingUniform_', [Math.sqrt(5)], 0, Math.sqrt(1 / 600)],
    ['kaimingNormal_', [{ mode: 'fan_out', nonlinearity: 'relu' }], 0, Math.sqrt(2 / 400)],
    // The moments of truncated normal distributions.
    ['truncNormal_', [], 0, 0.8796],
    ['truncNormal_', [0, 1, 3, Infinity], 3.2831, 0.2656],
  ])('%s %j', (name, args, mean, std) => {
    const tensor = weight();
    expectNoLeak(() => expect(init[name](tensor, ...args)).toBe(tensor));
    expectMoments(tensor, mean, std);
  });

  test('constants', () => {
    const tensor = new nn.Parameter(rl.empty([1, 2]));
    expectClose(init.constant_(tensor, 3), [3, 3]);
    expectClose(init.eye_(tensor), [1, 0]);
    expectClose(init.ones_(tensor), [1, 1]);
    expectClose(init.zeros_(tensor), [0, 0]);
  });

  test('orthogonal_', () => {
    const wide = init.orthogonal_(rl.empty([4, 3, 2])).flatten(1);
    expectClose(wide.matmul(wide.t()), rl.eye(4));
    const tall = init.orthogonal_(rl.empty([9, 5]), 2);
    expectClose(tall.t().matmul(tall), rl.eye(5).mul(4));
  });

  test('bad arguments', () => {
    expectError(() => init.xavierUniform_(rl.empty([3])), 'SHAPE');
    expectError(() => init.calculateGain('toString'), 'INVALID_ARGUMENT');
    expectError(() => init.truncNormal_(weight(), { a: 2, b: 1 }), 'INVALID_ARGUMENT');
  });
});

describe('utils', () => {
  const withGrads = (...grads) =>
    grads.map((grad) =>
      Object.assign(rl.zeros([grad.length]).requiresGrad_(), { grad: rl.tensor(grad) }),
    );
  const gradsOf = (parameters) => rl.cat(parameters.map((p) => p.grad));

  test('clipGradNorm_ scales all gradients together, and only down', () => {
    const parameters = withGrads([3, 0], [-4]);
    expectClose(utils.clipGradNorm_([...parameters, rl.zeros([1])], 10), 5);
    expectClose(gradsOf(parameters), [3, 0, -4]);
    expectNoLeak(() => utils.clipGradNorm_(parameters, 1));
    expectClose(gradsOf(parameters), [0.6, 0, -0.8]);
    expectClose(utils.clipGradNorm_(parameters, { maxNorm: 1, normType: Infinity }), 0.8);
    expectError(() => utils.clipGradNorm_(withGrads([Infinity]), 1, 2, true), 'AUTOGRAD');
  });

  test('clipGradValue_', () => {
    const parameters = withGrads([3, 1], [-4]);
    utils.clipGradValue_(parameters, 2);
    expectClose(gradsOf(parameters), [2, 1, -2]);
  });

  test('padSequence', () => {
    const { padSequence } = utils.rnn;
    const labels = [rl.tensor([1n, 2n]), rl.tensor([3n])];
    expect(padSequence(labels).tolist()).toEqual([
      [1, 3],
      [2, 0],
    ]);
    expect(padSequence(labels, true, -1, 'left').tolist()).toEqual([
      [1, 2],
      [-1, 3],
    ]);
    expect(padSequence([rl.ones([0, 3]), rl.ones([2, 3])]).shape).toEqual([2, 2, 3]);
    expectError(() => padSequence([rl.ones([1, 2]), rl.ones([1, 3])]), 'SHAPE');
  });
});
