const rl = require('rushlight');

const dtype = 'float64';
const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 };

const randn = (...shape) => rl.randn(shape, { dtype });
const eye = (m, n = m) => rl.eye(m, n, { dtype });
const largest = (t) => (t.numel() ? t.abs().max().item() : 0);

/** Falls evenly from 1 to 10 ** -decades. */
const grades = (n, decades) => rl.pow(10, rl.linspace(0, -decades, n, { dtype }));

/** Three reflections, which need none of the code under test. */
function orthogonal(n) {
  const reflection = (v) => eye(n).sub(v.outer(v).mul(2).div(v.dot(v)));
  return [0, 1, 2].map(() => reflection(randn(n))).reduce((a, b) => a.matmul(b));
}

/** Makers of m-by-n matrices that are hard in different ways. */
const KINDS = {
  random: (m, n) => randn(m, n),
  'graded down': (m, n) => randn(m, n).mul(grades(n, 12)).mul(grades(m, 6).unsqueeze(1)),
  'graded up': (m, n) => KINDS['graded down'](m, n).flip(0, 1),
  'rank-deficient': (m, n) => {
    const rank = Math.ceil(Math.min(m, n) / 3);
    return randn(m, rank).matmul(randn(rank, n));
  },
  'repeated-value': (m, n) => {
    const values = rl.arange(n, { dtype }).remainder(2).add(1);
    const left = orthogonal(m);
    return left.matmul(eye(m, n).mul(values)).matmul((m === n ? left : orthogonal(n)).mT);
  },
  sparse: (m, n) => randn(m, n).mul(rl.rand(m, n).lt(1.5 / n)),
  constant: (m, n) => rl.ones(m, n, { dtype }),
  zero: (m, n) => rl.zeros(m, n, { dtype }),
};

module.exports = { EPSILON, eye, grades, KINDS, largest, orthogonal, randn };
