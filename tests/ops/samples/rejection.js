const { T } = require('../specs');

const testedIn = 'tests/distributions/sampling.test.js';

module.exports = {
  poisson: { random: true, samples: [[T([3, 5], { low: 0, high: 30, grad: false })]] },
  log_gamma_sample: { testedIn },
  log_gamma_slope: { testedIn },
};
