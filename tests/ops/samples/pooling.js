const { T } = require('../specs');

module.exports = {
  max_pool1d: [
    [T([2, 9]), 2],
    [T([1, 2, 7]), 3, 2, 1, 2],
  ],
  max_pool2d: [
    [T([1, 2, 8]), 2],
    [T([1, 1, 3, 9]), 3, 2, 1],
    [T([2, 3, 4]), [2, 3], { stride: 1, ceilMode: true }],
  ],
  max_pool1d_with_indices: [[T([2, 9]), 2, { returnIndices: true }]],
  max_pool2d_with_indices: [[T([1, 2, 3, 4]), 2, 1, 1, { returnIndices: true }]],
  avg_pool1d: [[T([2, 7]), 3, 2, 1, true, false]],
  avg_pool2d: [
    [T([1, 5, 2, 4]), 2],
    [T([1, 4, 5]), 3, 2, 1, { divisorOverride: 2 }],
  ],
  adaptive_avg_pool1d: [[T([2, 7]), 3]],
  adaptive_avg_pool2d: [
    [T([1, 2, 3, 3]), 1],
    [T([2, 3, 5]), [null, 2]],
  ],
};
