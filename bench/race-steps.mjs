// @ts-check
// Races the training steps against native PyTorch, and prints the rows as JSON. The arguments are the
// width of the vectors, and a pattern for the steps.
import assert from 'node:assert';
import { loadRushlight } from './host.mjs';
import { trainingSteps } from './models.mjs';
import { startNative } from './native.mjs';
import { race } from './timing.js';

const [bits, only = ''] = process.argv.slice(2);
const rl = loadRushlight();
await rl.init({ threads: 1, wideVectors: bits === '256' });
const native = await startNative();

const rows = [];
for (const [id, { name, make }] of Object.entries(trainingSteps(rl))) {
  if (!new RegExp(only).test(id)) continue;
  const { parts, step } = make();
  const theirs = await native.contender(`import models\nparts, step = models.${id}()`, 'step()');
  assert.deepEqual(
    await theirs.evaluate('[list(p.shape) for part in parts for p in part.parameters()]'),
    parts.flatMap((part) => [...part.parameters()].map(({ shape }) => shape)),
  );
  const [, ours] = await race([theirs, step], 1200, { warmUpMs: 400 });
  await theirs.release();
  console.error(`${ours.ratio.toFixed(2)} (${ours.ms.toFixed(2)} ms) ${name}`);
  rows.push({ name, ...ours });
}
native.close();
console.log(JSON.stringify({ vectorBits: rl.info().vectorBits, version: native.version, rows }));
