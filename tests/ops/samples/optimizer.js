// These ops are internal, so only the native replay uses the samples.
const { T } = require('../specs');

const testedIn = 'tests/optim/optimizers.test.js';
const tensors = (count) =>
  Array.from({ length: count }, () => T([2, 3], { low: 0.1, high: 1, grad: false }));

module.exports = {
  sgd_step: {
    testedIn,
    samples: [
      [...tensors(3), 0.1, 0.9, 0, 0.01, true, false],
      [...tensors(2), null, 0.1, 0, 0, 0, false, true],
    ],
  },
  adam_step: {
    testedIn,
    samples: [
      [...tensors(5), 2, 0.1, 0.9, 0.999, 1e-8, 0.01, true, false],
      [...tensors(4), null, 1, 0.1, 0.9, 0.999, 1e-8, 0, false, true],
    ],
  },
  rmsprop_step: {
    testedIn,
    samples: [
      [...tensors(5), 0.1, 0.99, 1e-8, 0.01, 0.9, false],
      [...tensors(3), null, null, 0.1, 0.99, 1e-8, 0, 0, true],
    ],
  },
};
