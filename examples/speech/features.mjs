// Log-mel features.
import * as rl from 'rushlight';
import { SAMPLE_RATE } from './audio.mjs';

export const MEL_BANDS = 32;

// Saved models were trained on exactly these.
const OPTIONS = { nFft: 256, hopLength: 80, nMels: MEL_BANDS, padMode: 'constant' };

/** Samples to [frames, MEL_BANDS], with a frame every 10 ms. */
export const logMel = (samples) =>
  rl.scope(() =>
    rl.audio.melSpectrogram(rl.tensor(samples), SAMPLE_RATE, OPTIONS).t().add(1e-4).log_(),
  );
