// Pooling against plain loops, on sizes that reach the vector kernels and their edges.
const fc = require('fast-check');
const rl = require('rushlight');
const { expectClose, expectError, seededRandom } = require('../support');

const F = rl.nn.functional;

/** For each output, the positions in its plane of the inputs, in row-major order. */
function windows([height, width], [rows, columns], { kernel, stride, padding, dilation }) {
  const taps = (output, d, size) =>
    Array.from(
      { length: kernel[d] },
      (_, k) => output * stride[d] - padding[d] + k * dilation,
    ).filter((i) => i >= 0 && i < size);
  return Array.from({ length: rows * columns }, (_, i) =>
    taps(Math.floor(i / columns), 0, height).flatMap((row) =>
      taps(i % columns, 1, width).map((column) => row * width + column),
    ),
  );
}

const int = (min, max) => fc.integer({ min, max });
const pair = (item) => fc.tuple(item, item);

const cases = fc.record({
  planes: int(1, 6),
  size: fc.tuple(int(5, 9), int(5, 21)),
  kernel: fc.oneof(fc.constantFrom([2, 2], [3, 3], [1, 2], [1, 3]), pair(int(1, 3))),
  stride: fc.oneof(fc.constant([2, 2]), fc.constant([1, 2]), pair(int(1, 3))),
  padded: pair(fc.boolean()),
  dilation: fc.constantFrom(1, 1, 1, 2),
  ceilMode: fc.boolean(),
  special: fc.constantFrom(0, 0, -Infinity, Number.NaN),
  seed: fc.nat(),
});

function prepare({ planes, size, kernel, padded, special, seed }) {
  const random = seededRandom(seed);
  // Few distinct values, so that most windows have ties.
  const draw = () =>
    random() < (special === -Infinity ? 0.7 : 0.02) ? special : -((random() * 3) | 0);
  const values = Array.from({ length: planes * size[0] * size[1] }, draw);
  const x = rl.tensor(values, { shape: [planes, ...size], requiresGrad: true });
  return { values, x, padding: kernel.map((k, d) => (padded[d] ? k >> 1 : 0)) };
}

function backwardWithCounts(y) {
  y.backward(
    rl
      .arange(1, y.numel() + 1)
      .to('float32')
      .reshape(y.shape),
  );
}

test('max pooling picks the first largest value, or the last NaN', () => {
  const check = (sample) => {
    const { planes, size, kernel, stride, dilation, ceilMode } = sample;
    const { values, x, padding } = prepare(sample);
    const y = F.maxPool2d(x, kernel, stride, padding, dilation, ceilMode);
    const { indices } = F.maxPool2d(x, kernel, stride, padding, dilation, ceilMode, true);
    backwardWithCounts(y);
    const want = { y: [], indices: [], dx: values.map(() => 0) };
    for (let start = 0; start < values.length; start += values.length / planes) {
      const beats = (i, best) =>
        values[start + i] > values[start + best] || Number.isNaN(values[start + i]);
      for (const window of windows(size, y.shape.slice(1), { ...sample, padding })) {
        const winner = window.reduce((best, i) => (beats(i, best) ? i : best));
        want.indices.push(winner);
        want.dx[start + winner] += want.y.push(values[start + winner]);
      }
    }
    expectClose(y, want.y);
    expectClose(indices, want.indices);
    expectClose(x.grad, want.dx);
  };
  fc.assert(
    fc.property(cases, (sample) => rl.scope(() => check(sample))),
    { seed: 1, numRuns: 400 },
  );
});

test('average pooling gives the mean of each window', () => {
  const check = (sample) => {
    const { planes, size, kernel, stride, ceilMode } = sample;
    const { values, x, padding } = prepare(sample);
    const y = F.avgPool2d(x, kernel, stride, padding, ceilMode, false);
    backwardWithCounts(y);
    const want = { y: [], dx: values.map(() => 0) };
    for (let start = 0; start < values.length; start += values.length / planes) {
      for (const window of windows(size, y.shape.slice(1), { ...sample, padding, dilation: 1 })) {
        const grad = want.y.push(
          window.reduce((sum, i) => sum + values[start + i], 0) / window.length,
        );
        for (const i of window) want.dx[start + i] += grad / window.length;
      }
    }
    expectClose(y, want.y);
    expectClose(x.grad, want.dx);
  };
  fc.assert(
    fc.property(cases, (sample) => rl.scope(() => check(sample))),
    { seed: 2, numRuns: 100 },
  );
});

test('a dilated window that misses the input gives -Infinity and no gradient', () => {
  const x = rl.tensor([[1, 2]], { requiresGrad: true });
  const y = F.maxPool1d(x, 2, 1, 1, 3);
  y.backward(rl.onesLike(y));
  expect([y.tolist(), x.grad.tolist()]).toEqual([[[-Infinity]], [[0, 0]]]);
});

test('a global average survives a sum that overflows', () => {
  expectClose(F.adaptiveAvgPool2d(rl.full([2, 7, 7], 3e38), 1), [3e38, 3e38]);
});

test('bad windows are refused', () => {
  const x = rl.ones(1, 4, 4);
  expectError(() => F.maxPool2d(x, 5), 'SHAPE', /too small for a window of 5/);
  expectError(() => F.maxPool2d(x, 2, 1, 2), 'INVALID_ARGUMENT', /more than half/);
  expectError(() => F.avgPool2d(x, 2, 0), 'INVALID_ARGUMENT', /stride must be from 1/);
  expectError(() => F.maxPool2d(rl.ones(4, 4), 2), 'SHAPE', /height, width/);
});
