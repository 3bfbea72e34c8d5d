// @ts-check
// How much faster two threads are than one, on idle cores and beside a busy process.
import { spawn } from 'node:child_process';
import { loadRushlight, useCores } from '../host.mjs';
import { rushlight } from '../libraries/rushlight.js';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { race } from '../timing.js';
import { CLASSIFIER_STEP, prepare, WORKLOADS } from '../workloads.js';

const [IDLE_AIM, BUSY_AIM] = [1.5, 0.9];
const BUSY_MS = 3000;

useCores(2);
const rl = loadRushlight();
const library = rushlight(rl);

/**
 * @param {() => void} run
 * @param {number} budgetMs
 */
async function twoAgainstOne(run, budgetMs) {
  /** @param {number} threads */
  const on = (threads) => ({
    run,
    /** @param {() => Promise<number>} measure */
    async around(measure) {
      await rl.init({ threads });
      run();
      return measure();
    },
  });
  // A burst spans several of the scheduler's time slices.
  const [two, one] = await race([on(2), on(1)], budgetMs, { burstMs: 100 });
  return { ms: two.ms, speedUp: one.ratio };
}

const rows = [];
const resnet = WORKLOADS.filter(({ kind }) => kind === 'resnet');
for (const workload of [WORKLOADS[0], ...resnet, CLASSIFIER_STEP]) {
  const { run } = await prepare(library, workload);
  const idle = await twoAgainstOne(run, 4000);
  const spin = `for (const end = Date.now() + ${10 * BUSY_MS}; Date.now() < end; );`;
  const neighbour = spawn(process.execPath, ['-e', spin]);
  const busy = await twoAgainstOne(run, BUSY_MS).finally(() => neighbour.kill());
  rows.push([
    workload.name,
    time(idle.ms),
    number(idle.speedUp),
    aim(IDLE_AIM, idle.speedUp >= IDLE_AIM),
    number(busy.speedUp),
    aim(BUSY_AIM, busy.speedUp >= BUSY_AIM),
  ]);
  library.clear();
}

printSection(
  'Two threads',
  table(['Work', 'Time', 'Speed over one thread', 'Aim', 'Beside a busy process', 'Aim'], rows),
  'On two cores, which the busy process shares. These figures vary most: a busy host can take away the whole gain.',
);
