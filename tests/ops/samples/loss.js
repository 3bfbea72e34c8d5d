const { I, T, V } = require('../specs');

const unit = (shape, grad = true) => T(shape, { low: 0.1, high: 0.9, grad });
const labels = (shape, high) => I(shape, { high });

const differences = [
  [T([2, 5]), T([2, 5], { low: -1.3, high: 1.9 })],
  [T([2, 3]), T([3], { low: -1.3, high: 1.9 }), { reduction: 'none' }],
  [T([]), T([], { low: 3, high: 4 }), { reduction: 'sum' }],
];

const classes = [
  [T([4, 5]), labels([4], 5)],
  [T([3, 4]), V([1, 3, 0]), unit([4], false), { ignoreIndex: 3 }],
  [T([2, 3, 2]), labels([2, 2], 3), { reduction: 'none' }],
  [T([5]), V(2), { reduction: 'sum' }],
];

module.exports = {
  mse_loss: differences,
  l1_loss: differences,
  smooth_l1_loss: [...differences, [T([7]), unit([7]), { beta: 0.37 }]],
  huber_loss: [...differences, [T([7]), unit([7]), 'sum', 0.37]],
  kl_div: [
    [T([2, 3]), unit([2, 3]), { reduction: 'batchmean' }],
    [T([5]), T([5]), { reduction: 'none', logTarget: true }],
  ],
  binary_cross_entropy: {
    torch: 'binary_cross_entropy',
    samples: [
      [unit([2, 3]), unit([2, 3])],
      [unit([2, 3]), unit([2, 3]), unit([3]), { reduction: 'none' }],
    ],
  },
  binary_cross_entropy_with_logits: {
    torch: 'binary_cross_entropy_with_logits',
    samples: [
      [T([7]), unit([7])],
      [T([2, 3]), unit([2, 3]), unit([2, 1]), { posWeight: unit([3]), reduction: 'sum' }],
    ],
  },
  cosine_similarity: [
    [T([2, 3]), T([2, 3])],
    [T([2, 1, 3]), T([2, 1]), -1],
  ],
  nll_loss: classes,
  cross_entropy: [
    ...classes,
    [T([2, 5]), labels([2], 5), { labelSmoothing: 0.3 }],
    [T([3, 4]), V([1, -100, 0]), unit([4], false), { labelSmoothing: 0.2 }],
    [T([2, 3, 2]), unit([2, 3, 2]), unit([3], false), { labelSmoothing: 0.1 }],
  ],
};
