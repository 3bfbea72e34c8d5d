const { B, I, T, V } = require('../specs');

const positive = (shape) => T(shape, { low: 0.5, high: 2 });
const each = (ids, samples) => Object.fromEntries(ids.split(' ').map((id) => [id, samples]));
const wide = T([3, 7], { low: -7, high: 7 });
const pairs = [
  [T([3, 7]), T([3, 7], { low: -1.7, high: 2.3 })],
  [T([2, 3]), T([3], { low: -1.3, high: 1.1 })],
];
const integers = [I([2, 3], { dtype: 'int16' }), I([3])];
const masks = [B([19]), B([19])];

module.exports = {
  ...each('exp exp2 expm1 erf sin cos atan sinh cosh tanh sigmoid square', [[T([3, 7])], [I([3])]]),
  ...each('log log2 log10 log1p sqrt rsqrt reciprocal', [[positive([3, 7])], [I([3], { low: 1 })]]),
  ...each('tan asin acos atanh', [[T([7], { low: -0.9, high: 0.9 })]]),
  ...each('floor ceil trunc round sign abs relu', [[T([3, 7])], [I([4], { low: -3 })]]),
  ...each('isnan isinf isfinite bitwise_not logical_not', [[I([2, 3])], [B([19])]]),
  ...each('eq ne lt le gt ge', [...pairs, [T([19]), 0.5], integers]),
  ...each('bitwise_and bitwise_or bitwise_xor', [integers, masks, [I([3]), 6]]),
  ...each('logical_and logical_or logical_xor', [integers, masks, pairs[1]]),
  ...each('maximum minimum max_pair min_pair', [...pairs, integers]),
  ...each('atan2 logaddexp isclose allclose equal', pairs),
  ...each('clamp_min clamp_max', [...pairs, [T([7]), 0.3]]),
  ...each('clamp clip', [
    [T([3, 7]), -0.55, 0.85],
    [T([2, 3]), T([3], { low: -1.3, high: 0 }), positive([2, 1])],
    [I([5]), null, 2],
  ]),
  frac: [[T([7])]],
  pow: [
    [positive([2, 3]), T([3])],
    [1.5, T([5])],
    ...[2, 3, 0.5, -0.5, -1, -2, 0, 1.7].map((exponent) => [positive([5]), exponent]),
    [I([4]), I([4])],
  ],
  where: [
    [B([2, 3]), ...pairs[1]],
    [B([5]), T([5]), 0],
  ],
  where_method: [[T([2, 3]), B([3]), T([2, 1])]],
  masked_fill: [
    [T([2, 3]), B([3]), -1.5],
    [T([5]), B([5]), T([])],
    [I([5]), B([5]), 7],
  ],
  nan_to_num: [[T([5])], [I([3])], [V([1, 2], 'float32'), 3, 4, 5]],
  ...each('addcmul addcdiv', [[T([2, 3]), T([3]), positive([2, 1]), { value: 0.5 }]]),
  lerp: [
    [...pairs[1], T([2, 1])],
    [...pairs[0], 0.25],
  ],

  ...each('relu6 leaky_relu hardtanh hardsigmoid hardswish silu elu selu mish logsigmoid', [
    [wide],
  ]),
  ...each('relu_with_flag relu6_with_flag hardsigmoid_with_flag hardswish_with_flag', [
    [wide, false],
  ]),
  ...each('silu_with_flag selu_with_flag mish_with_flag', [[wide, false]]),
  ...each('leaky_relu_with_flag elu_with_flag', [[wide, 0.2, false]]),
  hardtanh_with_flag: [[wide, -1.1, 2.1, false]],
  softplus: [[wide], [wide, 2, 5.1]],
  gelu: {
    torch: "lambda x, approximate='none': F.gelu(x, approximate=approximate)",
    samples: [[wide], [wide, 'tanh']],
  },
  glu: [[T([3, 4])], [T([2, 3]), 0]],
};
