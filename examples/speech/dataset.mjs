// Strings of digits, made by joining recordings of single ones.
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as rl from 'rushlight';
import { readWav, SAMPLE_RATE } from './audio.mjs';
import { logMel } from './features.mjs';

const NAME = /^(\d)_.+_(\d+)\.wav$/i;
const TEST_TAKES = 5;
const LONGEST_STRING = 4;
const LONGEST_PAUSE = 0.15 * SAMPLE_RATE;

/** Reads the DIGIT_SPEAKER_TAKE.wav files under `folder`. Takes 0 to 4 are the test set. */
export async function loadClips(folder) {
  const clips = { training: [], test: [] };
  for (const file of (await readdir(folder, { recursive: true })).sort()) {
    const [, digit, take] = basename(file).match(NAME) ?? [];
    if (digit === undefined) continue;
    const clip = { digit: Number(digit), samples: await readWav(join(folder, file)) };
    clips[take < TEST_TAKES ? 'test' : 'training'].push(clip);
  }
  if (clips.training.length > 0 && clips.test.length > 0) return clips;
  throw new Error(
    `${folder} needs files named DIGIT_SPEAKER_TAKE.wav, with takes both below and from ${TEST_TAKES}`,
  );
}

/** `vary()` gives a number in [0, 1) that sets each pause and loudness. */
function joinClips(clips, vary) {
  const pause = () => Math.floor(vary() ** 2 * LONGEST_PAUSE);
  const pauses = clips.map(pause);
  const samples = new Float32Array(
    clips.reduce((sum, clip, i) => sum + pauses[i] + clip.samples.length, pause()),
  );
  let at = 0;
  for (const [i, clip] of clips.entries()) {
    const gain = 0.2 ** vary();
    at += pauses[i];
    for (const value of clip.samples) samples[at++] = gain * value;
  }
  return { samples, digits: clips.map((clip) => clip.digit) };
}

/** A dataset of `length` random strings. */
export const randomStrings = (clips, length) => ({
  length,
  get(_index, { random }) {
    const pick = () => clips[Math.floor(random() * clips.length)];
    return joinClips(
      Array.from({ length: 1 + Math.floor(random() * LONGEST_STRING) }, pick),
      random,
    );
  },
});

/** Always the same strings, which use each clip once. */
export function fixedStrings(clips) {
  const order = rl.randperm(clips.length, { generator: new rl.Generator(1) }).tolist();
  const strings = [];
  while (order.length > 0) {
    const chosen = order.splice(0, 1 + (strings.length % LONGEST_STRING));
    strings.push(
      joinClips(
        chosen.map((index) => clips[index]),
        () => 0,
      ),
    );
  }
  return strings;
}

export function collate(strings) {
  const { padSequence } = rl.nn.utils.rnn;
  return rl.scope(() => {
    const features = strings.map(({ samples }) => logMel(samples));
    const digits = strings.map((string) => rl.tensor(string.digits, { dtype: 'int64' }));
    return {
      features: padSequence(features, { batchFirst: true }),
      frames: features.map((rows) => rows.size(0)),
      digits: padSequence(digits, { batchFirst: true }),
      counts: digits.map((row) => row.numel()),
    };
  });
}
