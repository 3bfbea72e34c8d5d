const fusedLayers = { testedIn: 'tests/nn/recurrent-fused.test.js' };

module.exports = { recur: fusedLayers, recur_backward: fusedLayers };
