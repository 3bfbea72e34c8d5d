const { T, V } = require('../specs');

const gridModes = ['bilinear', 'nearest', 'bicubic'].flatMap((mode) =>
  ['zeros', 'border', 'reflection'].map((paddingMode, i) => [
    T([1, 2, 3, 4]),
    T([1, 2, 3, 2], { low: -1.6, high: 1.7 }),
    { mode, paddingMode, alignCorners: i === mode.length % 3 },
  ]),
);

module.exports = {
  conv3d: [
    [T([2, 2, 3, 2, 2]), T([2, 2, 2, 1, 2]), T([2])],
    [T([2, 4, 2, 3]), T([2, 1, 2, 2, 2]), null, [2, 1, 1], [1, 0, 1], [2, 1, 2], 2],
  ],
  conv3d_named: [
    [T([1, 1, 3, 2, 3]), T([2, 1, 2, 2, 3]), { padding: 'same' }],
    [T([1, 3, 2, 2]), T([1, 1, 2, 2, 1]), { padding: 'valid' }],
  ],
  conv_transpose3d: [
    [T([2, 1, 2, 1, 2]), T([1, 2, 2, 2, 1]), T([2])],
    [T([2, 2, 2, 1]), T([2, 1, 2, 2, 2]), T([2]), 2, [1, 1, 0], [1, 0, 1], 2, [2, 1, 1]],
  ],
  max_pool3d: [
    [T([1, 2, 4, 2, 3]), 2],
    [T([1, 4, 3, 3]), [2, 2, 3], 2, 1, [2, 1, 1], true],
  ],
  max_pool3d_with_indices: [[T([1, 2, 3, 3, 3]), 2, 1, { returnIndices: true }]],
  avg_pool3d: [
    [T([1, 3, 3, 4]), [2, 3, 2], 2, 1, true, false],
    [T([1, 2, 2, 2, 4]), 2, { divisorOverride: 3 }],
  ],
  adaptive_avg_pool3d: [[T([1, 2, 3, 2, 3]), [2, null, 2]]],
  adaptive_max_pool1d: [[T([2, 7]), 3]],
  adaptive_max_pool2d: [[T([1, 2, 3, 5]), [null, 2]]],
  adaptive_max_pool3d: [[T([1, 3, 3, 3]), 2]],
  adaptive_max_pool1d_with_indices: [[T([1, 2, 5]), 3, true]],
  adaptive_max_pool2d_with_indices: [[T([2, 3, 5]), 2, true]],
  adaptive_max_pool3d_with_indices: [[T([2, 3, 2, 3]), [2, 1, 2], true]],
  max_unpool2d: [
    [T([1, 1, 2]), V([[[4, 3]]]), 2],
    [T([1, 1, 1, 2]), V([[[[6, 2]]]]), 2, { outputSize: [3, 5] }],
  ],
  unfold_images: [
    [T([2, 2, 3, 3]), 2],
    [T([1, 4, 3]), [2, 3], [2, 1], 1, [1, 2]],
  ],
  fold_images: [
    [T([1, 8, 4]), 3, 2],
    [T([6, 8]), [4, 3], [2, 3], [2, 1], 1, [1, 2]],
  ],
  grid_sample: [
    ...gridModes,
    [T([2, 1, 2, 3, 2]), T([2, 1, 2, 1, 3], { low: -1.2, high: 1.2 }), { alignCorners: false }],
  ],
  affine_grid: [
    [T([2, 2, 3]), [2, 1, 2, 3], false],
    [T([1, 3, 4]), [1, 1, 2, 2, 3], true],
  ],
};
