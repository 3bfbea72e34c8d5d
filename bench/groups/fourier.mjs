// @ts-check
// Fourier transforms beside native PyTorch and numpy-ts.
import assert from 'node:assert';
import * as np from 'numpy-ts';
import { loadRushlight, NODE_VERSION } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { startNative } from '../native.mjs';
import { race } from '../timing.js';

const NATIVE_AIM = 3;

/** @typedef {{title: string, shape: number[], dtype: 'float32' | 'float64', op: 'rfft' | 'stft'}} Row */

/** @type {Row[]} */
const ROWS = [
  { title: '`rfft`, 256x1024 float64', shape: [256, 1024], dtype: 'float64', op: 'rfft' },
  { title: '`rfft`, 256x1024 float32', shape: [256, 1024], dtype: 'float32', op: 'rfft' },
  { title: '`rfft`, 256x1009 (a prime) float64', shape: [256, 1009], dtype: 'float64', op: 'rfft' },
  { title: '`rfft`, one line of 2^20 float32', shape: [2 ** 20], dtype: 'float32', op: 'rfft' },
  { title: '`stft`, 30 s at 16 kHz, 400 every 160', shape: [480000], dtype: 'float32', op: 'stft' },
];

const rl = loadRushlight();
const native = await startNative();
const window = rl.hannWindow(400);

const CALLS = {
  rfft: {
    ours: (/** @type {import('../../dist/types/index.js').Tensor} */ x) => rl.fft.rfft(x),
    python: 'torch.fft.rfft(x)',
  },
  stft: {
    ours: (/** @type {import('../../dist/types/index.js').Tensor} */ x) =>
      rl.stft(x, 400, 160, { window }),
    python: 'torch.stft(x, 400, 160, window=window, return_complex=True)',
  },
};

/** @param {Row} row */
async function measure({ title, shape, dtype, op }) {
  const { ours, python } = CALLS[op];
  const count = shape.reduce((a, b) => a * b);
  const x = rl.arange(count, { dtype: 'float64' }).square().sin().view(shape).to(dtype);
  const theirs = await native.contender(
    `x = torch.arange(${count}).double().square().sin().view(${shape}).to(torch.${dtype})
window = torch.hann_window(400)`,
    python,
  );
  const size = rl.scope(() => ours(x).abs().mean().item());
  assert(
    Math.abs(size / (await theirs.evaluate(`${python}.abs().mean().item()`)) - 1) < 1e-4,
    title,
  );
  const array = np.array(x.toTypedArray(), dtype).reshape(...shape);
  const peers = op === 'rfft' ? [() => np.fft.rfft(array).dispose()] : [];
  const [own, torch, peer] = await race([() => ours(x).dispose(), theirs, ...peers], 1500);
  await theirs.release();
  array.dispose();
  const ratio = 1 / torch.ratio;
  return [
    title,
    time(own.ms),
    time(torch.ms),
    aim(number(ratio), ratio <= NATIVE_AIM),
    peer ? time(peer.ms) : '',
    peer ? aim(number(1 / peer.ratio), peer.ratio > 1) : '',
  ];
}

const lines = [];
for (const row of ROWS) lines.push(await measure(row));
native.close();

printSection(
  'Fourier transforms',
  `On one thread, taking turns with ${native.version} and numpy-ts, on ${NODE_VERSION}. The aims are to take at most ${NATIVE_AIM} times PyTorch's time, and less than numpy-ts, which has no \`stft\`.`,
  table(['Call', 'rushlight', 'PyTorch', 'Ours over it', 'numpy-ts', 'Ours over it'], lines),
);
