const rl = require('rushlight');
const cases = require('../fixtures/views/index.json');
const { expectError, expectNoLeak } = require('../support');

const counting = (shape, dtype = 'float64') =>
  rl
    .arange(shape.reduce((a, b) => a * b, 1))
    .to(dtype)
    .view(shape)
    .detach();
const flat = (t) => t.flatten().tolist();
const decode = (item) =>
  item?.values ? rl.tensor(item.values, { shape: item.shape, dtype: item.dtype }) : item;

// The same values with every stride reversed.
function backwards(t) {
  const reverse = (x) => x.index(...x.shape.map(() => '::-1'));
  return reverse(reverse(t).clone()).detach();
}

describe('against NumPy', () => {
  const forEachCase = (check) => () => {
    for (const { shape, items, result } of cases.filter((c) => c.result)) {
      expectNoLeak(() => check(shape, items.map(decode), result));
    }
  };

  test(
    'reads the same elements, as a view unless there are tensors',
    forEachCase((shape, items, expected) => {
      const isView = !items.some((item) => item instanceof rl.Tensor) && expected.values.length > 0;
      for (const x of [counting(shape), backwards(counting(shape, 'int16'))]) {
        const result = x.index(...items);
        expect({ shape: result.shape, values: flat(result) }).toEqual(expected);
        expect(rl.sharesMemory(result, x)).toBe(isView);
      }
    }),
  );

  test(
    'writes and accumulates into those elements',
    forEachCase((shape, items, selected) => {
      for (const accumulate of [false, true]) {
        const x = backwards(counting(shape, 'float32'));
        const expected = flat(x);
        for (const [i, at] of selected.values.entries()) {
          expected[at] = (accumulate ? expected[at] : 0) + 1000 + i;
        }
        expect(x.indexPut_(items, counting(selected.shape).add(1000), { accumulate })).toBe(x);
        expect(flat(x)).toEqual(expected);
      }
    }),
  );

  test(
    'sends gradients to those elements',
    forEachCase((shape, items, selected) => {
      const x = counting(shape).requiresGrad_();
      const sums = flat(x).fill(0);
      for (const [i, at] of selected.values.entries()) sums[at] += i;
      x.index(...items).backward(counting(selected.shape));
      expect(flat(x.grad)).toEqual(sums);

      for (const accumulate of [false, true]) {
        const value = counting(selected.shape).requiresGrad_();
        const written = x.clone().indexPut_(items, value, accumulate);
        const grads = rl.autograd.grad(written, [x, value], counting(shape));
        const kept = flat(x).map((at) => (accumulate || !selected.values.includes(at) ? at : 0));
        const stored = selected.values.map((at, i, all) =>
          accumulate || all.lastIndexOf(at) === i ? at : 0,
        );
        expect(grads.map(flat)).toEqual([kept, stored]);
      }
    }),
  );

  test('refuses the same items', () => {
    const refused = cases.filter((c) => !c.result);
    expect(refused.length).toBeGreaterThan(0);
    for (const { shape, items } of refused) {
      expect(() => counting(shape).index(...items.map(decode))).toThrow(rl.RushlightError);
    }
  });
});

test('arrays stand for index and mask tensors', () => {
  const x = counting([2, 3]);
  expect(x.index([1, 0], new Int32Array([2, 0])).tolist()).toEqual([5, 0]);
  expect(x.index(1n, [true, false, true]).tolist()).toEqual([3, 5]);
  expect(x.index([]).shape).toEqual([0, 3]);
});

test('slices take spaces and bounds of any size', () => {
  const huge = '9'.repeat(400);
  expect(counting([4]).index(' 1 : -1 ').tolist()).toEqual([1, 2]);
  expect(counting([4]).index(`${huge}:-${huge}:-${huge}`).tolist()).toEqual([3]);
});

test('a value is cast, and may have more leading ones', () => {
  const x = counting([3], 'int32');
  expect(x.indexPut_([[0, 2]], rl.tensor([[[7.9, -1.5]]])).tolist()).toEqual([7, 1, -1]);
  expect(x.indexPut_(['1:'], 4).tolist()).toEqual([7, 4, 4]);
});

test('a write does not copy the tensor', () => {
  rl.scope(() => {
    const x = rl.zeros([rl.memoryStats().peakBytes + 2 ** 20], { dtype: 'uint8' });
    const [rows, one] = [rl.tensor([5n]), rl.ones([1], { dtype: 'uint8' })];
    const { peakBytes } = rl.memoryStats();
    x.indexPut_([rows], 1).indexPut_(['2:4'], 1).scatter_(0, rows, 1).indexAdd_(0, rows, one);
    x.index('::2').add_(x.index('1::2'));
    expect(rl.memoryStats().peakBytes - peakBytes).toBeLessThan(1024);
    expect(x.index(':6').tolist()).toEqual([0, 0, 2, 1, 2, 2]);
  });
});

