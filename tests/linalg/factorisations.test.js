// A stable factorisation is exact for a matrix within a few rounding errors of the given one.
const rl = require('rushlight');
const { expectNoLeak } = require('../support');
const { EPSILON, eye, KINDS, largest, randn } = require('./support');

const { linalg } = rl;

// On both sides of each block size.
const SQUARES = [1, 2, 3, 8, 9, 33, 70, 200].map((n) => [n, n]);
const SHAPES = [...SQUARES, [1, 5], [7, 1], [45, 37], [37, 45], [200, 40], [40, 200], [2100, 11]];

const wide = (t) => t.to('float64');
const product = (...factors) => factors.map(wide).reduce((a, b) => a.matmul(b));
const isSorted = (t) => rl.equal(t, t.sort().values);

describe.each(Object.keys(KINDS))('%s matrices', (kind) => {
  /** `check` gets a matrix, and a function that expects two tensors to differ by rounding alone. */
  const forEachMatrix = (shapes, check) => () => {
    rl.manualSeed(5);
    for (const [m, n] of shapes) {
      for (const dtype of m * n > 2000 ? ['float64'] : ['float64', 'float32']) {
        const expectNear = (actual, expected, scale = largest(expected)) => {
          const error = largest(wide(actual).sub(expected));
          const allowed = 16 * (m + n) * EPSILON[dtype] * scale;
          if (!(error <= allowed)) expect({ m, n, dtype, error }).toEqual({ allowed });
        };
        expectNear.orthonormal = (q) => expectNear(product(q.mT, q), eye(q.size(-1)));
        expectNoLeak(() => check(KINDS[kind](m, n).to(dtype), expectNear));
      }
    }
  };

  test(
    'lu',
    forEachMatrix(SHAPES.slice(0, -1), (a, expectNear) => {
      const { P, L, U } = linalg.lu(a);
      expectNear(product(P, L, U), a);
      expectNear.orthonormal(P);
      expect(largest(L)).toBe(1);
    }),
  );

  test(
    'cholesky, choleskySolve and solve',
    forEachMatrix(SQUARES, (root, expectNear) => {
      const n = root.size(0);
      const gram = root.matmul(root.mT);
      const a = gram.add(eye(n).mul((largest(gram) || 1) * 1e-4)).to(root.dtype);
      const lower = linalg.cholesky(a.tril());
      expectNear(product(lower, lower.mT), a);
      expect(rl.equal(linalg.cholesky(a.tril().mT, { upper: true }), lower.mT)).toBe(true);
      for (const b of [randn(n, 1), randn(n, 13)].map((t) => t.to(a.dtype))) {
        for (const x of [rl.choleskySolve(b, lower), linalg.solve(a, b)])
          expectNear(product(a, x), b, largest(a) * largest(x));
      }
    }),
  );

  test(
    'qr',
    forEachMatrix(SHAPES, (a, expectNear) => {
      for (const mode of a.size(0) > 200 ? ['reduced'] : ['reduced', 'complete']) {
        const { Q, R } = linalg.qr(a, mode);
        expectNear(product(Q, R), a);
        expectNear.orthonormal(Q);
        expect(largest(R.tril(-1))).toBe(0);
      }
    }),
  );

  test(
    'eigh',
    forEachMatrix(SQUARES, (half, expectNear) => {
      const a = half.add(half.mT);
      const [values, vectors] = linalg.eigh(a.tril());
      expectNear(product(vectors.mul(values), vectors.mT), a);
      expectNear.orthonormal(vectors);
      expect(isSorted(values)).toBe(true);
      expect(rl.equal(linalg.eigvalsh(a.triu(), 'U'), values)).toBe(true);
    }),
  );

  test(
    'svd',
    forEachMatrix(SHAPES, (a, expectNear) => {
      const { U, S, Vh } = linalg.svd(a, a.size(0) <= 200);
      const k = S.size(0);
      expectNear(product(U.narrow(1, 0, k).mul(S), Vh.narrow(0, 0, k)), a);
      expectNear.orthonormal(U);
      expectNear.orthonormal(Vh.mT);
      expect(isSorted(rl.cat([S, S.newZeros(1)]).flip(0))).toBe(true);
      expect(rl.equal(linalg.svdvals(a), S)).toBe(true);
    }),
  );

  test(
    'eig',
    forEachMatrix(SQUARES, (a, expectNear) => {
      const [values, vectors] = linalg.eig(a);
      const [[lr, li], [vr, vi]] = [values, vectors].map((t) => wide(rl.viewAsReal(t)).unbind(-1));
      const scale = linalg.matrixNorm(a).item();
      expectNear(product(a, vr), vr.mul(lr).sub(vi.mul(li)), scale);
      expectNear(product(a, vi), vr.mul(li).add(vi.mul(lr)), scale);
      expectNear(vr.square().add(vi.square()).sum(0), rl.onesLike(lr));
      expectNear(lr.sum(), wide(a).trace(), scale);
      expect(rl.equal(rl.viewAsReal(linalg.eigvals(a)), rl.viewAsReal(values))).toBe(true);
    }),
  );
});
