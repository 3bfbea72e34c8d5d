const { runInNewContext } = require('node:vm');
const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');

test.each([
  [[1, 2], 'float32'],
  [[], 'float32'],
  [[1n], 'int64'],
  [[true], 'bool'],
  [[true, 2], 'float32'],
  [new Float64Array(1), 'float64'],
  [new Uint8ClampedArray(1), 'uint8'],
  [new Uint16Array(1), 'int32'],
  [new Uint32Array(1), 'int64'],
  [Buffer.from('a'), 'uint8'],
  [runInNewContext('new Int16Array(1)'), 'int16'],
  [[new Int8Array(2), new Int8Array(2)], 'int8'],
])('tensor(%p) is %s', (values, dtype) => {
  expect(rl.tensor(values).dtype).toBe(dtype);
});

test('tensor copies, keeps nesting and takes a shape', () => {
  const source = Float32Array.of(1, 2, 3, 4);
  const t = rl.tensor(source, { shape: [2, -1] });
  source[0] = 9;
  expect(t.tolist()).toEqual([
    [1, 2],
    [3, 4],
  ]);
  expect(rl.tensor([[], []]).shape).toEqual([2, 0]);
  expect(rl.tensor([t, t]).shape).toEqual([2, 2, 2]);
  expect(rl.tensor(Uint32Array.of(2 ** 32 - 1)).item()).toBe(2 ** 32 - 1);
  expect(rl.tensor([1, 2], { shape: [2, 1], requiresGrad: true }).isLeaf).toBe(true);
});

test('int64 keeps every bit, and refuses to round into a number', () => {
  const large = rl.tensor([2n ** 62n + 1n]);
  expect(large.add(1).toTypedArray()).toEqual(BigInt64Array.of(2n ** 62n + 2n));
  expectError(() => large.item(), 'DTYPE', /4611686018427387905/);
  expectError(() => rl.tensor([2n ** 63n]), 'DTYPE', /does not fit/);
});

test('bad values are named and leak nothing', () => {
  expectNoLeak(() => {
    expectError(() => rl.tensor([[1, 2], [3]]), 'SHAPE', /ragged/);
    expectError(() => rl.tensor([1, [2]]), 'SHAPE', /ragged/);
    expectError(() => rl.tensor([1, '2']), 'INVALID_ARGUMENT', /'2'/);
    expectError(() => rl.tensor([1, 2, 3], { shape: [2] }), 'SHAPE');
    expectError(() => rl.tensor([1n], { requiresGrad: true }), 'DTYPE', /int64/);
    const cyclic = [];
    cyclic.push(cyclic);
    expectError(() => rl.tensor(cyclic), 'SHAPE', /16/);
  });
});

test('floats truncate and saturate into integers, and integers wrap', () => {
  const floats = rl.tensor([1.9, -1.9, 300, -300, Number.NaN, Infinity]);
  expect(floats.to('int8').tolist()).toEqual([1, -1, 127, -128, 0, 127]);
  expect(floats.to('uint8').tolist()).toEqual([1, 0, 255, 0, 0, 255]);
  expect(floats.to('int64').toTypedArray().at(-1)).toBe(2n ** 63n - 1n);
  expect(rl.tensor([300n]).to('uint8').item()).toBe(44);
});

test('only operands and arange take their dtype from whole numbers', () => {
  const bytes = rl.ones(2, { dtype: 'uint8' });
  const results = [bytes.add(1), bytes.add(0.5), rl.full([1], 3), rl.full([1], 3n), rl.arange(3)];
  expect(results.map((t) => t.dtype)).toEqual(['uint8', 'float32', 'float32', 'int64', 'int64']);
});

test('ranges', () => {
  expect(rl.arange(5, 0, -2).tolist()).toEqual([5, 3, 1]);
  expect(rl.arange(0, 1, 0.25).tolist()).toEqual([0, 0.25, 0.5, 0.75]);
  expect(rl.arange(2, 2).shape).toEqual([0]);
  expect(rl.arange(1000).sum().item()).toBe(499500);
  expect(rl.linspace(0, 1, 5).tolist()).toEqual([0, 0.25, 0.5, 0.75, 1]);
  expect(rl.linspace(3, 9, 1).tolist()).toEqual([3]);
  expect(rl.eye(2, 3).tolist()).toEqual([
    [1, 0, 0],
    [0, 1, 0],
  ]);
  expectError(() => rl.arange(0, 5, 0), 'INVALID_ARGUMENT', /steps of 0/);
  expectError(() => rl.arange(5, 0), 'INVALID_ARGUMENT', /from 5 to 0/);
});

test.each([
  [70, 33],
  [4, 4],
  [130, 5],
])('a transposed copy of %i by %i', (rows, columns) => {
  const copy = rl
    .arange(2 * rows * columns)
    .float()
    .view(2, rows, columns)
    .mT.contiguous();
  const expected = (_, i) => {
    const within = i % (rows * columns);
    return i - within + (within % rows) * columns + Math.floor(within / rows);
  };
  expect(copy.toTypedArray()).toEqual(Float32Array.from({ length: copy.numel() }, expected));
});
