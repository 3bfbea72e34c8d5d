import { readFile } from 'node:fs/promises';
import wavefile from 'wavefile';

export const SAMPLE_RATE = 8000;

const LONGEST_SECONDS = 600;
const EXTENSIBLE = 0xfffe;

function decode(bytes) {
  let wav = new wavefile.WaveFile(bytes);
  // wavefile takes every extensible file for integers; the real format starts the subformat.
  if (wav.fmt.audioFormat === EXTENSIBLE) {
    wav.fmt.audioFormat = wav.fmt.subformat[0];
    wav = new wavefile.WaveFile(wav.toBuffer());
  }
  const { sampleRate, byteRate } = wav.fmt;
  if (!(sampleRate >= 1000)) throw new Error(`its sample rate is ${sampleRate}`);
  if (wav.data.samples.length > LONGEST_SECONDS * byteRate)
    throw new Error(`it is longer than ${LONGEST_SECONDS} seconds`);
  if (wav.bitDepth === '8a') wav.fromALaw();
  if (wav.bitDepth === '8m') wav.fromMuLaw();
  // 8-bit samples are unsigned, so silence is not 0.
  if (wav.bitDepth === '8') wav.toBitDepth('16');
  if (sampleRate !== SAMPLE_RATE) wav.toSampleRate(SAMPLE_RATE);
  const samples = wav.getSamples(false, Float32Array);
  return Array.isArray(samples) ? samples : [samples];
}

/** A WAV file of any common rate, depth or channel count, as mono samples at 8 kHz that peak at 1. */
export async function readWav(path) {
  let channels;
  try {
    channels = decode(await readFile(path));
  } catch (cause) {
    throw new Error(`cannot read ${path} as a WAV file: ${cause.message}`, { cause });
  }
  const mono = channels.reduce((sum, channel) => sum.map((value, i) => value + channel[i]));
  const peak = mono.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return peak > 0 ? mono.map((value) => value / peak) : mono;
}
