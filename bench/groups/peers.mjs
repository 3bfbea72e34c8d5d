// @ts-check
// Single ops and small models, beside the other WebAssembly libraries and native PyTorch.
import { readFileSync, writeFileSync } from 'node:fs';
import { chart } from '../chart.js';
import { prepareFmaLoop } from '../fma-ceiling.js';
import { loadRushlight, measureApart, NODE_VERSION, oldNode, ROOT } from '../host.mjs';
import { rushlight } from '../libraries/rushlight.js';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { startNative } from '../native.mjs';
import { race } from '../timing.js';
import { patternFor, prepare, WORKLOADS } from '../workloads.js';

/**
 * @typedef {{name: string, ms: number, ratio: number}} Peer
 * @typedef {{name: string, ms: number, target: number, flops: number, isOddSize: boolean,
 *   peers: Peer[], absent: {name: string, reason: string}[], overNative: number}} Row
 */

const library = rushlight(loadRushlight());
const native = await startNative();

/** @param {(typeof WORKLOADS)[number]} workload */
async function timeOverNative(workload) {
  const { kind, inputs, options } = /** @type {any} */ (workload);
  const setUp = `import workloads\nrun = workloads.prepare(${JSON.stringify({ kind, inputs, options })})`;
  const theirs = await native.contender(setUp, 'run()');
  const { run } = await prepare(library, workload);
  const [, ours] = await race([theirs, run], 400, { warmUpMs: 150 });
  library.clear();
  await theirs.release();
  return ours.ratio;
}

/** @type {Row[]} */
const rows = [];
for (const workload of WORKLOADS) {
  // Each gets a new process, since what ran before can leave a peer slower than it need be.
  const [row] = measureApart('race-peers.mjs', [patternFor(workload)]);
  rows.push({ ...row, overNative: await timeOverNative(workload) });
}
native.close();

/** @param {Row[]} chosen */
const peerTable = (chosen) =>
  table(
    ['Work', 'rushlight', 'Fastest peer', 'Ratio', 'Aim', "Our time over native PyTorch's"],
    chosen.map(({ name, ms, target, peers: [best], overNative }) => [
      name,
      time(ms),
      `${best.name}, ${time(best.ms)}`,
      `**${number(best.ratio)}**`,
      aim(target, best.ratio >= target),
      number(overNative),
    ]),
  );

function absenceTable() {
  const absences = rows.flatMap(({ absent }) => absent);
  const byText = new Map(absences.map(({ name, reason }) => [name + reason, [name, reason]]));
  return table(['Peer', 'Why it sits out some rows'], [...byText.values()].sort());
}

/** @param {Row} matmul The first workload's row. */
async function besideCeiling({ flops }) {
  const loop = await prepareFmaLoop();
  const { run } = await prepare(library, WORKLOADS[0]);
  const [{ ms }, { ratio }] = await race([run, loop.run]);
  library.clear();
  return `The large matmul runs at ${number(flops / ms / 1e6)} GFLOP/s, which is ${Math.round((100 * ratio * flops) / loop.flops)}% of what a loop of nothing but 128-bit
multiply-adds in registers reaches.`;
}

function onOldNode() {
  const node = oldNode();
  if (!node) return '';
  /** @type {Row[]} */
  const products = measureApart('race-peers.mjs', ['^matmul \\d+x\\d+$'], node);
  const ratios = products.map(({ name, peers }) => `${number(peers[0].ratio)} for ${name}`);
  return ` On Node 20, which has no fused multiply-add, the ratio is ${ratios.join(' and ')}.`;
}

const { packages } = JSON.parse(readFileSync(`${ROOT}bench/package-lock.json`, 'utf8'));
const versions = Object.keys(packages[''].dependencies)
  .filter((name) => !name.includes('wllama'))
  .map((name) => `${name} ${packages[`node_modules/${name}`].version}`);
const headline = rows.filter(({ isOddSize }) => !isOddSize);

writeFileSync(`${ROOT}docs/images/benchmarks.svg`, chart(headline));
printSection(
  'Beside other WebAssembly libraries',
  "A ratio is the fastest peer's time over ours.",
  '![The ratios in the table below](images/benchmarks.svg)',
  peerTable(headline),
  `${await besideCeiling(rows[0])} That ceiling also bounds the MLP step, which is nearly all products.${onOldNode()}`,
  absenceTable(),
  `Measured with ${[NODE_VERSION, native.version, ...versions].join(', ')}.`,
);
printSection('Odd sizes', peerTable(rows.filter(({ isOddSize }) => isOddSize)));
