const { T, V } = require('../specs');

const targets = V(
  [
    [1, 2],
    [2, 2],
  ],
  'int32',
);

module.exports = {
  rnnt_loss: {
    onlyFirstOrder: true,
    torch: 'rnnt_loss',
    samples: [
      [T([2, 3, 3, 5]), targets, V([3, 2]), V([2, 1])],
      [
        T([2, 3, 4, 3]),
        targets,
        V([1, 3]),
        V([2, 0]),
        { blank: 0, reduction: 'none', fusedLogSoftmax: false },
      ],
    ],
  },
  ctc_loss: {
    onlyFirstOrder: true,
    torch: 'ctc_loss',
    samples: [
      [T([5, 2, 3]), targets, V([5, 4]), V([2, 2])],
      [T([4, 2, 3]), V([1, 1, 2]), V([2, 4]), V([2, 1]), { reduction: 'none', zeroInfinity: true }],
      [T([4, 3]), V([1, 2]), V(4), V(2), { reduction: 'sum' }],
    ],
  },
};
