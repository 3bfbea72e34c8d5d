// Races rushlight against its peers, in Node or in a page.
import { jax } from './libraries/jax.js';
import { numpyTs } from './libraries/numpy-ts.js';
import { onnxRuntime } from './libraries/onnx.js';
import { rushlight } from './libraries/rushlight.js';
import { tfjs } from './libraries/tfjs.js';
import { race } from './timing.js';
import { makeInputs, prepare, WORKLOADS } from './workloads.js';

// A peer this much slower than the fastest one is timed once and left out of the rounds.
const HOPELESS = 8;

function checkAgreement(workload, ours, theirs) {
  const scale = ours.output.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const agrees = (value, i) => Math.abs(value - theirs.output[i]) <= 1e-3 * scale;
  if (ours.output.length === theirs.output.length && ours.output.every(agrees)) return;
  throw new Error(
    `${workload.name}: ${theirs.name} gives ${theirs.output.slice(0, 4)}, but we give ${ours.output.slice(0, 4)}`,
  );
}

/** `modules` is the path or URL of node_modules, and `only` a pattern for the workloads' names. */
export async function comparePeers(rl, modules, only, log) {
  await rl.init({ threads: 1 });
  const libraries = [
    rushlight(rl),
    await tfjs(modules),
    onnxRuntime(modules),
    await jax(),
    numpyTs(),
  ];
  const rows = [];
  for (const workload of WORKLOADS.filter(({ name }) => new RegExp(only).test(name))) {
    const inputs = makeInputs(workload);
    const entrants = [];
    for (const library of libraries.filter(({ kinds }) => kinds[workload.kind])) {
      entrants.push(await prepare(library, workload, inputs));
    }
    const [ours, ...peers] = entrants;
    for (const peer of peers) checkAgreement(workload, ours, peer);
    const limit = Math.max(50, HOPELESS * Math.min(...peers.map(({ firstMs }) => firstMs)));
    const racing = peers.filter(({ firstMs }) => firstMs < limit);
    const [{ ms }, ...results] = await race([ours, ...racing], 1000, { warmUpMs: 200 });
    const timed = peers.map((peer) => ({
      name: peer.name,
      ...(results[racing.indexOf(peer)] ?? { ms: peer.firstMs, ratio: peer.firstMs / ms }),
    }));
    timed.sort((a, b) => a.ratio - b.ratio);
    rows.push({
      name: workload.name,
      target: workload.target,
      isOddSize: workload.isOddSize,
      flops: workload.flops,
      ms,
      peers: timed,
      absent: libraries
        .filter(({ kinds }) => !kinds[workload.kind])
        .map(({ name, whyAbsent }) => ({ name, reason: whyAbsent })),
    });
    const others = timed.map((peer) => `${peer.name} ${peer.ms.toPrecision(3)}`).join(', ');
    log(
      `${timed[0].ratio.toFixed(2).padStart(6)}x (aim ${workload.target}) ${workload.name}: ${ms.toPrecision(3)} ms; ${others}`,
    );
    for (const library of libraries) await library.clear();
  }
  return rows;
}
