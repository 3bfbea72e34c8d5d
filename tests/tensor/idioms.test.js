const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const matrix = () =>
  rl.tensor([
    [4, 1, 3, 2],
    [7, 9, 8, 7],
  ]);
const lists = (tensors) => tensors.map((t) => t.tolist());

describe('a plain integer that the dtype cannot hold', () => {
  const first = () => rl.tensor([0n]);
  const writes = {
    fill_: (t, value) => t.fill_(value),
    copy_: (t, value) => t.copy_(value),
    fullLike: (t, value) => rl.fullLike(t, value),
    full: (t, value) => rl.full([1], BigInt(value), { dtype: t.dtype }),
    newFull: (t, value) => t.newFull([1], value),
    maskedFill_: (t, value) => t.maskedFill_(rl.tensor([true]), value),
    indexFill_: (t, value) => t.indexFill_(0, first(), value),
    scatter_: (t, value) => t.scatter_(0, first(), value),
    'indexPut_ at an integer': (t, value) => t.indexPut_([0], value),
    'indexPut_ at a tensor': (t, value) => t.indexPut_([first()], value),
  };
  const ranges = {
    uint8: [-255, 255],
    int8: [-128, 127],
    int16: [-32768, 32767],
    int32: [-(2 ** 31), 2 ** 31 - 1],
  };

  test.each(Object.keys(writes))('is refused by %s', (name) => {
    for (const [dtype, [least, most]] of Object.entries(ranges)) {
      const t = rl.ones(1, { dtype });
      for (const value of [least - 1, most + 1]) {
        expectNoLeak(() =>
          expectError(() => writes[name](t, value), 'DTYPE', `${value} does not fit ${dtype}`),
        );
      }
      expect(t.item()).toBe(1);
      expect(writes[name](t, most).item()).toBe(most);
      expect(writes[name](t, least).item()).toBe(dtype === 'uint8' ? 1 : least);
    }
  });
});

test('tensor keeps every int64 of the tensors nested in it', () => {
  const large = 2n ** 60n + 1n;
  for (const nested of [large, [large], [[large]]]) {
    expect([...rl.tensor([rl.tensor(nested)]).toTypedArray()]).toEqual([large]);
  }
});

test('assigning to data throws, also outside strict mode', () => {
  const t = rl.ones(2);
  expectError(() => Reflect.set(t, 'data', rl.zeros(2)), 'INVALID_ARGUMENT', /copy_/);
});

test('the new… methods take the dtype, and no history', () => {
  const t = rl.ones(1, { dtype: 'float64', requiresGrad: true });
  const made = [t.newZeros(1, 2), t.newOnes([1, 2]), t.newFull([1, 2], 0.1), t.newEmpty(1, 2)];
  expect(lists(made.slice(0, 3))).toEqual([[[0, 0]], [[1, 1]], [[0.1, 0.1]]]);
  for (const { dtype, shape, requiresGrad } of made)
    expect([dtype, shape, requiresGrad]).toEqual(['float64', [1, 2], false]);
  expect(t.newOnes(2, { dtype: 'bool' }).tolist()).toEqual([true, true]);
  expect(t.newOnes(2, { requiresGrad: true }).requiresGrad).toBe(true);
});

test('casts and element sizes', () => {
  const t = rl.ones(1);
  const casts = [t.byte(), t.short(), t.to(rl.tensor(1n))];
  expect(casts.map((cast) => [cast.dtype, cast.elementSize()])).toEqual([
    ['uint8', 1],
    ['int16', 2],
    ['int64', 8],
  ]);
});

test("parameters go by PyTorch's names and forms", () => {
  const t = matrix();
  expect([t.size({ dim: -1 }), t.stride({ dim: 0 })]).toEqual([4, 4]);
  expect(t.split({ splitSize: 3, dim: 1 }).map((piece) => piece.shape)).toEqual([
    [2, 3],
    [2, 1],
  ]);
  expect(t.take({ index: rl.tensor([5n]) }).tolist()).toEqual([9]);
  expect(rl.ones(1, 1, 1).squeeze(0, 2).shape).toEqual([1]);
  expect(
    rl
      .tensor([[3, 4]])
      .norm(null, 1)
      .tolist(),
  ).toEqual([5]);
  expectClose(rl.nn.functional.normalize(rl.tensor([[3], [4]]), { dim: null }), [0.6, 0.8]);
});

