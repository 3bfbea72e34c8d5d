// These ops are internal, so only the native replay uses the samples.
const { I, T } = require('../specs');

const testedIn = 'tests/onnx/quantized.test.js';
const unsigned = (shape) => I(shape, { high: 256, dtype: 'uint8' });
const signed = (shape) => I(shape, { low: -128, high: 128, dtype: 'int8' });

module.exports = {
  integer_matmul: {
    testedIn,
    samples: [
      [unsigned([5, 19]), signed([19, 70]), unsigned([5]), signed([70])],
      [signed([2, 3, 4]), unsigned([4, 7]), signed([]), null, T([7]), T([7])],
    ],
  },
  quantize_dynamic: { testedIn, samples: [[T([3, 7])]] },
};
