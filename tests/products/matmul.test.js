const fc = require('fast-check');
const rl = require('rushlight');
const { expectClose, expectError } = require('../support');
const { expectValues, valuesOf, wholeNumbers } = require('./support');

const F = rl.nn.functional;
const { floor } = Math; // Globals are slow to look up under Jest.

function plainProduct(a, b, { batch, m, n, k }) {
  const c = new Float64Array(batch * m * n);
  for (let row = 0; row < batch * m; row++) {
    const matrix = (floor(row / m) * k * n) % b.length;
    for (let t = 0; t < k; t++) {
      const factor = a[row * k + t];
      for (let j = 0; j < n; j++) c[row * n + j] += factor * b[matrix + t * n + j];
    }
  }
  return c;
}

const layouts = {
  dense: (make, [batch, rows, columns]) => make([batch, rows, columns]),
  transposed: (make, [batch, rows, columns]) => make([batch, columns, rows]).transpose(1, 2),
  narrowed: (make, [batch, rows, columns]) =>
    make([batch, rows, columns + 3]).narrow(2, 1, columns),
  everyOther: (make, shape) => make([...shape, 2]).select(3, 1),
  everyThird: (make, shape) => make([...shape, 3]).select(3, 2),
  repeated: (make, shape) => make([shape[0], shape[1], 1]).expand(shape),
};

function checkProduct({ batch = 1, m, n, k, left, right, shared, bias, dtype = 'float32' }) {
  rl.scope(() => {
    rl.manualSeed(m + 31 * n + 977 * k);
    const make = (shape) => wholeNumbers(shape, dtype);
    const a = layouts[left](make, [batch, m, k]);
    const b = layouts[right](make, [shared ? 1 : batch, k, n]);
    const expected = plainProduct(valuesOf(a), valuesOf(b), { batch, m, n, k });
    if (!bias) return expectValues(a.matmul(b), expected);
    const row = make([n]);
    const added = valuesOf(row);
    const result = shared ? F.linear(a, b.select(0, 0).t(), row) : rl.baddbmm(row, a, b);
    expectValues(
      result,
      expected.map((value, i) => value + added[i % n]),
    );
  });
}

test('products of any size, layout and dtype equal a plain loop', () => {
  const size = fc.oneof(fc.integer({ min: 0, max: 14 }), fc.integer({ min: 1, max: 70 }));
  const layout = fc.constantFrom('dense', 'transposed', ...Object.keys(layouts));
  const product = fc.record({
    batch: fc.integer({ min: 1, max: 3 }),
    m: size,
    n: size,
    k: size,
    left: layout,
    right: layout,
    shared: fc.boolean(),
    bias: fc.boolean(),
    dtype: fc.constantFrom('float32', 'float32', 'float32', 'float64', 'int64', 'int32'),
  });
  fc.assert(fc.property(product, checkProduct), { seed: 1, numRuns: 600 });
});

test.each([
  ['several blocks of columns and terms', 53, 267, 261],
  ['split rows', 530, 33, 130],
  ['split terms', 17, 30, 4501],
  ['one row', 1, 515, 301],
  ['three rows', 3, 301, 277],
  ['eleven rows', 11, 70, 403],
  ['a few rows of many columns', 7, 233, 35],
  ['one term', 37, 269, 1],
  ['one column', 515, 1, 301],
  ['two columns', 301, 2, 99],
  ['long rows', 2, 19, 9001],
  ['one long dot product', 1, 1, 90001],
])('%s', (_, m, n, k) => {
  for (const left of ['dense', 'transposed']) {
    for (const right of ['dense', 'transposed'])
      checkProduct({ m, n, k, left, right, bias: left === 'dense' });
  }
});

test.each([
  [1, 40],
  [2, 3],
  [13, 17],
])('zero times infinity is NaN with %i rows and %i columns', (m, n) => {
  for (const layout of [layouts.dense, layouts.transposed]) {
    const a = rl.zeros(m, 35);
    const b = layout((shape) => rl.ones(shape), [1, 35, n]).select(0, 0);
    b.select(1, n - 1)
      .select(0, 34)
      .fill_(Infinity);
    expectValues(
      a.mm(b),
      Array.from({ length: m * n }, (_, i) => (i % n === n - 1 ? NaN : 0)),
    );
  }
});

test('a long float32 sum stays accurate', () => {
  const length = 1 << 21;
  const tenths = rl.full([length], 0.1);
  expectClose(tenths.dot(rl.ones(length)), length * Math.fround(0.1), { rtol: 2e-5 });
});

test('a beta of 0 hides NaN in the added tensor', () => {
  const result = rl.addmm(rl.full([2], NaN), rl.ones(1, 3), rl.ones(3, 2), { beta: 0, alpha: 2 });
  expectValues(result, [6, 6]);
});

test('the gradient of a matrix shared by a batch sums over that batch', () => {
  const weight = rl.ones([2, 3], { requiresGrad: true });
  weight
    .matmul(rl.ones(5, 3, 4))
    .sum()
    .backward();
  expectValues(weight.grad, Array(6).fill(20));
});

test('bad factors are named', () => {
  const [matrix, batch] = [rl.ones(2, 3), rl.ones(2, 3, 3)];
  expectError(() => matrix.mm(matrix), 'SHAPE', /\[2, 3\] and \[2, 3\] cannot be multiplied/);
  expectError(() => matrix.mm(batch), 'SHAPE', /mat2 must be 2-d/);
  expectError(() => batch.bmm(rl.ones(1, 3, 3)), 'SHAPE', /same batch size/);
  expectError(() => matrix.matmul(batch.to('float64')), 'DTYPE', /float64/);
  expectError(() => F.linear(matrix, rl.ones(4, 5)), 'SHAPE', /last size is 5/);
  expectError(() => F.linear(matrix, matrix, rl.ones(3)), 'SHAPE', /does not broadcast/);
  const endless = rl.ones(1).expand(2 ** 31);
  expectError(() => endless.dot(endless), 'SHAPE', /limit/);
});

test('a modest batch against large weights, and a transposed factor against a wide one', () => {
  for (const bias of [false, true]) {
    checkProduct({
      m: 27,
      n: 113,
      k: 111,
      left: 'narrowed',
      right: 'transposed',
      shared: true,
      bias,
    });
    checkProduct({ m: 33, n: 517, k: 9, left: 'transposed', right: 'dense', shared: true, bias });
  }
});
