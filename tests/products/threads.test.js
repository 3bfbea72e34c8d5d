const rl = require('rushlight');

const F = rl.nn.functional;

afterAll(() => rl.init({ threads: 1 }));

/** The bytes of a result and of its inputs' gradients. */
function bitsOf(shapes, compute) {
  return rl.scope(() => {
    rl.manualSeed(1);
    const inputs = shapes.map((shape) => rl.randn(shape, { requiresGrad: true }));
    const result = compute(...inputs);
    result.backward(rl.randn(result.shape));
    const tensors = [result.detach(), ...inputs.map((input) => input.grad)];
    return Buffer.concat(tensors.map((t) => Buffer.from(t.toTypedArray().buffer)));
  });
}

const conv = (options) => (x, w) => F.conv2d(x, w, options);

test.each([
  [
    'a large product',
    [
      [300, 270],
      [270, 530],
    ],
    rl.matmul,
  ],
  [
    'a product of few rows',
    [
      [3, 1030],
      [1030, 700],
    ],
    rl.matmul,
  ],
  [
    'a batch of products',
    [
      [90, 31, 33],
      [90, 33, 35],
    ],
    rl.matmul,
  ],
  [
    'a 3x3 convolution',
    [
      [8, 16, 28, 28],
      [32, 16, 3, 3],
    ],
    conv({ padding: 1 }),
  ],
  [
    'a strided convolution',
    [
      [4, 3, 64, 64],
      [24, 3, 7, 7],
    ],
    conv({ stride: 2 }),
  ],
  [
    'a depthwise convolution',
    [
      [2, 48, 40, 40],
      [48, 1, 5, 5],
    ],
    conv({ groups: 48 }),
  ],
])('%s has the same bits on any number of threads', async (_, shapes, compute) => {
  await rl.init({ threads: 1 });
  const alone = bitsOf(shapes, compute);
  await rl.init({ threads: 3 });
  expect(bitsOf(shapes, compute).equals(alone)).toBe(true);
});
