const { I, T } = require('../specs');

// The samples are for the sweeps of failed allocations and hostile calls.
const testedIn = 'tests/quantization/quantize.test.js';
const bytes = (shape) => I(shape, { high: 60, dtype: 'uint8' });
const WEIGHTS = [
  [bytes([2, 160]), [8, 11, 9, 11]],
  [bytes([2, 288]), [4, 5, 9, 11]],
];

module.exports = {
  unloaded: { testedIn: 'tests/nn/skip-init.test.js' },
  quantize: {
    testedIn,
    samples: [
      [T([9, 11]), 8, 11],
      [T([9, 11]), 4, 5],
    ],
  },
  quantized_embedding: {
    testedIn,
    samples: WEIGHTS.map((weight) => [I([2, 3], { high: 9 }), ...weight]),
  },
  quantized_linear: { testedIn, samples: WEIGHTS.map((weight) => [T([5, 11]), ...weight, T([9])]) },
  quantized_linear_backward: { testedIn, samples: WEIGHTS.map((weight) => [T([5, 9]), ...weight]) },
};
