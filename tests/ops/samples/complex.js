const { B, I, T, V, Z } = require('../specs');

const unary = [[Z([2, 3])], [Z([])]];
const binary = [
  [Z([2, 3]), Z([3])],
  [Z([2, 1]), T([3])],
  [T([3]), Z([3])],
  [Z([3]), 2.5],
];
const reductions = [[Z([2, 3])], [Z([2, 3, 2]), 1, true], [Z([])], [Z([0, 2]), 0]];
const each = (ids, samples) =>
  Object.fromEntries(ids.split(' ').map((id) => [`${id}:complex`, samples]));

module.exports = {
  complex: [[T([2, 3]), T([3])]],
  polar: [[T([2, 3], { low: 0.5 }), T([3])]],
  view_as_real: unary,
  view_as_complex: { samples: [[T([3, 2])], [T([2])]], needsDenseInput: true, noHalves: true },
  real: [...unary, [T([2])]],
  imag: unary,
  conj: [...unary, [T([2])]],
  angle: [...unary, [T([4])], [V([-1, 0, 2])]],
  sgn: [...unary, [T([4])]],
  isreal: [...unary, [T([2])]],
  vdot: [
    [Z([3]), Z([3])],
    [T([3]), T([3])],
  ],

  ...each('neg abs exp log sqrt rsqrt sin cos tan sinh cosh tanh square reciprocal', unary),
  ...each('clone isnan isinf isfinite any all count_nonzero logical_not', unary),
  ...each('log1p expm1 log2 log10', unary),
  ...each('addcmul addcdiv', [
    [Z([2, 3]), Z([3]), Z([2, 1]), { value: -0.5 }],
    [Z([3]), T([3]), Z([3])],
  ]),
  ...each(
    'lerp',
    [0.25, 1, Z([3])].map((weight) => [Z([2, 3]), Z([3]), weight]),
  ),
  ...each('addmm', [
    [Z([2]), Z([2, 3]), Z([3, 2])],
    [Z([2, 2]), Z([2, 3]), Z([3, 2]), { beta: 0, alpha: 2 }],
  ]),
  ...each('baddbmm', [[Z([1, 2]), Z([2, 1, 3]), Z([2, 3, 2]), { beta: 0.5, alpha: -1 }]]),
  ...each('mul div eq ne', binary),
  ...each('add sub', [...binary, [Z([3]), Z([3]), { alpha: 0.5 }]]),
  ...each('pow', [
    ...binary,
    ...[0, 1, 2, 5, -1, -2, 0.5, -0.5].map((n) => [Z([2]), n]),
    [2, Z([2])],
  ]),
  ...each('isclose', [[Z([6]), Z([6]), 0.5, 1]]),
  ...each('sum prod', [
    ...reductions,
    [Z([7])],
    [T([3], { grad: false }), { dtype: 'complex128' }],
  ]),
  ...each('mean', reductions.slice(0, 3)),
  ...each('cumsum cumprod', [[Z([2, 5]), 1]]),
  ...each('var std', [[Z([2, 3]), 1]]),
  ...each('norm', [[Z([2, 3])], [Z([2, 3]), 1, 0]]),
  ...each('matmul', [
    [Z([2, 2, 3]), Z([3, 2])],
    [Z([3]), Z([3, 2])],
  ]),
  ...each('mm', [[Z([2, 3]), Z([3, 2])]]),
  ...each('bmm', [[Z([2, 1, 3]), Z([2, 3, 2])]]),
  ...each('mv', [[Z([2, 3]), Z([3])]]),
  ...each('dot outer inner kron', [[Z([3]), Z([3])]]),
  ...each('conv1d conv_transpose1d', [[Z([1, 2, 4]), Z([2, 2, 2]), Z([2]), 2]]),
  ...each('linear', [[Z([2, 3]), Z([2, 3]), Z([2])]]),
  ...each('trace tril triu diag', [[Z([3, 3])]]),
  ...each('where', [[B([2, 3]), Z([3]), T([2, 3], { grad: false })]]),
  ...each('where_method', [[Z([3]), B([2, 3]), Z([2, 3])]]),
  ...each('masked_fill', [[Z([2, 3]), B([3]), Z([])]]),
  ...each('masked_select', [[Z([2, 3]), B([2, 3])]]),
  ...each('cat stack', [[[Z([2, 2]), T([2, 2])], 1]]),
  ...each('flip', [[Z([2, 3]), [1]]]),
  ...each('roll', [[Z([2, 3]), 1, 1]]),
  ...each('pad', [
    [Z([2, 3]), [1, 2]],
    [Z([2, 3]), [1, 2], 'reflect'],
  ]),
  ...each('unfold', [[Z([5]), 0, 3, 1]]),
  ...each('gather', [[Z([2, 3]), 1, I([2, 9], { high: 3 })]]),
  ...each('scatter scatter_add', [[Z([2, 3]), 1, V([[2], [0]]), Z([2, 1])]]),
  ...each('index_select', [[Z([3, 9]), 0, V([2, 2])]]),
  ...each('index_add index_copy', [[Z([3, 2]), 0, V([2, 0]), Z([2, 2])]]),
  ...each('take_flat', [[Z([2, 3]), V([5, 0, 5])]]),
  ...each('copy', [[Z([2, 3]), T([3])]]),
  ...each('randn', { samples: [[[3], { dtype: 'complex64' }]], random: true }),
};
