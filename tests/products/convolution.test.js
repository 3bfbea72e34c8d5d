const fc = require('fast-check');
const rl = require('rushlight');
const { expectClose, expectError, seededRandom } = require('../support');
const { expectValues, valuesOf, wholeNumbers } = require('./support');

const F = rl.nn.functional;
const { floor } = Math; // Globals are slow to look up under Jest.

const defaults = {
  batch: 1,
  groups: 1,
  kernel: [3, 3],
  stride: [1, 1],
  padding: [1, 1],
  dilation: [1, 1],
  dtype: 'float32',
};

const outputSize = ({ size, kernel, stride, padding, dilation }) =>
  size.map(
    (n, d) => floor((n + 2 * padding[d] - dilation[d] * (kernel[d] - 1) - 1) / stride[d]) + 1,
  );

/** All three passes by the definition. `inputs` and `outputs` count the channels of one group. */
function plainPasses(layer, x, w, g) {
  const { batch, groups, inputs, outputs, size, kernel, stride, padding, dilation } = layer;
  const [height, width] = outputSize(layer);
  const [y, dx, dw] = [g, x, w].map(({ length }) => new Float64Array(length));
  for (let plane = 0; plane < batch * groups * outputs; plane++) {
    const terms = inputs * kernel[0] * kernel[1];
    for (let term = 0; term < terms; term++) {
      const tap = (plane % (groups * outputs)) * terms + term;
      const source = floor(plane / outputs) * inputs + floor(term / kernel[0] / kernel[1]);
      const top = (floor(term / kernel[1]) % kernel[0]) * dilation[0] - padding[0];
      const left = (term % kernel[1]) * dilation[1] - padding[1];
      for (let i = 0, row = top; i < height; i++, row += stride[0]) {
        if (row < 0 || row >= size[0]) continue;
        for (let j = 0, column = left; j < width; j++, column += stride[1]) {
          if (column < 0 || column >= size[1]) continue;
          const from = (source * size[0] + row) * size[1] + column;
          const to = (plane * height + i) * width + j;
          y[to] += w[tap] * x[from];
          dx[from] += w[tap] * g[to];
          dw[tap] += x[from] * g[to];
        }
      }
    }
  }
  return { y, dx, dw };
}

function withBias(values, bias, [height, width]) {
  const added = valuesOf(bias);
  return values.map((value, i) => value + added[floor(i / height / width) % added.length]);
}

// The transposed convolution is checked against the same three passes, with their roles swapped.
function checkLayer(given, editInput = () => {}) {
  const layer = { ...defaults, ...given };
  const { batch, groups, inputs, outputs, size, kernel, stride, padding, dilation } = layer;
  const output = outputSize(layer);
  rl.scope(() => {
    rl.manualSeed(size[0] + 31 * size[1] + 977 * inputs);
    const make = (...shape) => wholeNumbers(shape, layer.dtype);
    const x = make(batch, groups * inputs, ...size);
    const w = make(groups * outputs, inputs, ...kernel);
    const g = make(batch, groups * outputs, ...output);
    editInput(x);
    const { y, dx, dw } = plainPasses(layer, ...[x, w, g].map(valuesOf));
    const check = (convolve, input, grad, expected, expectedGrad) => {
      const leaves = [input, w].map((t) => t.detach().requiresGrad_());
      const bias = make(grad.shape[1]);
      const result = convolve(...leaves, bias);
      expect(result.shape).toEqual(grad.shape);
      expectValues(result.detach(), withBias(expected, bias, grad.shape.slice(2)));
      result.backward(grad);
      expectValues(leaves[0].grad, expectedGrad);
      expectValues(leaves[1].grad, dw);
    };
    const options = { stride, padding, dilation, groups };
    check((...tensors) => F.conv2d(...tensors, options), x, g, y, dx);
    const outputPadding = size.map(
      (n, d) => (n + 2 * padding[d] - dilation[d] * (kernel[d] - 1) - 1) % stride[d],
    );
    check(
      (...tensors) => F.convTranspose2d(...tensors, { ...options, outputPadding }),
      g,
      x,
      dx,
      y,
    );
  });
}