test('take accepts an integer, an array or a typed array', () => {
  const t = matrix();
  expect(rl.take(t, -1, { axis: 1 }).tolist()).toEqual([2, 7]);
  expect(t.take([1], 1).tolist()).toEqual([[1], [9]]);
  expect(t.take(new Int32Array([9, -1]), { mode: 'wrap' }).tolist()).toEqual([1, 7]);
  expectError(() => t.take(0.5), 'DTYPE');
});

test('takeAlongDim broadcasts, and counts from the end', () => {
  const t = matrix();
  expect(t.takeAlongDim(rl.tensor([[-1n, 0n]]), 1).tolist()).toEqual([
    [2, 4],
    [7, 7],
  ]);
  expect(
    t
      .index(':1')
      .takeAlongDim(rl.tensor([[1n], [2n]]), 1)
      .tolist(),
  ).toEqual([[1], [3]]);
  expect(t.takeAlongDim(rl.tensor([[5n], [0n]])).tolist()).toEqual([9, 4]);
  expectError(() => t.takeAlongDim(rl.tensor([[-5n]]), 1), 'INDEX', /-5/);
  expectError(() => t.takeAlongDim(rl.tensor([0n]), 1), 'SHAPE');
});

test('where with only a condition gives indices', () => {
  expect(lists(rl.where(matrix().gt(7)))).toEqual([
    [1, 1],
    [1, 2],
  ]);
  expect(lists(rl.where(rl.tensor(true)))).toEqual([[0]]);
});

describe('median', () => {
  test('is the lower of two middle values', () => {
    expect(matrix().median().item()).toBe(4);
    expect(lists(matrix().median(1))).toEqual([
      [2, 7],
      [3, 3],
    ]);
    expect(matrix().median(0, true).values.tolist()).toEqual([[4, 1, 3, 2]]);
  });

  test('is NaN with any NaN or no elements', () => {
    const t = rl.tensor([2, NaN, 2, NaN, 3]);
    expect([t.median().item(), rl.zeros(0).median().item()]).toEqual([NaN, NaN]);
    expect(lists(t.median(0))).toEqual([NaN, 1]);
    expectError(() => rl.zeros(2, 0).median(1), 'SHAPE', /empty/);
    expectError(() => rl.zeros(0).long().median(), 'SHAPE', /empty/);
  });

  test('shares its gradient among equal values', () => {
    const t = rl.tensor([1, 2, 2, 3], { requiresGrad: true });
    t.median().backward();
    expect(t.grad.tolist()).toEqual([0, 0.5, 0.5, 0]);
  });
});

test('trace sums the diagonal of a matrix', () => {
  expect(matrix().trace().item()).toBe(13);
  expectError(() => rl.ones(2, 2, 2).trace(), 'SHAPE');
});

test('hstack and vstack add the dimensions that are missing', () => {
  const row = rl.tensor([1, 2]);
  expect(rl.hstack([row, rl.tensor(3)]).tolist()).toEqual([1, 2, 3]);
  expect(rl.hstack([matrix(), matrix()]).shape).toEqual([2, 8]);
  expect(rl.vstack([row, rl.zeros(1, 2)]).tolist()).toEqual([
    [1, 2],
    [0, 0],
  ]);
  expectError(() => rl.vstack([]), 'INVALID_ARGUMENT');
});

test('exponential_ has the mean and median of its distribution', () => {
  const draws = rl.empty(20000).exponential_(2, { generator: new rl.Generator(1) });
  expect(draws.min().item()).toBeGreaterThan(0);
  expectClose([draws.mean().item(), draws.median().item()], [0.5, Math.LN2 / 2], { atol: 0.015 });
  expectError(() => draws.exponential_(0), 'INVALID_ARGUMENT', /lambd/);
});

test('backward names a gradient that is not a tensor', () => {
  const y = rl.ones(2, { requiresGrad: true }).mul(2);
  expectError(() => y.backward([1, 1]), 'INVALID_ARGUMENT', /must be a tensor, not \[1, 1\]/);
});
