import { readFile } from 'node:fs/promises';
import wavefile from 'wavefile';

export const SAMPLE_RATE = 8000;

const LONGEST_SECONDS = 600;
const EXTENSIBLE = 0xfffe;
const EMPTY_DATA = 'data\0\0\0\0';
// Integers, floats, A-law and mu-law. wavefile would take a compressed format for integers.
const FORMATS = [1, 3, 6, 7];

function sampleBytes({ chunkSize, data }, bytes) {
  // wavefile includes the byte that pads an odd length, which would sound as a click.
  if (data.chunkSize > 0) return data.samples.subarray(0, data.chunkSize);
  // A recorder that streams, or is interrupted, may leave the header of an empty file.
  const start = bytes.indexOf(EMPTY_DATA) + EMPTY_DATA.length;
  return chunkSize + 8 <= start ? bytes.subarray(start) : data.samples;
}

function decode(bytes) {
  let wav = new wavefile.WaveFile(bytes);
  const data = sampleBytes(wav, bytes);
  // wavefile takes every extensible file for integers; the real format starts the subformat.
  if (wav.fmt.audioFormat === EXTENSIBLE) {
    wav.fmt.audioFormat = wav.fmt.subformat[0];
    wav = new wavefile.WaveFile(wav.toBuffer());
  }
  wav.data.samples = data;
  const { audioFormat, sampleRate, byteRate } = wav.fmt;
  if (!FORMATS.includes(audioFormat))
    throw new Error(`it is compressed (format ${audioFormat}); convert it to PCM`);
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