const between = (min, max) => fc.integer({ min, max });
const pair = (item) => fc.tuple(item, item);

function checkLayers(fields, numRuns) {
  const layers = fc
    .record(fields)
    .filter((layer) => outputSize({ ...defaults, ...layer }).every((n) => n > 0));
  fc.assert(
    fc.property(layers, (layer) => checkLayer(layer)),
    { seed: 2, numRuns },
  );
}

test('layers with any options equal the definition', () => {
  checkLayers(
    {
      batch: between(1, 3),
      groups: between(1, 3),
      inputs: between(1, 7),
      outputs: between(1, 9),
      size: fc.tuple(between(1, 9), between(1, 21)),
      kernel: pair(between(1, 4)),
      stride: pair(fc.constantFrom(1, 1, 2, 2, 3, 5)),
      padding: pair(between(0, 3)),
      dilation: pair(fc.constantFrom(1, 1, 2, 3)),
      dtype: fc.constantFrom('float32', 'float32', 'float32', 'float64'),
    },
    400,
  );
});

test('3x3 layers wide enough for the Winograd transform equal the definition', () => {
  checkLayers(
    {
      batch: between(1, 3),
      groups: between(1, 2),
      inputs: between(14, 23),
      outputs: between(14, 23),
      size: fc.tuple(between(3, 12), between(3, 19)),
      padding: pair(between(0, 3)),
    },
    25,
  );
});

test('strided layers wide enough to scatter their windows equal the definition', () => {
  checkLayers(
    {
      batch: between(1, 9),
      groups: between(1, 2),
      inputs: fc.constantFrom(3, 8, 19),
      outputs: fc.constant(12),
      size: pair(between(6, 13)),
      kernel: pair(between(2, 6)),
      stride: pair(between(2, 3)),
      padding: pair(between(0, 5)),
    },
    25,
  );
  checkLayer({ batch: 5, inputs: 21, outputs: 3, size: [4, 4], kernel: [4, 4], padding: [0, 0] });
  checkLayer({
    inputs: 4,
    outputs: 12,
    size: [1, 450],
    kernel: [1, 9],
    stride: [1, 2],
    padding: [0, 4],
  });
});

test('depthwise 3x3 layers equal the definition', () => {
  checkLayers(
    {
      batch: between(1, 2),
      groups: between(1, 3),
      inputs: fc.constant(1),
      outputs: fc.constant(1),
      size: fc.tuple(between(1, 37), between(4, 26)),
      stride: between(1, 2).map((n) => [n, n]),
      padding: pair(fc.constantFrom(1, 1, 0, 2)),
    },
    80,
  );
});

test.each([
  ['blocks of Winograd patches', { batch: 2, inputs: 16, outputs: 17, size: [23, 26] }],
  ['blocks of a Winograd gradient', { batch: 2, inputs: 97, outputs: 65, size: [9, 10] }],
  [
    'parts of a Winograd gradient',
    { batch: 3, groups: 2, inputs: 11, outputs: 16, size: [19, 21] },
  ],
  ['blocks of Winograd targets', { inputs: 24, outputs: 250, size: [8, 8] }],
  [
    'a stem',
    {
      batch: 2,
      inputs: 3,
      outputs: 7,
      size: [93, 96],
      kernel: [7, 7],
      stride: [2, 2],
      padding: [3, 3],
    },
  ],
  ['1x1', { batch: 3, inputs: 270, outputs: 19, size: [7, 7], kernel: [1, 1], padding: [0, 0] }],
  [
    'patches',
    { inputs: 3, outputs: 9, size: [17, 33], kernel: [8, 8], stride: [8, 8], padding: [0, 0] },
  ],
  ['blocks of terms', { inputs: 60, outputs: 8, size: [1, 301], kernel: [1, 5], padding: [0, 2] }],
  [
    'a batch padded in parts',
    { batch: 5, inputs: 5, outputs: 5, size: [160, 160], stride: [5, 5] },
  ],
  ['depthwise bands', { batch: 2, groups: 3, inputs: 1, outputs: 2, size: [90, 75] }],
  [
    'strided depthwise bands',
    { groups: 3, inputs: 1, outputs: 2, size: [91, 75], kernel: [5, 5], stride: [2, 2] },
  ],
  [
    'a vast padding',
    { inputs: 2, outputs: 2, size: [3, 3], padding: [1e9, 1e9], stride: [1e9, 1e9] },
  ],
  ['a vast stride', { inputs: 5, outputs: 5, size: [4, 4], stride: [2 ** 31 - 1, 2 ** 31 - 1] }],
  ['an empty batch', { batch: 0, inputs: 2, outputs: 2, size: [3, 3] }],
])('%s', (_, layer) => checkLayer(layer));

