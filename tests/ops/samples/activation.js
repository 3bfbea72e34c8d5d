const { T } = require('../specs');

module.exports = {
  prelu: [
    [T([2, 3, 2]), T([3])],
    [T([4]), T([1])],
  ],
  celu: [[T([6])], [T([6]), 0.5], [T([6]), -2]],
  threshold: [[T([6]), 0.3, -4]],
  hardshrink: [[T([8])], [T([8]), 1.2]],
  softshrink: [[T([8])], [T([8]), 1.2]],
  tanhshrink: [[T([4])]],
  softsign: [[T([4])]],
  softmin: [[T([2, 3]), 1]],
  gumbel_softmax: { random: true, samples: [[T([2, 3]), 0.7]] },
};
