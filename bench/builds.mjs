// @ts-check
// Races two builds of rushlight, in Node or in a page.
import { rushlight } from './libraries/rushlight.js';
import { trainingSteps } from './models.mjs';
import { race } from './timing.js';
import { makeInputs, prepare, WORKLOADS } from './workloads.js';

/** @typedef {import('./host.mjs').Rushlight} Rushlight */

/** @param {(() => void)[]} runs */
async function secondOverFirst(runs) {
  const [, { ratio }] = await race(runs, 300, { burstMs: 8, warmUpMs: 150 });
  // A short race is noisy, so a row that looks slower gets a longer one.
  return ratio < 1.03 ? ratio : (await race(runs, 1500))[1].ratio;
}

/**
 * The second build's time over the first one's, for each workload and training step.
 * @param {Rushlight[]} builds
 */
export async function compareBuilds(builds) {
  for (const rl of builds) await rl.init({ threads: 1 });
  const rows = [];
  for (const workload of WORKLOADS) {
    const libraries = builds.map(rushlight);
    const inputs = makeInputs(workload);
    const runs = [];
    for (const library of libraries) runs.push((await prepare(library, workload, inputs)).run);
    rows.push({ name: workload.name, ratio: await secondOverFirst(runs) });
    for (const library of libraries) library.clear();
  }
  const steps = builds.map(trainingSteps);
  for (const [id, { name }] of Object.entries(steps[0])) {
    // The first release has no second derivatives.
    if (id === 'penalty') continue;
    rows.push({ name, ratio: await secondOverFirst(steps.map((all) => all[id].make().step)) });
  }
  return rows;
}
