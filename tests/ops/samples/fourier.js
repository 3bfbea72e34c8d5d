const { T, Z } = require('../specs');

// 67 is the first length that becomes a convolution.
const along = (X) => [
  [X([2, 6])],
  [X([5, 2]), { dim: 0, norm: 'ortho' }],
  [X([4, 2]), 8, 0, 'forward'],
  [X([9]), 3],
  [X([2]), 1],
  [X([3]), 67],
];
const overTwo = (X) => [[X([2, 3, 4])], [X([3, 4]), [2, 5], [1, 0], 'ortho']];
const overMany = (X) => [
  [X([2, 3, 2])],
  [X([2, 3, 2]), { s: [-1, 3], norm: 'forward' }],
  [X([3, 2]), { dim: [0] }],
];
const withReal = (samples) => [...samples(Z), samples(T)[0]];
const shifts = [[T([3, 4])], [Z([5, 2]), 0]];
const frequencies = [[5], [4, 0.1], [1]];
const windows = [[6], [5, false], [1], [0]];
const window = (length) => T([length], { low: 0.5 });

module.exports = {
  fft: withReal(along),
  ifft: withReal(along),
  rfft: along(T),
  irfft: withReal(along),
  hfft: withReal(along),
  ihfft: along(T),
  fft2: withReal(overTwo),
  ifft2: overTwo(Z),
  rfft2: overTwo(T),
  irfft2: overTwo(Z),
  fftn: withReal(overMany),
  ifftn: overMany(Z),
  rfftn: overMany(T),
  irfftn: overMany(Z),
  fftshift: shifts,
  ifftshift: shifts,
  fftfreq: frequencies,
  rfftfreq: frequencies,
  hann_window: windows,
  hamming_window: [...windows, [4, true, 0.6, 0.3]],
  blackman_window: windows,
  kaiser_window: [...windows, [7, false, 3]],
  stft: [
    [T([9]), 4, { returnComplex: true }],
    [T([2, 7]), 6, 3, 3, window(3), { padMode: 'constant', normalized: true, returnComplex: true }],
    [T([7]), 5, 2, { center: false, onesided: false, returnComplex: false }],
    [Z([6]), 4, 2, { window: window(4) }],
  ],
  istft: [
    [Z([3, 4]), 4],
    [Z([2, 4, 2]), 6, 2, 5, window(5), { normalized: true, length: 4 }],
    [Z([3, 2]), 4, 2, { length: 9 }],
    [Z([4, 3]), 4, 2, { center: false, window: window(4), returnComplex: true }],
    [Z([3, 3]), 5, 2, { length: 3 }],
  ],
};
