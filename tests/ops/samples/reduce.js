const { B, I, T } = require('../specs');

const each = (ids, samples) => Object.fromEntries(ids.split(' ').map((id) => [id, samples]));
const block = T([2, 3, 5]);
const alongOneDim = [
  [block, 1],
  [block, -1],
  [T([]), 0],
];
const overDims = [[block], [block, [0, 2], true], ...alongOneDim];

module.exports = {
  ...each('amax amin', [...overDims, [I([2, 3]), 0]]),
  logsumexp: {
    torch: 'lambda x, *dims: x.logsumexp(*dims) if dims else x.flatten().logsumexp(0)',
    samples: [...overDims, [I([2, 3]), 0]],
  },
  ...each('argmax argmin prod', [[T([2, 3])], ...alongOneDim, [I([2, 3]), 1, true]]),
  ...each('max min', [[block], [I([4], { dtype: 'int8' })]]),
  ...each('max_dim min_dim cumsum cumprod', [...alongOneDim, [I([2, 3]), 0]]),
  ...each('all any count_nonzero', [[B([19])], [B([3, 4]), 0], [I([2, 3]), 1]]),
  ...each('softmax log_softmax', [...alongOneDim, [T([2, 27]), 1]]),
  norm: [[block], ...[0, 1, 2, 3, Infinity, -Infinity].map((p) => [T([2, 3]), p, 1])],
  frobenius_norm: [[block, 'fro', [1, 2], true]],
  normalize: [[T([2, 5])], [T([3, 2]), 1, 0]],
};
