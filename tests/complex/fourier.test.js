// Every path of the transform, against the definition.
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { fft } = rl;
const PRECISIONS = [
  ['float64', 'complex128', 3e-15],
  ['float32', 'complex64', 1e-6],
];

/** The chosen frequencies of each row, as sums. */
function bySums(x, frequencies) {
  const n = x.size(-1);
  const turns = rl.arange(n, { dtype: 'int64' }).outer(frequencies).remainder(n).double().div(n);
  const angles = turns.mul(-2 * Math.PI);
  return x.to('complex128').matmul(rl.complex(angles.cos(), angles.sin()));
}

function expectNear(actual, expected, tolerance) {
  expect(actual.shape).toEqual(expected.shape);
  expect(actual.sub(expected).norm().div(expected.norm()).item()).toBeLessThan(tolerance);
}

function checkLength(n, rows) {
  rl.manualSeed(n);
  const spread = rl.randint(n, [8]);
  const chosen =
    n < 200 ? rl.arange(n, { dtype: 'int64' }) : rl.cat([rl.tensor([0, 1, n - 1]).long(), spread]);
  for (const [real, complex, tolerance] of PRECISIONS) {
    const z = rl.randn([rows, n], { dtype: complex });
    const spectrum = fft.fft(z);
    expectNear(spectrum.indexSelect(1, chosen), bySums(z, chosen), tolerance * Math.log2(n + 1));
    expectNear(fft.ifft(spectrum), z, tolerance);
    const x = rl.randn([rows, n], { dtype: real });
    const half = fft.rfft(x);
    expectNear(half, fft.fft(x).narrow(1, 0, (n >> 1) + 1), tolerance);
    expectNear(fft.irfft(half, n), x, tolerance);
    expectNear(fft.rfft(x.t().contiguous(), { dim: 0 }).t(), half, tolerance);
    expectNear(fft.irfft(half.t().contiguous(), n, 0).t(), x, tolerance);
  }
}

test('every length up to 140, in batches that fill the lanes or not', () => {
  for (let n = 1; n <= 140; n++) expectNoLeak(() => checkLength(n, 3 + (n % 5)));
});

test.each([1000, 1009, 2048, 59 * 61, 2 * 8209, 2 ** 15, 3 ** 9, 61 * 61 * 8, 65537])(
  'length %i',
  (n) => {
    expectNoLeak(() => checkLength(n, 2));
  },
);

test('the work on a long prime line is that of a few smooth ones', async () => {
  await rl.reset(); // The peak is that of the runtime's whole life.
  const x = rl.ones(100003, { dtype: 'complex64' });
  const before = rl.memoryStats().peakBytes;
  const spectrum = fft.fft(x, { norm: 'forward' });
  expect(rl.memoryStats().peakBytes - before).toBeLessThan(30 * 8 * x.numel());
  expectClose(spectrum.narrow(0, 0, 2), [1, 0, 0, 0]);
  expect(spectrum.index('1:').abs().max().item()).toBeLessThan(1e-6);
});

test("a line's result does not depend on its neighbours", () => {
  for (const n of [64, 67, 15]) {
    const x = rl.randn(5, n);
    x.index(1, 3).fill_(Number.NaN);
    x.index(3).mul_(1e30);
    expect(
      fft
        .rfft(x)
        .index(2)
        .equal(fft.rfft(x.index(2))),
    ).toBe(true);
  }
});

test('small whole numbers give exact spectra', () => {
  expectClose(fft.rfft(rl.tensor([1n, 2n, 3n, 4n])), [10, 0, -2, 2, -2, 0], { rtol: 0, atol: 0 });
});

test('an empty batch gives an empty result', () => {
  expect(fft.rfft(rl.zeros(0, 8)).shape).toEqual([0, 5]);
  expectClose(fft.fft(rl.zeros(0), 2), [0, 0, 0, 0]);
});

test('gradients go on past the second order', () => {
  const x = rl.randn(6, { dtype: 'float64', requiresGrad: true });
  const loss = (t) => fft.irfft(fft.rfft(t).square()).sin().sum();
  const slope = (t) => rl.autograd.grad(loss(t), [t], { createGraph: true })[0];
  expect(rl.autograd.gradgradcheck(slope, x)).toBe(true);
});

test('istft undoes stft', () => {
  const x = rl.randn(2, 1000);
  const window = rl.hannWindow(100);
  const spectra = rl.stft(x, 128, 25, 100, window);
  expect(spectra.shape).toEqual([2, 65, 41]);
  expectClose(rl.istft(spectra, 128, 25, 100, window), x, { atol: 1e-5 });
});

test.each(['int64', 'uint8', 'bool'])('istft undoes stft under a window of %s', (dtype) => {
  const x = rl.randn(40);
  const window = rl.tensor([1, 20, 20, 1], { dtype });
  expectClose(rl.istft(rl.stft(x, 4, 2, 4, window), 4, 2, 4, window), x, { atol: 1e-5 });
});

const spectra = () => rl.ones(5, 3, { dtype: 'complex64' });

test.each([
  [() => fft.rfft(spectra()), 'DTYPE', /must be real/],
  [() => fft.fft(rl.ones([])), 'SHAPE', /0-d/],
  [() => fft.fft(rl.ones(0)), 'INVALID_ARGUMENT', /at least one point/],
  [() => fft.fft(rl.ones(3), -1), 'INVALID_ARGUMENT', /n must be positive/],
  [() => fft.fft(rl.ones(3), 2 ** 40), 'OUT_OF_MEMORY', /4 GiB/],
  [() => fft.fft2(rl.ones(3, 3), [2]), 'SHAPE', /one size for each/],
  [() => rl.stft(rl.ones(99), 8, { window: rl.ones(6) }), 'SHAPE', /winLength is 8/],
  [() => rl.istft(spectra(), 16), 'SHAPE', /needs 9 frequencies/],
  [() => rl.istft(spectra(), 8, 8, { window: rl.hannWindow(8) }), 'INVALID_ARGUMENT', /no window/],
])('refuses %s', (call, code, message) => {
  expectNoLeak(() => expectError(call, code, message));
});
