// @ts-check
// Float64 factorisations on one thread, beside numpy-ts and native PyTorch.
import * as np from 'numpy-ts';
import { loadRushlight, NODE_VERSION } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { startNative } from '../native.mjs';
import { race } from '../timing.js';

const SIZE = 256;
const MOST_OVER_NATIVE = 3;

const rl = loadRushlight();
await rl.init({ threads: 1 });
const native = await startNative();

rl.manualSeed(0);
const [a, b] = [0, 1].map(() => rl.randn(SIZE, SIZE, { dtype: 'float64' }));
const tensors = { a, b, definite: a.matmul(a.mT).add(rl.eye(SIZE)) };

/** @type {[path: string, ...operands: (keyof typeof tensors)[]][]} */
const CALLS = [
  ['matmul', 'a', 'b'],
  ['linalg.cholesky', 'definite'],
  ['linalg.solve', 'a', 'b'],
  ['linalg.qr', 'a'],
  ['linalg.eigh', 'definite'],
  ['linalg.svd', 'a'],
];

/** @type {(library: any, path: string) => (...operands: unknown[]) => any} */
const lookUp = (library, path) => path.split('.').reduce((owner, key) => owner[key], library);

/** @param {any} result */
function dispose(result) {
  for (const item of result.dispose ? [result] : Object.values(result)) item.dispose();
}

/**
 * numpy-ts needs seconds for some calls. Those are timed once, and the rest raced for a few rounds.
 * @param {string} path
 * @param {(typeof a)[]} operands
 * @param {() => void} ours
 * @param {number} ourMs
 */
async function overNumpyTs(path, operands, ours, ourMs) {
  const arrays = operands.map((t) => np.array(t.tolist(), 'float64'));
  const theirs = () => dispose(lookUp(np, path)(...arrays));
  const start = performance.now();
  theirs();
  const once = performance.now() - start;
  if (once > 2000) return ourMs / once;
  const [, { ratio }] = await race([theirs, ours], 0, { warmUpMs: 200 });
  return ratio;
}

const rows = [];
for (const [path, ...names] of CALLS) {
  const operands = names.map((name) => tensors[name]);
  const ours = () => dispose(lookUp(rl, path)(...operands));
  const setUp = names.map(
    (name) =>
      `${name} = torch.tensor(${JSON.stringify(tensors[name].tolist())}, dtype=torch.float64)`,
  );
  const theirs = await native.contender(setUp.join('\n'), `torch.${path}(${names})`);
  const [, { ms, ratio }] = await race([theirs, ours], 1000);
  const overPeer = await overNumpyTs(path, operands, ours, ms);
  rows.push([
    `\`${path}\``,
    time(ms),
    aim(number(ratio), ratio <= MOST_OVER_NATIVE),
    aim(number(overPeer), overPeer < 1),
  ]);
}
native.close();

printSection(
  'Linear algebra',
  `Float64 matrices of ${SIZE}x${SIZE} on one thread, on ${NODE_VERSION} and beside ${native.version}. \`solve\` has ${SIZE} right sides. ` +
    `The aims are to take at most ${MOST_OVER_NATIVE} times native's time, and less than numpy-ts's, which is timed once where it needs over 2 s.`,
  table(['Call', 'Time', "Over native's", "Over numpy-ts's"], rows),
);
