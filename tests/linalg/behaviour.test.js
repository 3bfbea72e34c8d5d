const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { eye, grades, KINDS, largest, orthogonal, randn } = require('./support');

const { linalg } = rl;
const matrix = (rows) => rl.tensor(rows, { dtype: 'float64' });
const TIGHT = { rtol: 1e-12, atol: 1e-12 };

beforeEach(() => rl.manualSeed(3));
afterAll(() => rl.init({ threads: 1 }));

describe('a bad matrix', () => {
  function batchWith(value) {
    const batch = eye(3).repeat(2, 4, 1, 1);
    for (const place of [2, 3])
      batch.select(0, 1).select(0, place).view(9).select(0, 4).fill_(value);
    return batch;
  }

  test.each([
    ['cholesky', -1, /not positive definite: its leading minor of order 2/],
    ['cholesky', Number.NaN, /not positive definite/],
    ['inv', 0, /is singular/],
    ['luFactor', 0, /is singular/],
    ...['eigh', 'eigvalsh', 'eig', 'svd', 'svdvals', 'pinv', 'matrixRank'].flatMap((name) =>
      [Number.NaN, Infinity].map((value) => [name, value, /holds a NaN or an infinity/]),
    ),
  ])('is named by %s, given %d', (name, value, cause) => {
    expectNoLeak(() => {
      const { message } = expectError(
        () => linalg[name](batchWith(value)),
        'INVALID_ARGUMENT',
        cause,
      );
      expect(message).toContain(`${name}: the matrix at [1, 2] in the batch`);
    });
  });

  test.each(['det', 'inv', 'matrixExp'])('passes its NaN through %s, and no further', (name) => {
    const broken = linalg[name](batchWith(Number.NaN)).isnan().view(8, -1).any(1);
    expect(broken.tolist()).toEqual([...Array(6).fill(false), true, true]);
  });

  test('has a determinant, an LU and a condition number when it is singular', () => {
    const a = matrix([
      [1, 2],
      [2, 4],
    ]);
    expectClose(linalg.det(a), 0);
    expectClose(rl.stack(linalg.slogdet(a)), [0, -Infinity]);
    expectClose(linalg.lu(a).U, [2, 4, 0, 0]);
    expectClose(linalg.cond(a, 1), Infinity);
    expectClose(rl.logdet(matrix([[-2]])), Number.NaN);
  });

  test.each([
    [() => linalg.inv(randn(2, 3)), 'SHAPE', /must be a square matrix.*\[2, 3\]/],
    [() => linalg.qr(randn(3)), 'SHAPE', /must be a matrix/],
    [() => linalg.solve(eye(3), randn(2, 2)), 'SHAPE', /equally many rows/],
    [() => linalg.solve(eye(3), rl.ones(3)), 'DTYPE', /float32/],
    [() => linalg.svd(rl.eye(2, { dtype: 'int64' })), 'DTYPE', /int64/],
    [() => linalg.matrixNorm(eye(2), 3), 'INVALID_ARGUMENT', /order/],
    [() => linalg.lu(eye(2).flip(0), { pivot: false }), 'INVALID_ARGUMENT', /needs pivoting/],
    [() => linalg.luSolve(eye(2), rl.tensor(Int32Array.of(1, 3)), eye(2)), 'INDEX', /1 to 2/],
    [() => linalg.qr(eye(2).requiresGrad_(), 'r').R.sum().backward(), 'AUTOGRAD', /reduced/],
  ])('is refused: %s', (call, code, message) =>
    expectNoLeak(() => expectError(call, code, message)),
  );
});

test.each([1e-300, 1e300])('elements near %d neither underflow nor overflow', (scale) => {
  const a = randn(6, 6);
  const scaled = a.mul(scale);
  const eigvals = (t) => rl.viewAsReal(linalg.eigvals(t)).flatten().sort().values;
  for (const compute of [linalg.svdvals, linalg.eigvalsh, eigvals, (t) => linalg.qr(t).R])
    expectClose(compute(scaled).div(scale), compute(a), TIGHT);
});

test('eig finds the roots of unity, on which the usual shifts stall', () => {
  const [re, im] = rl.viewAsReal(linalg.eigvals(eye(7).roll(1, 0))).unbind(-1);
  const angles = [-3, -2, -1, 0, 1, 2, 3].map((k) => (2 * Math.PI * k) / 7);
  expectClose(im.atan2(re).sort().values, angles, TIGHT);
});

test('eig balances a badly scaled matrix', () => {
  const q = orthogonal(4);
  const scales = grades(4, 24);
  const a = q
    .mul(matrix([1, 2, 3, 4]))
    .matmul(q.mT)
    .mul(scales)
    .div(scales.unsqueeze(1));
  expectClose(rl.viewAsReal(linalg.eigvals(a)).select(1, 0).sort().values, [1, 2, 3, 4], TIGHT);
});

