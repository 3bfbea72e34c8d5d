import { rushlight } from './libraries/rushlight.js';
import { race } from './timing.js';
import { CLASSIFIER_STEP, makeInputs, prepare, WORKLOADS } from './workloads.js';

/** How much faster two threads are than one. */
export async function measureThreads(rl) {
  const library = rushlight(rl);
  const rows = [];
  for (const workload of [
    WORKLOADS[0],
    WORKLOADS.find(({ kind }) => kind === 'resnet'),
    CLASSIFIER_STEP,
  ]) {
    const { run } = await prepare(library, workload, makeInputs(workload));
    const on = (threads) => ({
      run,
      async around(measure) {
        await rl.init({ threads });
        run();
        return measure();
      },
    });
    const [two, one] = await race([on(2), on(1)], 6000);
    rows.push({ name: workload.name, ms: two.ms, speedUp: one.ratio });
    library.clear();
  }
  return rows;
}
