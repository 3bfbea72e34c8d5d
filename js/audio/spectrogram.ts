import { pad } from '../generated/functional';
import { hannWindow, stft } from '../generated/functions';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { checkChoice, checkNumber, signalsOf } from './checks';
import { type MelOptions, melFilters } from './mel';

/** The options of `audio.spectrogram`. */
export interface SpectrogramOptions {
  /** Zeros to add at each end. */
  pad?: number;
  /** By default a periodic Hann window of `winLength`. */
  window?: Tensor | null;
  /** The points in each transform, 400 by default. */
  nFft?: number;
  /** The samples between frames, by default half of `winLength`. */
  hopLength?: number | null;
  /** By default `nFft`. */
  winLength?: number | null;
  /** The exponent of the magnitudes, 2 by default. With null the spectra stay complex. */
  power?: number | null;
  /** Divides the spectra by the window's norm, or with `'frame_length'` by the root of `nFft`. */
  normalized?: boolean | 'window' | 'frame_length';
  /** Whether frame `t` is centred on sample `t * hopLength`, as it is by default. */
  center?: boolean;
  /** How centring pads the ends, by default with `'reflect'`. */
  padMode?: 'constant' | 'reflect' | 'replicate' | 'circular';
  /** With false, the negative frequencies are kept. */
  onesided?: boolean;
}

/** The options of `audio.melSpectrogram`. */
export interface MelSpectrogramOptions
  extends Omit<SpectrogramOptions, 'window' | 'onesided' | 'power'>,
    MelOptions {
  /** 16000 by default. */
  sampleRate?: number;
  /** The lowest frequency, 0 by default. */
  fMin?: number;
  /** The highest frequency, by default half of `sampleRate`. */
  fMax?: number | null;
  /** The number of bands, 128 by default. */
  nMels?: number;
  /** Makes the window from `winLength`. `hannWindow` by default. */
  windowFn?: ((winLength: number) => Tensor) | null;
  /** The exponent of the magnitudes, 2 by default. */
  power?: number;
}

function transform(subject: string, waveform: Tensor, options: Required<SpectrogramOptions>) {
  const { nFft, power, normalized, center, padMode, onesided } = options;
  const signals = signalsOf(subject, waveform);
  const margin = checkInteger(subject, 'pad', options.pad);
  checkInteger(subject, 'nFft', nFft, 1);
  const winLength = checkInteger(subject, 'winLength', options.winLength ?? nFft, 1);
  const hopLength = options.hopLength ?? Math.floor(winLength / 2);
  checkChoice(subject, 'normalized', normalized, [false, true, 'window', 'frame_length']);
  if (power !== null) checkNumber(subject, 'power', power, 0);
  const dtype = waveform.real.dtype === 'float64' ? 'float64' : 'float32';
  let window = checkTensor(subject, 'window', options.window ?? hannWindow(winLength, { dtype }));
  if (normalized === true || normalized === 'window') window = window.div(window.norm());

  const spectra = stft(margin ? pad(signals, [margin, margin]) : signals, nFft, {
    ...{ hopLength, winLength, window, center, padMode, onesided },
    normalized: normalized === 'frame_length',
  });
  const values = power === null ? spectra : power === 1 ? spectra.abs() : spectra.abs().pow(power);
  return values.reshape([...waveform.shape.slice(0, -1), ...values.shape.slice(1)]);
}

/** The spectra of `[..., time]`, as `[..., frequencies, frames]`. */
export function spectrogram(waveform: Tensor, options?: SpectrogramOptions): Tensor;
export function spectrogram(
  waveform: Tensor,
  pad: number,
  window: Tensor | null,
  nFft: number,
  hopLength: number,
  winLength: number,
  power: number | null,
  normalized: SpectrogramOptions['normalized'],
  options?: Pick<SpectrogramOptions, 'center' | 'padMode' | 'onesided'>,
): Tensor;
export function spectrogram(waveform: Tensor, ...rest: unknown[]): Tensor {
  const options = bindArguments<Required<SpectrogramOptions>>('spectrogram', rest, {
    pad: 0,
    window: null,
    nFft: 400,
    hopLength: null,
    winLength: null,
    power: 2,
    normalized: false,
    center: true,
    padMode: 'reflect',
    onesided: true,
  });
  return scope(() => transform('spectrogram', waveform, options));
}

/** The spectrogram of `[..., time]` through mel filters, as `[..., nMels, frames]`. */
export function melSpectrogram(waveform: Tensor, options?: MelSpectrogramOptions): Tensor;
export function melSpectrogram(
  waveform: Tensor,
  sampleRate: number,
  options?: MelSpectrogramOptions,
): Tensor;
export function melSpectrogram(waveform: Tensor, ...rest: unknown[]): Tensor {
  const subject = 'melSpectrogram';
  const options = bindArguments<Required<MelSpectrogramOptions>>(
    subject,
    rest,
    {
      sampleRate: 16000,
      nFft: 400,
      winLength: null,
      hopLength: null,
      fMin: 0,
      fMax: null,
      pad: 0,
      nMels: 128,
      windowFn: null,
      power: 2,
      normalized: false,
      center: true,
      padMode: 'reflect',
      norm: null,
      melScale: 'htk',
    },
    12,
  );
  const { sampleRate, nFft, winLength, windowFn } = options;
  checkNumber(subject, 'power', options.power, 0);
  if (windowFn !== null && typeof windowFn !== 'function') {
    throw invalid(`${subject}: windowFn must be a function, not ${show(windowFn)}`);
  }
  return scope(() => {
    const window = windowFn?.(winLength ?? nFft) ?? null;
    const powers = transform(subject, waveform, { ...options, window, onesided: true });
    const fMax = options.fMax ?? Math.floor(sampleRate / 2);
    const filters = melFilters(subject, { ...options, fMax, nFreqs: powers.size(-2) });
    return filters.to(powers.dtype).t().matmul(powers);
  });
}
