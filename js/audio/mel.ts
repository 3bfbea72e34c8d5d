import { linspace, minimum } from '../generated/functions';
import { invalid } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { checkChoice, checkNumber } from './checks';

/** How mel filters are spaced and scaled. */
export interface MelOptions {
  /** With `'slaney'`, each triangle has an area of 1. By default each has a height of 1. */
  norm?: 'slaney' | null;
  /** `'htk'`, the default, is logarithmic throughout. `'slaney'` is linear below 1 kHz. */
  melScale?: 'htk' | 'slaney';
}

interface MelBands {
  nFreqs: number;
  fMin: number;
  fMax: number;
  nMels: number;
  sampleRate: number;
}

// Only equal steps matter, so the scales have units of their own. Slaney's is 1 at 1 kHz.
const SLANEY_GROWTH = (15 * Math.log(6.4)) / 27;

const SCALES = {
  htk: {
    toMel: (hertz: number) => Math.log1p(hertz / 700),
    toHertz: (mel: Tensor) => mel.expm1().mul(700),
  },
  slaney: {
    toMel: (hertz: number) =>
      hertz < 1000 ? hertz / 1000 : 1 + Math.log(hertz / 1000) / SLANEY_GROWTH,
    toHertz: (mel: Tensor) => mel.where(mel.lt(1), mel.sub(1).mul(SLANEY_GROWTH).exp()).mul(1000),
  },
};

/** @internal In float64. Call it in a scope. */
export function melFilters(subject: string, options: MelBands & Required<MelOptions>): Tensor {
  const { nFreqs, fMin, fMax, nMels, sampleRate, norm, melScale } = options;
  checkInteger(subject, 'nFreqs', nFreqs, 1);
  checkInteger(subject, 'nMels', nMels, 1);
  checkNumber(subject, 'sampleRate', sampleRate, 0);
  checkNumber(subject, 'fMax', fMax, checkNumber(subject, 'fMin', fMin));
  if (fMin < 0) throw invalid(`${subject}: fMin must be at least 0, not ${fMin}`);
  checkChoice(subject, 'norm', norm, [null, 'slaney']);
  checkChoice(subject, 'melScale', melScale, Object.keys(SCALES));
  const { toMel, toHertz } = SCALES[melScale];

  const edges = toHertz(linspace(toMel(fMin), toMel(fMax), nMels + 2, { dtype: 'float64' }));
  const [low, peak, high] = [0, 1, 2].map((start) => edges.narrow(0, start, nMels));
  const hertz = linspace(0, Math.floor(sampleRate / 2), nFreqs, { dtype: 'float64' }).unsqueeze(1);
  const rising = hertz.sub(low).div_(peak.sub(low));
  const falling = high.sub(hertz).div_(high.sub(peak));
  const triangles = minimum(rising, falling).relu_();
  return norm ? triangles.div_(high.sub(low).div(2)) : triangles;
}

/** Triangular filters as `[nFreqs, nMels]`, spaced evenly in mel from `fMin` to `fMax` hertz. */
export function melscaleFbanks(
  nFreqs: number,
  fMin: number,
  fMax: number,
  nMels: number,
  sampleRate: number,
  norm?: MelOptions['norm'] | MelOptions,
  melScale?: MelOptions['melScale'],
): Tensor;
export function melscaleFbanks(options: MelBands & MelOptions): Tensor;
export function melscaleFbanks(...args: unknown[]): Tensor {
  const options = bindArguments<MelBands & Required<MelOptions>>('melscaleFbanks', args, {
    nFreqs: REQUIRED,
    fMin: REQUIRED,
    fMax: REQUIRED,
    nMels: REQUIRED,
    sampleRate: REQUIRED,
    norm: null,
    melScale: 'htk',
  });
  return scope(() => melFilters('melscaleFbanks', options).float());
}
