const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { signal, testCases } = require('./cases');

const { audio } = rl;

describe("torchaudio's results", () => testCases(audio));

test("spectrogram takes torchaudio's positional arguments", () => {
  const x = signal([40]);
  const window = rl.hannWindow(8, { dtype: 'float64' });
  expectClose(
    audio.spectrogram(x, 0, window, 8, 4, 8, 2, false),
    audio.spectrogram(x, { nFft: 8 }),
  );
});

test('windowFn makes the window', () => {
  const x = signal([40]).float();
  const powers = audio.spectrogram(x, { nFft: 16, window: rl.hammingWindow(16) });
  const expected = audio.melscaleFbanks(9, 0, 4000, 3, 8000).t().matmul(powers);
  expectClose(
    audio.melSpectrogram(x, 8000, { nFft: 16, nMels: 3, windowFn: rl.hammingWindow }),
    expected,
  );
});

test('a tone keeps its pitch between rates that share no factor, in little memory', () => {
  const tone = (rate, count) =>
    rl
      .arange(count, { dtype: 'float64' })
      .mul((2 * Math.PI * 440) / rate)
      .sin();
  const { peakBytes } = rl.memoryStats();
  const result = audio.resample(tone(44101, 4411), 44101, 16000);
  expect(rl.memoryStats().peakBytes).toBeLessThan(peakBytes + 2 ** 23);
  expectClose(result.index('20:-20'), tone(16000, 1601).index('20:-20'), { atol: 2e-3 });
});

test('gradients reach the waveform, and silence gives zeros', () => {
  const x = signal([24]).requiresGrad_();
  const features = (t) => audio.melSpectrogram(audio.resample(t, 3, 2), { nFft: 8, nMels: 2 });
  expect(rl.autograd.gradcheck(features, x)).toBe(true);
  const silence = rl.zeros(24, { requiresGrad: true });
  features(silence).sum().backward();
  expectClose(silence.grad, Array(24).fill(0));
});

test('equal rates and empty signals pass through', () => {
  expect(audio.resample(rl.tensor([1, 2]), 8000, 8000).tolist()).toEqual([1, 2]);
  expect(audio.resample(rl.zeros(2, 0), 2, 3).shape).toEqual([2, 0]);
  expect(audio.resample(rl.zeros(0, 4), 2, 3).shape).toEqual([0, 6]);
  expect(audio.melSpectrogram(rl.zeros(0), { padMode: 'constant' }).shape).toEqual([128, 1]);
});

test.each([
  [
    () => audio.resample(rl.ones(9), 44100, 5512.5),
    'INVALID_ARGUMENT',
    /newFreq must be an integer/,
  ],
  [() => audio.resample(rl.ones(9).short(), 2, 1), 'DTYPE', /must be floats, not int16/],
  [() => audio.resample(rl.ones(9), 1, 2 ** 40), 'OUT_OF_MEMORY', /bytes/],
  [() => audio.spectrogram(new Float32Array(9)), 'INVALID_ARGUMENT', /waveform must be a tensor/],
  [() => audio.spectrogram(rl.ones(9), { center: false }), 'SHAPE', /9 samples is too short/],
  [() => audio.spectrogram(rl.ones(9)), 'SHAPE', /9 samples is too short/],
  [
    () => audio.melSpectrogram(rl.ones(900), { fMin: 9000 }),
    'INVALID_ARGUMENT',
    /fMax .* above 9000/,
  ],
  [
    () => audio.melscaleFbanks(9, 0, 10, 2, 20, { melScale: 'bark' }),
    'INVALID_ARGUMENT',
    /melScale/,
  ],
])('refuses %s', (call, code, message) => {
  expectNoLeak(() => expectError(call, code, message));
});
