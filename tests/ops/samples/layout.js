const { I, T } = require('../specs');

const expansions = [[T([3, 1]), [2, 3, 4]]];

module.exports = {
  view: { samples: [[T([2, 6]), [3, -1]]], needsDenseInput: true },
  view_dtype: { samples: [[I([2, 4], { dtype: 'int32' }), 'uint8']], needsDenseInput: true },
  as_strided: { samples: [[T([3, 4]), [3, 3], [2, 1], 1]], needsDenseInput: true },
  reshape: [[T([2, 3, 4]), [4, 6]]],
  flatten: [[T([2, 3, 4]), 1]],
  squeeze: [[T([2, 1, 3, 1])], [T([1, 3, 1]), 0]],
  unsqueeze: [[T([2, 3]), -2]],
  permute: [[T([2, 3, 4]), [2, 0, 1]]],
  transpose: [[T([2, 3, 4]), 0, -1]],
  t: [[T([2, 3])]],
  expand: expansions,
  broadcast_to: expansions,
  narrow: [[T([3, 5]), 1, -4, 2]],
  select: [[T([3, 5]), 1, -2]],
  detach: [[T([3], { grad: false })]],
  clone: [[T([5, 6])], [I([3])]],
  contiguous: [[T([2, 9, 7])]],
  cast: { calledBy: 'to' },
  to: [
    [T([2, 3]), 'float64'],
    [T([4], { grad: false }), 'int16'],
    [I([4]), 'float32'],
  ],
  copy: [
    [T([3, 3]), T([3, 3])],
    [T([2, 3]), T([3])],
    [I([3]), 2],
  ],
  fill: [
    [T([2, 3]), 1.5],
    [T([2, 3]), T([])],
  ],
  zero: [[T([2, 3])]],
  empty: { samples: [[[2, 0]]] },
  zeros: [[[2, 3]]],
  ones: [[[2, 3], { dtype: 'int8' }]],
  full: [[[2], 7n]],
  empty_like: [[T([0, 3], { grad: false })]],
  zeros_like: [[T([2, 3], { grad: false })]],
  ones_like: [[I([2])]],
  full_like: [[T([2], { grad: false }), 4]],
};
