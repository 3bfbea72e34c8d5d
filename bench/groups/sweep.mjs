// @ts-check
// Every kind of op beside native PyTorch. An argument is a pattern for the calls or families to run.
import assert from 'node:assert';
import { loadRushlight, NODE_VERSION } from '../host.mjs';
import { aim, number, printSection, table } from '../markdown.mjs';
import { startNative } from '../native.mjs';
import { inputsOf, prepareCall } from '../sweep-calls.mjs';
import { FAMILIES, toPython } from '../sweep-rows.mjs';
import { geometricMean, race } from '../timing.js';

const [MEAN_AIM, WORST_AIM] = [0.85, 2.5];

/** @typedef {{call: string, ratios: number[]}} Row Forward alone, and then with backward. */

const only = new RegExp(process.argv[2] ?? '');
const rl = loadRushlight();
const native = await startNative();

/** @param {string} call */
async function measure(call) {
  const { runs, shape, release } = prepareCall(rl, call);
  const inputs = inputsOf(call);
  const setUp = [
    'from sweep import *',
    ...inputs.map(([name, maker]) => toPython(`${name} = leaf(${maker})`)),
    `call = lambda: ${toPython(call)}`,
  ].join('\n');
  const forms = [
    'forward(call)',
    toPython(`withBackward(call, [${inputs.map(([name]) => name)}])`),
  ];
  const ratios = [];
  const notes = [];
  for (const [i, run] of runs.entries()) {
    const theirs = await native.contender(`${setUp}\nrun = ${forms[i]}`, 'run()');
    // The inputs are random, and so then is the length of a selection.
    assert.equal(await theirs.evaluate('first(call()).dim()'), shape.length, call);
    const [, ours] = await race([theirs, run], 50, { burstMs: 3, warmUpMs: 30 });
    await theirs.release();
    ratios.push(ours.ratio);
    notes.push(`${ours.ratio.toFixed(2).padStart(6)} (${ours.ms.toFixed(3)} ms)`);
  }
  release();
  console.error(`${notes.join(' ').padEnd(36)} ${call}`);
  return { call, ratios };
}

/** @param {Row} row */
const whole = ({ ratios }) => ratios[ratios.length - 1];

/**
 * @param {string} name
 * @param {Row[]} rows
 */
function summary(name, rows) {
  const worst = rows.reduce((a, b) => (whole(b) > whole(a) ? b : a));
  const forward = geometricMean(rows.map(({ ratios }) => ratios[0]));
  const mean = geometricMean(rows.map(whole));
  return [
    name,
    rows.length,
    number(forward),
    number(mean),
    `\`${worst.call}\`, ${number(whole(worst))}`,
  ];
}

const lines = [];
/** @type {Row[]} */
const all = [];
for (const [family, calls] of Object.entries(FAMILIES)) {
  const rows = [];
  for (const call of calls)
    if (only.test(call) || only.test(family)) rows.push(await measure(call));
  if (rows.length) lines.push(summary(family, rows));
  all.push(...rows);
}
native.close();

const slow = all.filter((row) => whole(row) > WORST_AIM);
const named = slow.map((row) => ` \`${row.call}\` takes ${number(whole(row))}.`).join('');
printSection(
  'Ops beside native PyTorch',
  `Our time over that of ${native.version}, on ${NODE_VERSION}. Most inputs have 512x512 elements; \`bench/sweep-rows.mjs\` lists the calls.`,
  table(
    ['Family', 'Calls', 'Mean, forward', 'Mean, with backward', 'Slowest, with backward'],
    [...lines, summary('**All**', all)],
  ),
  `With backward, the aims are a mean of at most ${aim(MEAN_AIM, geometricMean(all.map(whole)) <= MEAN_AIM)} and no call above ${aim(WORST_AIM, !slow.length)}.${named}`,
);
