export { type MelOptions, melscaleFbanks } from './mel';
export { type ResampleOptions, resample } from './resample';
export {
  type MelSpectrogramOptions,
  melSpectrogram,
  type SpectrogramOptions,
  spectrogram,
} from './spectrogram';
