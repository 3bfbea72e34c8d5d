const { I, T } = require('../specs');

module.exports = {
  pad: [
    [T([2, 3]), [1, 2, -1, 1], 'constant', 1.5],
    [I([4]), [2, 0]],
    [T([1, 3, 4]), [3, 1, 0, 2], 'reflect'],
    [T([2, 3]), [4, -1], 'replicate'],
    [T([1, 2, 3]), [-1, 2, 2, 1], 'circular'],
  ],
  interpolate: [
    [T([1, 2, 2, 3]), { scaleFactor: 2 }],
    [T([1, 1, 5]), 3, { mode: 'linear', alignCorners: true }],
    [T([1, 1, 3, 5]), { scaleFactor: [1.7, 0.9], mode: 'bilinear' }],
    [T([1, 1, 3, 4]), [4, 3], { mode: 'bicubic' }],
    [T([1, 1, 5, 6]), [2, 4], { mode: 'bilinear', antialias: true }],
    [T([1, 1, 2, 3, 2]), [3, 2, 1], { mode: 'area' }],
    [I([1, 1, 3], { dtype: 'uint8' }), 5, { mode: 'nearest-exact' }],
  ],
};
