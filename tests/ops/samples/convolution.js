const { T } = require('../specs');

module.exports = {
  conv1d: [
    [T([2, 2, 7]), T([5, 2, 3]), T([5]), { stride: 2, padding: 1 }],
    [T([2, 6]), T([2, 1, 2]), null, { groups: 2, dilation: 2 }],
  ],
  conv1d_named: [[T([1, 2, 5]), T([2, 2, 2]), T([2]), { padding: 'same' }]],
  conv2d: [
    [T([2, 1, 4, 3]), T([5, 1, 2, 2]), T([5]), { stride: [2, 1], padding: [1, 0] }],
    [T([2, 3, 3]), T([2, 1, 3, 3]), null, { groups: 2, padding: 1 }],
    [T([0, 1, 3, 3]), T([2, 1, 2, 2]), T([2])],
  ],
  conv2d_named: [[T([1, 1, 3, 4]), T([2, 1, 2, 3]), null, { padding: 'same', dilation: [1, 2] }]],
  conv_transpose1d: [[T([2, 2, 3]), T([2, 2, 3]), T([2]), { stride: 2, outputPadding: 1 }]],
  conv_transpose2d: [
    [T([1, 2, 2, 3]), T([2, 1, 2, 2]), T([2]), { stride: [3, 2], padding: [0, 1], groups: 2 }],
  ],
};
