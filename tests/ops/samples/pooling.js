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
};
