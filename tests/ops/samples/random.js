const { T } = require('../specs');

const like = () => T([3, 5], { grad: false });
const weights = (shape) => T(shape, { low: 0.1, high: 0.9, grad: false });
const random = (...samples) => ({ samples, random: true });

module.exports = {
  arange: [
    [1, 10, 3],
    [0, 1, 0.25],
  ],
  arange_to: [[5]],
  linspace: [[0, 1, 5]],
  eye: [[3], [2, 4, { dtype: 'int32' }]],
  rand: random([[3, 5]], [[300], { dtype: 'float64' }]),
  randn: random([[3, 5]], [[3], { dtype: 'float64' }]),
  rand_like: random([like()]),
  randn_like: random([like()]),
  uniform: random([like(), -1, 3]),
  exponential: random([like(), 2]),
  normal_fill: random([like(), 1, 2]),
  normal: random([like(), weights([5])], [0, 1, [4]]),
  randint: random([-3, 9, [7]], [0, 256, [7], { dtype: 'uint8' }]),
  randint_below: random([9, [2, 3]]),
  randint_like: random([like(), 9], [like(), 2, 9]),
  randperm: random([11], [4, { dtype: 'int16' }]),
  bernoulli: random([weights([3, 5])]),
  bernoulli_fill: random([like(), 0.3], [like(), weights([5])]),
  multinomial: random([weights([2, 5]), 3], [weights([5]), 9, true]),
  dropout: random([T([4, 5]), 0.3], [T([4]), 0.3, false]),
  dropout1d: random([T([2, 4, 3])]),
  dropout2d: random([T([2, 4, 2, 3])]),
};
