const { B, I, T } = require('../specs');

const positive = (shape) => T(shape, { low: 0.5, high: 2 });

const sums = [
  [T([2, 3]), T([2, 3])],
  [T([2, 1, 3]), T([4, 1]), { alpha: 2 }],
  [T([37]), 1.5],
  [I([5], { dtype: 'int8' }), I([5], { dtype: 'int8' })],
];

const quotients = [
  [T([3, 3]), positive([3, 3])],
  [T([2, 3]), positive([3])],
  [T([5]), 0.7],
  [I([6], { low: -9, high: 9 }), I([6], { low: 1 })],
];

module.exports = {
  add: [...sums, [B([4]), B([4])]],
  sub: sums,
  neg: [[T([7])], [I([3])]],
  mul: [
    [T([3, 3]), T([3, 3])],
    [T([2, 3]), T([])],
    [T([5]), 3],
    [I([4]), I([4])],
  ],
  div: [...quotients, [T([5]), positive([5]), { roundingMode: 'trunc' }]],
  floor_divide: {
    torch: "lambda a, b: torch.div(a, b, rounding_mode='floor')",
    samples: quotients,
  },
  fmod: quotients,
  remainder: quotients,
  sum: [[T([2, 3, 4])], [T([2, 3, 4]), [0, 2], true], [T([3, 40]), 1], [B([2, 3]), 0]],
  mean: [[T([2, 3, 4])], [T([2, 3, 4]), 1], [T([]), 0]],
};
