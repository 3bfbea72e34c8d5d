const { I, T, V } = require('../specs');

const positive = (shape) => T(shape, { low: 0.1, high: 4 });
const unit = (shape) => T(shape, { low: 0.02, high: 0.98 });
const exactly = (...values) => [V(values, 'float')];
const integers = [
  [I([2, 3], { low: -40, high: 40 }), I([3], { high: 13 })],
  [I([4], { high: 15, dtype: 'uint8' }), I([4], { high: 10, dtype: 'uint8' })],
];
const bessel = [[T([6], { low: -5, high: 5 })], exactly(0, 19.5, -20.5, 60)];

module.exports = {
  lgamma: [[positive([2, 3])], [T([3], { low: -2.8, high: -2.2 })], exactly(0, -1, 1e-20, 1e20)],
  gammaln: [[positive([3])]],
  digamma: [
    [positive([2, 3])],
    [T([3], { low: -2.8, high: -2.2 })],
    exactly(0, -1, 1e-9, 1e9, -1000.25),
  ],
  polygamma: [
    [0, positive([3])],
    [1, positive([3])],
    [2, T([3], { low: -1.7, high: -1.3 })],
    [5, ...exactly(0.5, 30, -7.25)],
  ],
  erfc: [[T([2, 3])], exactly(9, -Infinity)],
  erfinv: [[T([7], { low: -0.95, high: 0.95 })], exactly(0, 1, -1, 2, 0.0625, 1 - 2 ** -23)],
  erfcx: [[T([5])], exactly(19, 21, 1e6, Infinity, -Infinity)],
  ndtr: [[T([5])]],
  ndtri: [[unit([6])], exactly(0, 1, 0.5, 1e-30, -1, 2)],
  log_ndtr: [[T([6], { low: -6, high: 4 })], exactly(-100, 10)],
  i0: bessel,
  i0e: bessel,
  i1: bessel,
  i1e: bessel,
  xlogy: [
    [T([2, 3]), positive([3])],
    [T([3]), 2.5],
    [...exactly(0, 0, 1), ...exactly(0, Number.NaN, 0)],
  ],
  xlog1py: [
    [T([2, 3]), positive([3])],
    [...exactly(0, 1), ...exactly(-1, -1)],
  ],
  entr: [[positive([4])], exactly(0, -1)],
  logit: [[unit([4])], [T([8], { low: -0.3, high: 1.3 }), 0.2], exactly(0, 1, 2)],
  logaddexp2: [
    [T([2, 3]), T([3])],
    [...exactly(-Infinity, 2000), ...exactly(-Infinity, 2000)],
  ],
  asinh: [[T([2, 3])]],
  acosh: [[T([2, 3], { low: 1.2, high: 5 })], exactly(1, 0, -1e10)],
  hypot: [[T([2, 3]), T([3])]],
  sinc: [[T([5])], [T([3], { low: -0.005, high: 0.005 })], exactly(0)],
  deg2rad: [[T([3])]],
  rad2deg: [[T([3])]],
  copysign: [
    [T([2, 3]), T([3])],
    [T([3]), -1],
  ],
  signbit: [[T([4])], exactly(0, -Infinity), [I([4], { low: -2, high: 2 })]],
  isposinf: [exactly(1, Infinity, -Infinity, Number.NaN)],
  isneginf: [exactly(1, Infinity, -Infinity, Number.NaN)],
  heaviside: [[...exactly(-2, 0, 3), ...exactly(0.5)]],
  fmax: [
    [T([2, 3]), T([3])],
    [...exactly(Number.NaN, 1, Number.NaN), ...exactly(2, Number.NaN, Number.NaN)],
  ],
  fmin: [
    [T([2, 3]), T([3])],
    [...exactly(Number.NaN, 1), ...exactly(2, Number.NaN)],
  ],
  bitwise_left_shift: [...integers, [V([1, 1]), V([64, -1])]],
  bitwise_right_shift: [...integers, [V([-8, 8]), V([64, -1])]],
  gcd: integers,
  lcm: integers,
};
