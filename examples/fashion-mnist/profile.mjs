import { writeFileSync } from 'node:fs';
import * as rl from 'rushlight';

const TRACE_FILE = 'trace.json';

/**
 * Starts a profiler that records five steps, once the engine has warmed up. Call `step()` after each
 * training step, and `report()` at the end, which prints the table and writes the trace.
 */
export function profileSomeSteps() {
  const profiler = new rl.profiler.Profiler({
    schedule: rl.profiler.schedule({ wait: 20, warmup: 2, active: 5, repeat: 1 }),
    profileMemory: true,
    withFlops: true,
    withModules: true,
  }).start();
  return {
    step: () => profiler.step(),
    report() {
      const table = profiler
        .stop()
        .keyAverages()
        .table({ sortBy: 'selfCpuTimeTotal', rowLimit: 15 });
      if (!table) return console.log('the run was too short to profile');
      writeFileSync(TRACE_FILE, profiler.exportChromeTrace());
      console.log(`\n${table}\nwrote ${TRACE_FILE}; open it in Perfetto or Chrome DevTools`);
    },
  };
}
