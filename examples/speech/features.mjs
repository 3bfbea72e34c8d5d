// Log-mel features. The Fourier transform of every frame is one matrix product.
import * as rl from 'rushlight';
import { SAMPLE_RATE } from './audio.mjs';

export const MEL_BANDS = 32;

const WINDOW = 256;
const HOP = 80;
const BINS = WINDOW / 2 + 1;

/** [WINDOW, 2 * BINS]: cosines and then sines, under a Hann window. */
function fourierBasis() {
  const turn = rl.arange(WINDOW, { dtype: 'float64' }).mul((2 * Math.PI) / WINDOW);
  const hann = rl.sub(0.5, turn.cos().mul(0.5)).unsqueeze(1);
  const angles = turn.outer(rl.arange(BINS, { dtype: 'float64' }));
  return rl.cat([angles.cos(), angles.sin()], 1).mul(hann).float();
}

/** [2 * BINS, MEL_BANDS]: triangles spaced evenly in mel, once for the cosines and once for the sines. */
function melFilters() {
  const highest = Math.log1p(SAMPLE_RATE / 2 / 700);
  const edges = rl
    .linspace(0, highest, MEL_BANDS + 2)
    .expm1()
    .mul(700);
  const [low, middle, high] = [0, 1, 2].map((start) => edges.narrow(0, start, MEL_BANDS));
  const hertz = rl.linspace(0, SAMPLE_RATE / 2, BINS).unsqueeze(1);
  const rising = hertz.sub(low).div(middle.sub(low));
  const falling = high.sub(hertz).div(high.sub(middle));
  return rl.minimum(rising, falling).relu().repeat(2, 1);
}

let matrices;

/** Samples to [frames, MEL_BANDS], with a frame every 10 ms. */
export function logMel(samples) {
  matrices ??= rl.keep(rl.scope(() => [fourierBasis(), melFilters()]));
  const [basis, filters] = matrices;
  return rl.scope(() => {
    const padded = rl.nn.functional.pad(rl.tensor(samples), [WINDOW / 2, WINDOW / 2]);
    return padded.unfold(0, WINDOW, HOP).matmul(basis).square_().matmul(filters).add_(1e-4).log_();
  });
}