test('lstsq keeps the digits that the normal equations would lose', () => {
  const a = orthogonal(60).narrow(1, 0, 8).mul(grades(8, 9)).matmul(orthogonal(8));
  const x = randn(8);
  expectClose(linalg.lstsq(a, a.matmul(x)).solution, x, { atol: 1e-5 });
});

test('lstsq and pinv give the shortest solution when the rank is low', () => {
  const a = KINDS['rank-deficient'](30, 12);
  const shortest = a.mT.matmul(randn(30));
  const { solution, rank } = linalg.lstsq(a, a.matmul(shortest));
  expect([rank.item(), linalg.matrixRank(a).item()]).toEqual([4, 4]);
  for (const x of [solution, linalg.pinv(a).matmul(a.matmul(shortest))])
    expectClose(x, shortest, { rtol: 1e-10, atol: 1e-10 });
});

test('matrixExp turns by small and large angles in one batch', () => {
  const angles = [1e-9, 2, 300];
  const turns = rl.matrixExp(
    matrix(
      angles.map((t) => [
        [0, -t],
        [t, 0],
      ]),
    ),
  );
  const { cos, sin } = Math;
  expectClose(
    turns,
    angles.map((t) => [cos(t), -sin(t), sin(t), cos(t)]),
    TIGHT,
  );
});

test('multiDot never forms a product that it can avoid', () => {
  const [column, row] = [rl.ones(1e5, 1), rl.ones(1, 1e5)];
  expect(linalg.multiDot([column, row, column]).min().item()).toBe(1e5);
});

describe('gradients', () => {
  const definite = (x) => x.add(x.mT).add(eye(3).mul(9));

  test.each([
    ['cholesky', (x) => linalg.cholesky(definite(x))],
    ['an upper cholesky', (x) => linalg.cholesky(definite(x), { upper: true })],
    ['choleskySolve', (x) => rl.choleskySolve(x, definite(x).tril())],
    ['an upper choleskySolve', (x) => rl.choleskySolve(x, definite(x).triu(), true)],
    ['eigh', (x) => linalg.eigh(definite(x))],
    ['eigvalsh', (x) => linalg.eigvalsh(definite(x))],
    ['a hermitian pinv', (x) => linalg.pinv(definite(x), { hermitian: true })],
    ['lu without pivoting', (x) => linalg.lu(definite(x), { pivot: false }).slice(1)],
  ])('of %s match finite differences, twice over', (_, fn) => {
    const x = randn(2, 3, 3).requiresGrad_();
    expect(rl.autograd.gradcheck(fn, [x])).toBe(true);
    expect(rl.autograd.gradgradcheck(fn, [x])).toBe(true);
  });

  test('of det are the cofactors, for singular matrices too', () => {
    const a = matrix([
      [
        [1, 2],
        [2, 4],
      ],
      [
        [1, 0],
        [0, 1],
      ],
      [
        [0, 0],
        [0, 0],
      ],
    ]).requiresGrad_();
    linalg.det(a).sum().backward();
    expectClose(a.grad, [4, -2, -2, 1, 1, 0, 0, 1, 0, 0, 0, 0], TIGHT);
  });

  test('go to the third order', () => {
    const t = matrix(2).requiresGrad_();
    let y = rl.logdet(eye(3).mul(t));
    for (let i = 0; i < 3; i++) [y] = rl.autograd.grad(y, [t], { createGraph: true });
    expectClose(y, (3 * 2) / 2 ** 3, TIGHT);
  });
});

test.each([
  [1, 300, 1],
  [1, 70, 300],
  [300, 70, 1],
  [5, 3, 7],
  [13, 131, 9],
  [391, 5, 263],
])('a float64 product of %ix%i and %i columns is exact on integers, in any layout', (m, k, n) => {
  const [a, b] = [rl.randint(-9, 9, [m, k]), rl.randint(-9, 9, [k, n])];
  const layouts = (t) => [t, t.mT.contiguous().mT, rl.stack([t, t], -1).select(-1, 0)];
  for (const x of layouts(a.to('float64')))
    for (const y of layouts(b.to('float64'))) expect(largest(x.matmul(y).sub(a.matmul(b)))).toBe(0);
});

test('results have the same bits on any number of threads', async () => {
  const inputs = [randn(230, 230), randn(300, 5, 5)];
  const results = () =>
    inputs.flatMap((a) =>
      [a.matmul(a), linalg.inv(a), linalg.qr(a), linalg.eigh(a), linalg.svd(a)].flat(),
    );
  await rl.init({ threads: 1 });
  const alone = results();
  await rl.init({ threads: 3 });
  expect(results().filter((t, i) => !rl.equal(t, alone[i])).length).toBe(0);
});