test('errors name the value, and a failed write changes nothing', () => {
  const x = counting([2, 3]);
  for (const [call, code, message] of [
    [() => x.index('1:2:3:4'), 'INVALID_ARGUMENT', /'1:2:3:4' is not a slice/],
    [() => x.index('a:'), 'INVALID_ARGUMENT', /'a:'/],
    [() => x.index('::0'), 'INVALID_ARGUMENT', /'::0'/],
    [() => x.index(0.5), 'INVALID_ARGUMENT', /0\.5/],
    [() => x.index(undefined), 'INVALID_ARGUMENT', /undefined/],
    [() => x.index(0, -4), 'INDEX', /^index: index -4 .* dim 1, which has size 3/],
    [() => x.index(':', [0, 3]), 'INDEX', /index 3 .* size 3/],
    [() => x.index(0, 0, 0), 'INDEX', /3 dimensions .* \[2, 3\]/],
    [() => x.index('...', '...'), 'INDEX', /only once/],
    [() => x.index([true]), 'INDEX', /mask of shape \[1\]/],
    [() => x.index([0.5]), 'DTYPE', /0\.5/],
    [() => x.index(rl.tensor([0])), 'DTYPE', /float32/],
    [() => x.index(...Array(15).fill(null)), 'SHAPE', /17/],
    [() => x.indexPut_([[0, 2]], 9), 'INDEX', /^indexPut_: index 2/],
    [() => x.indexPut_([[0]], rl.ones([2])), 'SHAPE', /\[2\]/],
    [() => x.indexPut_(0, 1), 'INVALID_ARGUMENT', /items must be an array/],
    [() => x.asStrided([2, 3], [4, 1]), 'INDEX', /strides \[4, 1\]/],
    [() => x.asStrided([2], [-1], 0), 'INDEX', /strides \[-1\]/],
  ]) {
    expectNoLeak(() => expectError(call, code, message));
  }
  expect(flat(x)).toEqual([0, 1, 2, 3, 4, 5]);
});

describe('take', () => {
  const a = rl.tensor([10, 20, 30, 40]);
  const ints = (values) => rl.tensor(values, { dtype: 'int64' });

  test("has NumPy's modes, as a function and as a method", () => {
    const indices = ints([-5, -4, -1, 4, 9]);
    expect(rl.take(a, indices, { mode: 'wrap' }).tolist()).toEqual([40, 10, 40, 10, 20]);
    expect(a.take(indices, { mode: 'clip' }).tolist()).toEqual([10, 10, 10, 40, 40]);
    expect(a.take(ints([-4, -1])).tolist()).toEqual([10, 40]);
    for (const i of [-5, 4, 9]) expectError(() => a.take(ints([i])), 'INDEX', RegExp(`index ${i}`));
    const extremes = ints([-(2n ** 63n), 2n ** 63n - 1n]);
    expect(a.take(extremes, { mode: 'wrap' }).tolist()).toEqual([10, 40]);
  });

  test('puts the shape of the indices in place of the axis', () => {
    const indices = rl.zeros([5, 6], { dtype: 'int64' });
    expect(rl.zeros([2, 3, 4]).take(indices, { axis: 1 }).shape).toEqual([2, 5, 6, 4]);
  });

  test('takes nothing, and only nothing, from an empty axis', () => {
    for (const mode of ['raise', 'wrap', 'clip']) {
      expectError(() => rl.zeros([0]).take(ints([0]), { mode }), 'INDEX');
      expect(rl.zeros([0]).take(ints([]), { mode }).shape).toEqual([0]);
    }
  });

  test('reads booleans as 0 and 1, and refuses floats', () => {
    expect(a.take(rl.tensor([true, false])).tolist()).toEqual([20, 10]);
    expectError(() => a.take(rl.tensor([1])), 'DTYPE');
  });

  test('may write to its input', () => {
    const out = a.clone();
    expect(rl.take(out, ints([3, 2, 1, 0]), { out }).tolist()).toEqual([40, 30, 20, 10]);
  });

  test('accepts -1, unlike indexSelect and gather', () => {
    expectError(() => a.indexSelect(0, ints([-1])), 'INDEX');
    expectError(() => a.gather(0, ints([-1])), 'INDEX');
  });
});
