const { T } = require('../specs');

const means = (channels) => T([channels], { grad: false });
const variances = (channels) => T([channels], { low: 0.5, high: 2, grad: false });

module.exports = {
  batch_norm: [
    [T([2, 2, 5]), null, null, T([2]), T([2]), true],
    [T([5, 4]), null, null, { training: true }],
    [T([2, 3, 2, 2]), means(3), variances(3), T([3]), T([3])],
  ],
};
