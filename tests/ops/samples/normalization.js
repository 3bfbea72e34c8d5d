const { T } = require('../specs');

const means = (channels) => T([channels], { grad: false });
const variances = (channels) => T([channels], { low: 0.5, high: 2, grad: false });

const spreads = [
  [T([9])],
  [T([4, 5]), 0],
  [T([2, 3, 2]), [0, 2], { correction: 0, keepdim: true }],
];

module.exports = {
  batch_norm: [
    [T([2, 2, 5]), null, null, T([2]), T([2]), true],
    [T([5, 4]), null, null, { training: true }],
    [T([2, 3, 2, 2]), means(3), variances(3), T([3]), T([3])],
  ],
  instance_norm: [
    [T([2, 2, 5]), { weight: T([2]), bias: T([2]) }],
    [T([2, 2, 3]), means(2), variances(2), { useInputStats: false }],
  ],
  track_instances: { testedIn: 'tests/numerics/norms.test.js' },
  layer_norm: {
    torch: 'lambda x, shape, *a, **k: F.layer_norm(x, np.atleast_1d(shape).tolist(), *a, **k)',
    samples: [
      [T([3, 9]), [9], T([9]), T([9])],
      [T([2, 2, 3]), [2, 3]],
      [T([2, 5]), 5, { bias: T([5]) }],
    ],
  },
  rms_norm: [
    [T([3, 6]), [6], T([6])],
    [T([2, 3]), [3], { eps: 0.1 }],
  ],
  group_norm: [
    [T([2, 4, 5]), 2, T([4]), T([4])],
    [T([2, 6]), 2],
  ],
  var: spreads,
  std: spreads,
  var_all: [[T([2, 3]), false]],
  std_all: [[T([2, 3]), true]],
};