test.each([
  ['Winograd', { inputs: 24, outputs: 24, size: [12, 12] }],
  ['depthwise', { groups: 2, inputs: 1, outputs: 1, size: [12, 12] }],
])('an infinity spreads as in a plain loop: %s', (_, layer) => {
  const pixel = (x) => x.select(1, 1).select(1, 5).select(1, 10);
  checkLayer(layer, (x) => pixel(x).fill_(Infinity));
});

test('a wide 3x3 layer in float32 is close to float64', () => {
  const random = seededRandom(3);
  const uniform = (shape, low, high) =>
    rl
      .tensor(
        Float32Array.from(
          { length: shape.reduce((a, b) => a * b) },
          () => low + (high - low) * random(),
        ),
      )
      .reshape(shape);
  const x = uniform([1, 256, 14, 14], 0, 2);
  const w = uniform([32, 256, 3, 3], -0.03, 0.03);
  const exact = F.conv2d(x.to('float64'), w.to('float64'), { padding: 1 });
  expectClose(F.conv2d(x, w, { padding: 1 }), exact, { rtol: 3e-5, atol: 1e-5 });
});

test('the weight gradient of a wide 3x3 layer in float32 is close to float64', () => {
  rl.manualSeed(1);
  // The batch is padded in two parts.
  const [x, grad] = [rl.rand(9, 16, 62, 62), rl.randn(9, 8, 62, 62)];
  const [got, exact] = ['float32', 'float64'].map((dtype) => {
    const w = rl.zeros([8, 16, 3, 3], { dtype, requiresGrad: true });
    F.conv2d(x.to(dtype), w, { padding: 1 }).backward(grad.to(dtype));
    return w.grad;
  });
  expectClose(got, exact, { rtol: 0, atol: 3e-6 * exact.abs().max().item() });
});

test("'same' puts the odd element of padding last", () => {
  const result = F.conv1d(rl.tensor([[1, 2, 3]]), rl.tensor([[[1, 10]]]), { padding: 'same' });
  expectValues(result, [21, 32, 3]);
});

test('bad layers are named', () => {
  const [x, w] = [rl.ones(1, 4, 5, 5), rl.ones(6, 4, 3, 3)];
  expectError(() => F.conv2d(x, w, { groups: 2 }), 'SHAPE', /takes 8 channels.*has 4/);
  expectError(() => F.conv2d(x, w, rl.ones(4)), 'SHAPE', /bias must have shape \[6\]/);
  expectError(() => F.conv2d(x, w, { dilation: 3 }), 'SHAPE', /kernel spans 7/);
  expectError(() => F.conv2d(x, w, { stride: 0 }), 'INVALID_ARGUMENT', /stride/);
  expectError(() => F.conv2d(x, w, { padding: 2 ** 40 }), 'INVALID_ARGUMENT', /padding/);
  expectError(() => F.conv2d(x, w, { padding: 'same', stride: 2 }), 'INVALID_ARGUMENT', /same/);
  expectError(() => F.conv2d(x, w.to('float64')), 'DTYPE', /weight/);
  expectError(() => F.conv2d(x, w, { padding: 2 ** 20 }), 'OUT_OF_MEMORY');
  expectError(
    () => F.convTranspose2d(x, rl.ones(4, 1, 3, 3), { outputPadding: 1 }),
    'INVALID_ARGUMENT',
    /outputPadding/,
  );
});
