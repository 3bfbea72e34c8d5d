// Band-limited interpolation. With the rates in lowest terms, every `from` samples in give `to` samples
// out, and each of those phases has a filter of its own: a windowed sinc, centred where it falls.
import { conv1d, pad } from '../generated/functional';
import { arange, cat } from '../generated/functions';
import { RushlightError } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { checkChoice, checkNumber, signalsOf } from './checks';

/** The options of `audio.resample`. */
export interface ResampleOptions {
  /** The filter's zero crossings on each side, 6 by default. More are sharper and slower. */
  lowpassFilterWidth?: number;
  /** The cutoff as a share of the lower Nyquist frequency, 0.99 by default. */
  rolloff?: number;
  /** The filter's window, Hann's by default. */
  resamplingMethod?: 'sinc_interp_hann' | 'sinc_interp_kaiser';
  /** The shape of the Kaiser window. */
  beta?: number | null;
}

type Rates = { origFreq: number; newFreq: number };

const KAISER_BETA = 14.769656459379492;

// Neighbouring phases read nearly the same samples. All of them together would need `from * to` taps,
// which is gigabytes for rates such as 44101 and 16000.
const PHASES_AT_ONCE = 64;

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** The weights of samples at these `distances`. `cutoff` is in zero crossings per sample. */
function filterAt(distances: Tensor, cutoff: number, options: Required<ResampleOptions>): Tensor {
  const { lowpassFilterWidth: width, resamplingMethod } = options;
  const crossings = distances.mul(cutoff).clamp(-width, width);
  const place = crossings.div(width);
  const weights = crossings.sinc().mul(cutoff);
  if (resamplingMethod === 'sinc_interp_hann')
    return weights.mul(
      place
        .mul(Math.PI / 2)
        .cos()
        .square(),
    );
  const beta = place.newFull([], options.beta ?? KAISER_BETA);
  return weights.mul(place.square().neg().add(1).sqrt().mul(beta).i0()).div(beta.i0());
}

function interpolate(
  signals: Tensor,
  from: number,
  to: number,
  options: Required<ResampleOptions>,
) {
  const cutoff = (Math.min(from, to) * options.rolloff) / from;
  const reach = Math.ceil(options.lowpassFilterWidth / cutoff);
  const time = signals.size(1);
  const length = Math.ceil((time * to) / from);
  const periods = Math.ceil(length / to);
  const phases = Math.min(to, length);
  // Asking for the result first refuses a huge one at once.
  signals.newEmpty([signals.size(0), length]).dispose();
  const end = (periods - 1) * from + Math.ceil(((phases - 1) * from) / to) + reach + 1;
  const padded = pad(signals, [reach, end - time]).unsqueeze(1);

  const blocks = [];
  for (let phase = 0; phase < phases; phase += PHASES_AT_ONCE) {
    const stop = Math.min(phase + PHASES_AT_ONCE, phases);
    const first = Math.floor((phase * from) / to) - reach;
    const taps = Math.ceil(((stop - 1) * from) / to) + reach + 1 - first;
    const block = scope(() => {
      const centres = arange(phase, stop, { dtype: 'float64' }).mul(from).div(to).view(-1, 1, 1);
      const distances = arange(first, first + taps, { dtype: 'float64' }).sub(centres);
      const read = padded.narrow(2, first + reach, (periods - 1) * from + taps);
      return conv1d(read, filterAt(distances, cutoff, options).to(signals.dtype), { stride: from })
        .mT;
    });
    blocks.push(block);
  }
  return cat(blocks, 2).flatten(1).narrow(1, 0, length).contiguous();
}

/** `[..., time]` at another sample rate. The rates are whole numbers. */
export function resample(
  waveform: Tensor,
  origFreq: number,
  newFreq: number,
  options?: ResampleOptions,
): Tensor;
export function resample(waveform: Tensor, options: Rates & ResampleOptions): Tensor;
export function resample(waveform: Tensor, ...rest: unknown[]): Tensor {
  const subject = 'resample';
  const options = bindArguments<Rates & Required<ResampleOptions>>(subject, rest, {
    origFreq: REQUIRED,
    newFreq: REQUIRED,
    lowpassFilterWidth: 6,
    rolloff: 0.99,
    resamplingMethod: 'sinc_interp_hann',
    beta: null,
  });
  const from = checkInteger(subject, 'origFreq', options.origFreq, 1);
  const to = checkInteger(subject, 'newFreq', options.newFreq, 1);
  checkInteger(subject, 'lowpassFilterWidth', options.lowpassFilterWidth, 1);
  checkNumber(subject, 'rolloff', options.rolloff, 0);
  checkChoice(subject, 'resamplingMethod', options.resamplingMethod, [
    'sinc_interp_hann',
    'sinc_interp_kaiser',
  ]);
  if (options.beta !== null) checkNumber(subject, 'beta', options.beta);
  return scope(() => {
    const signals = signalsOf(subject, waveform);
    if (signals.isComplex())
      throw new RushlightError('DTYPE', `${subject}: waveform must be real, not ${signals.dtype}`);
    const shape = [...waveform.shape.slice(0, -1), Math.ceil((signals.size(1) * to) / from)];
    if (from === to || signals.numel() === 0) return waveform.clone().reshape(shape);
    const common = gcd(from, to);
    return interpolate(signals, from / common, to / common, options).view(shape);
  });
}
