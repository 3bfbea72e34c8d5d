// @ts-check
// What wide vectors gain, and how the peers do under the same engine flag.
import { createRequire } from 'node:module';
import { loadRushlight, measureApart, NODE_VERSION } from '../host.mjs';
import { rushlight } from '../libraries/rushlight.js';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { race } from '../timing.js';
import { patternFor, prepare, WORKLOADS } from '../workloads.js';

const MATMUL_AIM = 1.6;

const workloads = WORKLOADS.filter(
  ({ kind, isOddSize }) => !isOddSize && /matmul|conv|resnet|Step/.test(kind),
);

/** @param {boolean} wideVectors */
async function warmCopy(wideVectors) {
  const { cache } = createRequire(import.meta.url);
  for (const path of Object.keys(cache)) delete cache[path];
  const rl = loadRushlight();
  await rl.init({ threads: 1, wideVectors });
  if (wideVectors && rl.info().vectorBits !== 256) throw new Error('This host has no wide vectors');
  const runs = [];
  for (const workload of workloads) {
    const { run } = await prepare(rushlight(rl), workload);
    await race([run], 0);
    runs.push(run);
  }
  return runs;
}

const plain = await warmCopy(false);
const wide = await warmCopy(true);

const rows = [];
for (const [i, workload] of workloads.entries()) {
  const [{ ms }, { ratio }] = await race([wide[i], plain[i]], 1000, { warmUpMs: 50 });
  const [{ peers }] = measureApart('race-peers.mjs', [patternFor(workload), 'wide']);
  const gain = i
    ? number(ratio)
    : `${number(ratio)}, for an aim of ${aim(MATMUL_AIM, ratio >= MATMUL_AIM)}`;
  rows.push([workload.name, time(ms), gain, `${peers[0].name}, ${number(peers[0].ratio)}`]);
}

printSection(
  'Wide vectors',
  table(['Work', 'Time', 'Speed over 128 bits', "The fastest peer's time over ours"], rows),
  `On ${NODE_VERSION}. The 128-bit copy of the library is compiled before the engine's flag is set, and the peers after it.`,
);
