const { I, T, V } = require('../specs');

const places = V([0, 2, 0, 2, 2]);
const everyWay = (reductions, args) =>
  reductions.flatMap((reduce) =>
    [true, false].map((includeSelf) => [...args, reduce, { includeSelf }]),
  );
const REDUCTIONS = ['prod', 'mean', 'amax', 'amin'];

module.exports = {
  scatter_reduce: [
    ...everyWay(['sum', ...REDUCTIONS], [T([2, 3]), 1, I([2, 4], { high: 3 }), T([2, 4])]),
    ...REDUCTIONS.map((reduce) => [
      I([3], { low: -9 }),
      0,
      places,
      I([6], { low: -9 }),
      reduce,
      { includeSelf: false },
    ]),
    [T([3]), 0, places, V([0, 0, 2, 0, 3], 'float'), 'prod'],
    [V([1, 1, 1], 'float'), 0, places, V([Number.NaN, 0, 2, 5, 3], 'float'), 'amax'],
  ],
  index_reduce: everyWay(['mean'], [T([3, 2]), 0, places, T([5, 2])]),
  scatter_with_reduce: {
    torch: 'scatter_with_reduce',
    samples: ['add', 'multiply'].map((reduce) => [T([3]), 0, places, T([5]), { reduce }]),
  },
  scatter_value_with_reduce: {
    torch: 'scatter_with_reduce',
    samples: [[T([3]), 0, places, { value: 1.5, reduce: 'multiply' }]],
  },
};
