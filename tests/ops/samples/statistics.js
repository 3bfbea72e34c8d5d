const { B, I, T, V } = require('../specs');

const F = (values) => V(values, 'float');
const holes = F([
  [1, Number.NaN, 3, -2],
  [Number.NaN, Number.NaN, Number.NaN, Number.NaN],
  [5, 4, 0, 7],
]);
const running = [
  [T([2, 5]), 1],
  [T([3, 2]), 0],
  [F([1, 1, 3, Number.NaN, 0]), 0],
  [I([6]), 0],
  [T([]), 0],
];
const spreads = [[T([2, 3])], [T([2, 3]), 1, { keepdim: true, correction: 0 }]];
const quantiles = [
  [T([6]), 0.3],
  [T([2, 5]), T([2], { low: 0.3, high: 0.45 }), 1, true],
  [T([2, 3]), 0.5, null, true],
  [holes, 0.4, 1],
  ...['lower', 'higher', 'midpoint', 'nearest'].map((interpolation) => [
    T([5, 2]),
    0.4,
    0,
    { interpolation },
  ]),
];
const integrals = [
  [T([2, 4])],
  [T([3, 2]), T([3]), { dim: 0 }],
  [T([2, 3]), T([2, 3])],
  [T([4]), { dx: 0.3 }],
];
const POWERS = [0, 0.5, 1, 2, 3, Infinity];

module.exports = {
  cummax: running,
  cummin: running,
  logcumsumexp: [
    [T([2, 4]), 1],
    [T([3, 2]), 0],
    [F([-Infinity, -Infinity, 500, 1000]), 0],
  ],
  nansum: [[T([2, 3]), 1], [holes], [holes, 1, true], [I([3])]],
  nanmean: [[T([2, 3])], [holes, 1]],
  aminmax: [[T([2, 3])], [T([2, 3]), { dim: 1, keepdim: true }]],
  var_mean: spreads,
  std_mean: spreads,
  var_mean_all: [[T([4]), false]],
  std_mean_all: [[T([4]), false]],
  cov: [
    [T([2, 4])],
    [T([4]), { correction: 0 }],
    [T([2, 3]), { fweights: V([1, 3, 2]), aweights: T([3], { low: 0.5 }) }],
  ],
  corrcoef: [[T([2, 5])]],
  kthvalue: [
    [T([2, 4]), 2],
    [T([3, 2]), 3, 0, true],
  ],
  mode: [
    [T([2, 3])],
    [
      V([
        [3, 1],
        [1, 2],
        [3, 2],
        [1, 0],
      ]),
      0,
      true,
    ],
    [T([])],
  ],
  nanmedian: [[T([2, 3])], [holes]],
  nanmedian_dim: [
    [T([2, 4]), 1],
    [holes, 0, true],
  ],
  quantile: quantiles,
  nanquantile: quantiles,
  histc: [
    [T([20], { grad: false }), 4],
    [F([0, 1, 2, 2, 3, Number.NaN]), 2, 0, 2],
    [F([1, 1]), 3],
  ],
  histogram: [
    [T([20], { grad: false }), 4],
    [F([0, 1, 2, 2, 3]), 4, { range: [0, 2], weight: F([1, 2, 3, 4, 5]), density: true }],
    [F([1, 1]), 3],
  ],
  histogram_by_edges: [[T([4, 5], { grad: false }), F([-1.5, -1, 1, 1.25, 3]), { density: true }]],
  diff: [[T([2, 4])], [T([3, 2]), 2, 0, T([1, 2]), T([2, 2])], [B([5])], [T([2]), 3]],
  trapezoid: integrals,
  cumulative_trapezoid: integrals,
  cdist: [
    ...POWERS.map((p) => [T([2, 2, 3]), T([3, 3]), p]),
    [T([3, 2]), T([2, 2]), 2, 'use_mm_for_euclid_dist'],
  ],
  pdist: POWERS.slice(1).map((p) => [T([3, 2]), p]),
  dist: [
    [T([2, 3]), T([3])],
    [T([3]), T([3]), 3],
  ],
  pairwise_distance: [
    [T([2, 3]), T([3])],
    [T([2, 3]), T([2, 3]), 1, 0.1, true],
  ],
  renorm: [
    [T([3, 2]), 2, 0, 1.5],
    [T([2, 2, 2]), 1, -1, 3],
  ],
};
