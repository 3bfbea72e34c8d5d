const { B, I, T, V } = require('../specs');

const ranks = [T([]), T([2]), T([2, 3])];
const atLeast = (rank) => ({
  [`atleast${rank}d`]: { torch: `torch.atleast_${rank}d`, samples: ranks.map((t) => [t]) },
  [`atleast${rank}d_list`]: { torch: `torch.atleast_${rank}d`, samples: [[ranks], ranks] },
});
const triangles = [
  [3, 4],
  [4, 2, -1, { dtype: 'int32' }],
  [0, 3],
];

module.exports = {
  ...atLeast(1),
  ...atLeast(2),
  ...atLeast(3),
  broadcast_tensors: [[T([2, 1]), T([3]), I([])]],
  ravel: [[T([2, 3])], [T([])]],
  tensor_split: [
    [T([7]), 3],
    [T([2, 2]), 3, 1],
  ],
  tensor_split_at: [
    [T([2, 5]), [1, -1, 9], 1],
    [T([5]), [3, 1]],
  ],
  tensor_split_by_tensor: [
    [T([5]), V([2])],
    [T([5]), V(2)],
  ],
  hsplit: [
    [T([2, 4]), 2],
    [T([4]), 2],
  ],
  hsplit_at: [[T([2, 4]), [1, 3]]],
  vsplit: [[T([4, 2]), 2]],
  vsplit_at: [[T([4, 2]), [1]]],
  dstack: [[[T([2]), T([1, 2]), T([1, 2, 2])]]],
  column_stack: [[[T([2]), T([2, 2])]]],
  block_diag: [[T([2, 1]), T([2]), T([])]],
  cartesian_prod: [[T([2]), T([3])], [T([3])]],
  diag_embed: [[T([2, 2])], [T([2, 2]), -1, 2, 0]],
  diagflat: [[T([1, 2]), 1]],
  fliplr: [[T([2, 3])]],
  flipud: [[T([3, 2])]],
  rot90: [[T([2, 3])], ...[-1, 0, 2].map((k) => [T([2, 1, 3]), k, [2, 0]])],
  tril_indices: triangles,
  triu_indices: triangles,
  unravel_index: [[I([2, 2], { high: 24 }), [2, 3, 4]]],
  combinations: [[T([4])], [T([3]), 3, true], [T([5]), 4], [T([2]), 3], [T([2]), 0]],
  masked_scatter: [[T([2, 3]), B([3]), T([2, 4])]],
  bucketize: [
    [T([2, 3]), V([-1, 0, 1], 'float')],
    [I([5]), V([1, 3]), { right: true, outInt32: true }],
  ],
  isin: [
    [I([2, 3]), V([4, 1, 1])],
    [V([Number.NaN, 1, 9], 'float'), V([1, Number.NaN], 'float'), { invert: true }],
    [I([4]), 2],
  ],
  logspace: [
    [-1, 2, 4],
    [0, 3, 4, 2, { dtype: 'int64' }],
  ],
  pixel_shuffle: [[T([2, 4, 1, 2]), 2]],
  pixel_unshuffle: [[T([2, 2, 4]), 2]],
  channel_shuffle: [[T([1, 6, 2]), 2]],
  addmv: [
    [T([2]), T([2, 3]), T([3]), { beta: 0.5, alpha: 2 }],
    [T([]), T([2, 2]), T([2])],
  ],
  addr: [[T([2, 3]), T([2]), T([3]), { beta: 0.5, alpha: 2 }]],
  addbmm: [[T([2, 2]), T([2, 2, 3]), T([2, 3, 2]), { beta: 0.5, alpha: 2 }]],
  inner: [
    [T([2, 3]), T([2, 2, 3])],
    [T([]), T([2])],
  ],
  kron: [
    [T([2, 2]), T([2, 3])],
    [T([2]), T([2, 1, 2])],
  ],
  bilinear: [
    [T([2, 2]), T([2, 3]), T([2, 2, 3]), T([2])],
    [T([2]), T([1]), T([3, 2, 1])],
  ],
};
