const fc = require('fast-check');
const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { expectClose, expectError } = require('../support');
const { build, operatorsRun } = require('./build');

const bytes = (dtype, ...shape) =>
  dtype === 'int8' ? rl.randint(-128, 128, shape, { dtype }) : rl.randint(256, shape, { dtype });

const productOf = (left, right) =>
  onnx.load(
    build({
      inputs: [`a ${left}`, `b ${right}`, `az ${left}`, `bz ${right}`],
      nodes: ['y = MatMulInteger a b az bz'],
      outputs: ['y int32'],
    }),
  );

test.each([
  ['uint8', 'int8'],
  ['uint8', 'uint8'],
  ['int8', 'int8'],
  ['int8', 'uint8'],
])('the product of %s and %s is exact at every edge', async (left, right) => {
  const model = await productOf(left, right);
  const size = (...edges) => fc.oneof(fc.integer({ min: 0, max: 20 }), fc.constantFrom(...edges));
  rl.manualSeed(0);
  const isExact = (m, k, n, each) =>
    rl.scope(() => {
      const [a, b] = [bytes(left, m, k), bytes(right, k, n)];
      const [az, bz] = each ? [bytes(left, m), bytes(right, n)] : [bytes(left), bytes(right)];
      const exact = a
        .to('float64')
        .sub(each ? az.unsqueeze(1) : az)
        .matmul(b.to('float64').sub(bz));
      return model.forward({ a, b, az, bz }).y.equal(exact.to('int32'));
    });
  fc.assert(fc.property(size(128, 133), size(33, 130), size(64, 65, 139), fc.boolean(), isExact), {
    seed: 1,
    numRuns: 60,
  });
});

test('factors that do not meet are refused', async () => {
  const model = await productOf('uint8', 'int8');
  const inputs = {
    a: bytes('uint8', 2, 3),
    b: bytes('int8', 3, 5),
    az: bytes('uint8'),
    bz: bytes('int8', 5),
  };
  expectError(
    () => model.forward({ ...inputs, b: bytes('int8', 4, 5) }),
    'SHAPE',
    /cannot multiply/,
  );
  expectError(() => model.forward({ ...inputs, bz: bytes('int8', 4) }), 'SHAPE', /1 or 5 items/);
});

test('a dynamically quantized layer is fused, and trains its bias but not its scales', async () => {
  const weights = {
    w: bytes('int8', 9, 7),
    wz: bytes('int8', 7),
    ws: rl.rand(7).div(100),
    b: rl.randn(7),
  };
  const nodes = [
    'q s z = DynamicQuantizeLinear x',
    'scale = Mul s ws',
    'sums = MatMulInteger q w z wz',
    ['wide = Cast sums', { to: 1 }],
    'scaled = Mul wide scale',
    'y = Add b scaled',
  ];
  const model = await onnx.load(build({ nodes, weights }));
  const x = rl.randn(2, 3, 9);
  const step = x.max().sub(x.min()).div(255);
  const zero = x.min().neg().div(step).round();
  const rounded = x.div(step).round().add(zero).clamp(0, 255).sub(zero).mul(step);
  const wanted = rounded
    .matmul(weights.w.to('float32').sub(weights.wz).mul(weights.ws))
    .add(weights.b);
  expectClose(model.forward({ x }).y, wanted, { atol: 1e-5 });
  expect(operatorsRun(() => model.forward({ x }))).toEqual([
    'DynamicQuantizeLinear',
    'Mul',
    'IntegerLinear',
  ]);
  expect(model.namedParameters().map(([name]) => name)).toEqual(['b']);
  model.requiresGrad_(true).forward({ x }).y.sum().backward();
  expectClose(model.b.grad, Array(7).fill(6));
});
