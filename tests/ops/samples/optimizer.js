const testedIn = 'tests/optim/optimizers.test.js';

module.exports = {
  sgd_step: { testedIn },
  adam_step: { testedIn },
  rmsprop_step: { testedIn },
};
