const rl = require('rushlight');
const { expectClose, expectError } = require('../support');

const { scaledDotProductAttention: attention } = rl.nn.functional;
const TOLERANCE = { rtol: 1e-4, atol: 2e-5 };

beforeEach(() => rl.manualSeed(0));

// The definition, in float64. `dropped` multiplies the weights.
function definition(inputs, mask, dropped = 1) {
  const [q, k, v] = inputs.map((t) => t.to('float64'));
  const scores = q.matmul(k.transpose(-1, -2)).div(Math.sqrt(q.size(-1)));
  return (mask ? scores.add(mask) : scores).softmax(-1).mul(dropped).matmul(v);
}

function expectSame(actual, expected, leaves) {
  expectClose(actual, expected, TOLERANCE);
  const gradOutputs = [rl.randnLike(actual)];
  const [got, want] = [actual, expected.to(actual.dtype)].map((output) =>
    rl.autograd.grad([output], leaves, { gradOutputs }),
  );
  for (const [i, grad] of got.entries()) expectClose(grad, want[i], TOLERANCE);
}

const leaf = (...shape) => rl.randn(shape).requiresGrad_();

describe.each([
  [1, 301, 16],
  [130, 67, 5],
  [125, 270, 8],
])('%i queries and %i keys of width %i', (queries, keys, width) => {
  const leaves = () => [leaf(2, queries, width), leaf(2, keys, width), leaf(2, keys, width + 3)];

  test('with a learned mask', () => {
    const [inputs, mask] = [leaves(), leaf(queries, keys)];
    expectSame(attention(...inputs, mask), definition(inputs, mask), [...inputs, mask]);
  });

  test('causal, and with a bool mask too', () => {
    const inputs = leaves();
    const allowed = rl.rand([2, 1, keys]).gt(0.3);
    allowed.select(2, 0).fill_(true);
    const mask = rl.where(allowed, rl.full([queries, keys], -Infinity).triu(1), -Infinity);
    expectSame(attention(...inputs, allowed, { isCausal: true }), definition(inputs, mask), inputs);
  });

  test('backward drops what forward dropped', () => {
    const inputs = leaves();
    const dropping = (...args) => {
      rl.manualSeed(5);
      return attention(...args, { dropoutP: 0.25 });
    };
    const kept = dropping(inputs[0], inputs[1], rl.eye(keys)).gt(0).to('float64');
    expect(Math.abs(kept.mean().item() - 0.75)).toBeLessThan(0.06);
    expect(kept.select(0, 0).tolist()).not.toEqual(kept.select(0, 1).tolist());
    expectSame(dropping(...inputs), definition(inputs, null, kept.div(0.75)), inputs);
  });
});

function peakOf(fn) {
  // The peak never falls, so it is first brought down to the present by filling the gap.
  const { peakBytes, allocatedBytes } = rl.memoryStats();
  return rl.scope(() => {
    rl.empty([peakBytes - allocatedBytes], { dtype: 'uint8' });
    const before = rl.memoryStats();
    fn();
    const after = rl.memoryStats();
    return Math.max(after.peakBytes - before.peakBytes, after.heapBytes - before.heapBytes);
  });
}

test('a narrowed cache gives the same result as a copy of it', () => {
  const [k, v] = rl.randn([2, 50, 3, 16]).narrow(1, 0, 33).transpose(1, 2).unbind(0);
  const q = rl.randn([3, 1, 16]);
  expectClose(attention(q, k, v), definition([q, k, v]), TOLERANCE);
});

test.each([1, 4, 7, 34])('one query attends to %d keys that are laid out by time', (time) => {
  const [key, value] = [42, 23].map((width) => rl.randn(2, time, 3, width).transpose(1, 2));
  const query = rl.randn(2, 9, 1, 42);
  const options = { attnMask: rl.rand(2, 9, 1, time).gt(0.3), enableGqa: true };
  expectClose(
    rl.nn.functional.scaledDotProductAttention(query, key, value, options),
    rl.nn.functional.scaledDotProductAttention(
      query.double(),
      key.double(),
      value.double(),
      options,
    ),
    { atol: 1e-5 },
  );
});

test('neither pass holds the whole score matrix', () => {
  const x = leaf(4096, 2);
  const scoreBytes = 4096 * 4096 * 4;
  expect(peakOf(() => attention(x, x, x).sum().backward())).toBeLessThan(scoreBytes / 4);
});

test('a query that may see nothing gives zeros, and NaN is not hidden', () => {
  const [q, k, v] = [leaf(2, 4), leaf(5, 4), leaf(5, 1)];
  for (const mask of [rl.tensor([[false], [true]]), rl.tensor([[-Infinity], [0]])]) {
    const output = attention(q, k, v, mask);
    expect(output.select(0, 0).item()).toBe(0);
    expectClose(rl.autograd.grad([output.sum()], [q])[0].select(0, 0), [0, 0, 0, 0]);
  }
  expect(attention(rl.full([1, 4], Number.NaN), k, v).item()).toBeNaN();
});

test('empty sizes', () => {
  const q = leaf(2, 3);
  const output = attention(q, leaf(0, 3), leaf(0, 1));
  expectClose(output, [0, 0]);
  output.sum().backward();
  expectClose(q.grad, rl.zeros([2, 3]));
  expectClose(attention(leaf(1, 0), leaf(2, 0), rl.tensor([[1], [3]])), [2]);
  expect(attention(leaf(0, 2, 3), leaf(4, 3), leaf(4, 5)).shape).toEqual([0, 2, 5]);
});

test('bad arguments', () => {
  const x = rl.ones([3, 2, 4]);
  expectError(() => attention(x, x, rl.ones([3, 5, 4])), 'SHAPE', /\[3, 5, 4\]/);
  expectError(() => attention(x, x, x, rl.ones([3, 3])), 'SHAPE', /attnMask/);
  expectError(() => attention(x, x, x, rl.tensor([1n])), 'DTYPE', /attnMask/);
  const pair = rl.ones([2, 2, 4]);
  expectError(() => attention(x, pair, pair, { enableGqa: true }), 'SHAPE', /heads/);
});
