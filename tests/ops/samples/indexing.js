const { B, I, T, V } = require('../specs');

const joins = [
  [[T([2, 3]), T([1, 3]), T([0])]],
  [[T([2, 1, 2]), T([2, 3, 2])], -2],
  [[I([2]), T([1])]],
];
const triangles = [[T([2, 3, 4])], [T([4, 3]), -1], [I([3, 3]), 5]];
const picks = V([
  [2, 0],
  [1, 2],
]);
const indexTests = { testedIn: 'tests/views/index.test.js' };
const searchTests = { testedIn: 'tests/views/search.test.js' };

module.exports = {
  cat: joins,
  concat: joins,
  concatenate: joins,
  stack: [[[T([2, 3]), T([2, 3])], 1], [[T([]), T([])]]],
  hstack: [[[T([2]), T([])]], [[T([2, 1]), T([2, 2])]]],
  vstack: [[[T([2]), T([3, 2])]]],
  split_method: [[T([5, 2]), { splitSize: 2 }]],
  split: [[T([5, 2]), 2]],
  split_sections: [[T([2, 5]), [1, 0, 4], -1]],
  chunk: [[T([2, 5]), 3, 1]],
  unbind: [[T([2, 3]), 1]],
  flip: [[T([3, 2, 3]), [0, -1]]],
  roll: [
    [T([3, 4]), [1, -5], [0, 1]],
    [T([2, 3]), 2],
  ],
  repeat: [
    [T([2, 3]), [2, 1, 2]],
    [T([2]), [0]],
  ],
  tile: [[T([2, 3]), [2]]],
  repeat_interleave: [
    [T([2, 3]), 2, 0],
    [T([2, 3]), V([2, 0, 1]), 1],
    [T([2, 2]), 3],
  ],
  meshgrid: [[[T([2]), T([3]), T([])]], [[T([2]), T([3])], { indexing: 'xy' }]],
  einsum: { testedIn: 'tests/views/einsum.test.js' },

  diagonal: [[T([3, 2, 4]), 1, 0, 2]],
  diag: [[T([3]), -1], [T([3, 4])]],
  trace: [[T([2, 3])]],
  movedim: [[T([2, 3, 4]), [0, 1], [-1, 0]]],
  unflatten: [[T([2, 6]), 1, [-1, 2]]],
  unfold: [[T([2, 6]), 1, 3, 2]],
  tril: triangles,
  triu: triangles,

  gather: [
    [T([3, 3]), 1, picks],
    [I([4], { high: 4 }), 0, I([4], { high: 4 })],
    [T([]), 0, V(0)],
  ],
  scatter: {
    torch: 'scatter',
    samples: [
      [T([3, 3]), 1, picks, T([3, 3])],
      [T([3, 3]), 0, picks, 1.5],
      [I([3], { high: 3 }), 0, V([2, 0, 1]), I([3], { high: 3 })],
    ],
  },
  scatter_value: [[T([3, 3]), 0, picks, { value: 1.5 }]],
  scatter_add: [
    [T([3]), 0, V([1, 1, 0, 1]), T([4])],
    [I([3], { dtype: 'int8' }), 0, V([2, 2]), I([2], { dtype: 'int8' })],
  ],
  index_select: [
    [T([3, 9]), 0, V([2, 0, 2])],
    [T([2, 3]), 1, V(1, 'int32')],
  ],
  index_add: [
    [T([3, 9]), 0, V([2, 0, 2]), T([3, 9]), { alpha: 0.5 }],
    [I([2, 3]), 1, V([1, 1]), I([2, 2]), { alpha: -2 }],
  ],
  index_copy: [[T([3, 9]), 0, V([2, 0]), T([2, 9])]],
  index_fill: {
    torch: 'lambda x, dim, index, value: x.index_fill(dim, index % x.size(dim), value)',
    samples: [
      [T([2, 3]), 1, V([-1, 0]), T([])],
      [I([3]), 0, V([1]), 7],
    ],
  },
  take: {
    torch: 'take',
    samples: [
      [T([2, 3]), V([5, -1, 0])],
      [T([2, 3]), I([2, 2], { low: -9, high: 9 }), { axis: 1, mode: 'wrap' }],
      [T([4]), V([3, 2, -7, 9]), { mode: 'clip' }],
    ],
  },
  take_list: {
    torch: 'take',
    samples: [[T([2, 3]), [2, -1], 1]],
  },
  take_flat: [[T([2, 3]), { index: V([5, 0]) }]],
  take_along_dim: [
    [T([2, 3]), V([[2, -3]]), 1],
    [T([2, 3]), picks],
  ],
  where_true: [[B([2, 3])]],
  masked_select: [[T([2, 3]), V([true, false, true], 'bool')]],
  argwhere: [[B([2, 3, 2])]],
  nonzero: searchTests,
  index: indexTests,
  index_put: indexTests,
  slice: indexTests,
  pick: indexTests,
  put: indexTests,

  sort: {
    torch:
      'lambda x, dim=-1, descending=False: x.sort(dim=dim, descending=descending, stable=True)',
    samples: [[T([3, 4])], [T([4, 2]), 0, true], [I([70])]],
  },
  argsort: [[T([3, 4], { grad: false }), 0]],
  topk: [
    [T([2, 5]), 2],
    [T([4, 2]), 3, 0, false],
  ],
  median: [[T([2, 3])], [I([5])]],
  median_dim: [
    [T([2, 4]), 1],
    [T([3, 2]), 0, true],
  ],
  unique: searchTests,
  bincount: [[I([6])], [I([6]), T([6], { grad: false }), 8]],
  searchsorted: [
    [V([1, 2, 2, 4]), I([2, 3]), { right: true }],
    [V([0.5, -1, 1], 'float'), T([4], { grad: false }), { sorter: V([1, 0, 2]) }],
  ],
};
