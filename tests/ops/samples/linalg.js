const { T, V } = require('../specs');

const square = T([3, 3]);
const batch = T([2, 3, 3]);
const tall = T([4, 2]);
const wide = T([2, 2, 3]);
const triangles = T([2, 3, 3], { low: 1, high: 2 });

// The gradients of these ops assume symmetry or a triangle, so tests/linalg checks them.
const fixed = T([2, 3, 3], { low: 1, high: 2, grad: false });
const definite = V(
  [
    [4, 1, -1],
    [1, 3, 0.5],
    [-1, 0.5, 2],
  ],
  'float',
);
const rankOne = V(
  [
    [1, 2],
    [2, 4],
    [-1, -2],
  ],
  'float',
);

const noOrder = 'the order of the eigenvalues is free; tests/linalg checks them';

module.exports = {
  cholesky: [[definite], [definite, { upper: true }]],
  cholesky_solve: [
    [T([3, 2]), fixed],
    [T([2, 3, 1]), definite, true],
  ],
  solve_triangular: [
    [triangles, T([3, 2]), { upper: true }],
    [square, T([2, 1, 3]), { upper: false, left: false, unitriangular: true }],
  ],
  lu: [[square], [tall], [wide]],
  lu_factor: [[batch], [tall]],
  lu_solve: [
    [T([3, 3], { low: 1, high: 2 }), V([3, 3, 3], 'int32'), T([2, 3, 2])],
    ...[{ adjoint: true }, { left: false }].map((options) => [
      triangles,
      V(
        [
          [2, 3, 3],
          [3, 2, 3],
        ],
        'int32',
      ),
      square,
      options,
    ]),
  ],
  solve: [
    [square, T([3])],
    [batch, T([2, 3])],
    [square, T([2, 1, 3]), { left: false }],
  ],
  inv: [[batch], [T([0, 0])]],
  det: [[batch], [T([0, 0])]],
  slogdet: [[batch]],
  logdet: [[T([2, 1, 1], { low: 1, high: 2 })], [definite]],
  qr: [[square, 'complete'], [tall], [wide], [T([3, 2], { grad: false }), 'r']],
  eigh: { torch: 'eigh', samples: [[fixed], [fixed, 'U']] },
  eigvalsh: [[fixed], [definite, { UPLO: 'U' }]],
  eig: { noAnswer: noOrder, samples: [[T([2, 4, 4], { grad: false })]] },
  eigvals: { noAnswer: noOrder, samples: [[T([4, 4], { grad: false })]] },
  svd: { torch: 'svd', samples: [[square], [tall, false], [wide, false]] },
  svdvals: [[tall], [wide]],
  matrix_rank: [[rankOne], [batch, { rtol: 0.5 }], [fixed, { atol: 0.3, hermitian: true }]],
  pinv: [[tall], [wide], [rankOne, { rtol: 1e-4 }], [fixed, { hermitian: true }]],
  lstsq: [
    [tall, T([4, 3]), { driver: 'gels' }],
    [wide, T([2, 2])],
    [rankOne, T([3, 1]), 1e-4, { driver: 'gelsd' }],
  ],
  vector_norm: [[wide], [wide, 3, [0, 2], true], [tall, -Infinity, 1]],
  matrix_norm: [
    [wide, 1],
    [wide, -Infinity, [2, 0], true],
    [tall, 2],
  ],
  named_matrix_norm: [[wide], [wide, 'nuc', [0, 2], true]],
  linalg_norm: [[wide], [tall, -2], [tall, 1, 0]],
  named_linalg_norm: [[tall, 'nuc']],
  cond: { torch: 'cond', samples: [[tall], [square, 1], [square, -2]] },
  named_cond: { torch: 'cond', samples: [[square, 'fro']] },
  linalg_cross: [[T([2, 3]), T([1, 3])]],
  cross: [[square, square]],
  vecdot: [[wide, T([3])]],
  multi_dot: [[[T([3]), T([3, 4]), tall, T([2])]], [[T([2, 4]), tall]]],
  matrix_power: [
    [batch, 0],
    [square, 5],
    [square, -2],
  ],
  matrix_exp: [[batch], [T([2, 2], { low: -7, high: 1 })]],
};
