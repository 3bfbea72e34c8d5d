// What rushlight's own features cost, each as a ratio to something else in the same run.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { rushlight } from './libraries/rushlight.js';
import { median, race } from './timing.js';
import { CLASSIFIER_STEP, makeInputs, prepare } from './workloads.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The median of what a script prints in several new processes. */
const inNewProcesses = (script) =>
  median(
    Array.from({ length: 21 }, () =>
      Number(execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT })),
    ),
  );

const START_UP = `
  const start = performance.now();
  const rl = await import('rushlight');
  rl.ones(4).add(1).tolist();
  console.log(performance.now() - start);`;

const FIRST_LONG_CALL = `
  const rl = await import('rushlight');
  const a = rl.ones(1024, 1024);
  const time = () => {
    const start = performance.now();
    a.matmul(a).dispose();
    return performance.now() - start;
  };
  console.log(time() / Math.min(time(), time(), time()));`;

async function measureViews(rl) {
  const [small, large] = [rl.zeros(4, 4), rl.zeros(4096, 4096)];
  const [even, odd] = [small.index('...', '::2'), small.index('...', '1::2')];
  const view = (t) => () => t.index('1:', '::2').dispose();
  const [, largeView] = await race([view(small), view(large)]);
  const [, shares] = await race([
    () => small.add(small).dispose(),
    () => rl.sharesMemory(even, odd),
  ]);
  return { largeViewOverSmall: largeView.ratio, sharesMemoryOverAdd: shares.ratio };
}

// Two fresh copies of the library, one of which has profiled. A tiny op shows any cost per call best.
async function measureStoppedProfiler() {
  const require = createRequire(import.meta.url);
  const path = `${ROOT}dist/node/index.js`;
  const [, afterwards] = await race(
    [false, true].map((profiles) => {
      delete require.cache[path];
      const rl = require(path);
      const tiny = rl.ones(16);
      const run = () => tiny.add(tiny).dispose();
      if (profiles) rl.profiler.profile(run);
      return run;
    }),
  );
  return afterwards.ratio;
}

async function measureObservers(rl) {
  const { run } = await prepare(rushlight(rl), CLASSIFIER_STEP, makeInputs(CLASSIFIER_STEP));
  const profiled = async (measure) => {
    const profiler = new rl.profiler.Profiler({
      recordShapes: true,
      profileMemory: true,
      withFlops: true,
    });
    profiler.start();
    const result = await measure();
    profiler.stop();
    return result;
  };
  const [, withProfiler, withSanitizer] = await race(
    [run, { run, around: profiled }, { run, around: rl.debug.sanitize }],
    8000,
  );
  const coverage = () => {
    const profile = rl.profiler.profile(() => rl.profiler.recordFunction('step', run));
    const step = profile.events().find((event) => event.name === 'step');
    const ops = profile.events().filter((event) => !event.isUserAnnotation);
    return ops.reduce((sum, event) => sum + event.selfCpuTimeTotal, 0) / step.cpuTimeTotal;
  };
  return {
    profiledOverPlain: withProfiler.ratio,
    afterProfilerOverPlain: await measureStoppedProfiler(),
    sanitizedOverPlain: withSanitizer.ratio,
    profiledShareOfStep: median(Array.from({ length: 21 }, coverage)),
  };
}

export async function measureOverheads(rl) {
  await rl.init({ threads: 1 });
  return {
    startUpMs: inNewProcesses(START_UP),
    firstCallOverLater: inNewProcesses(FIRST_LONG_CALL),
    ...(await measureViews(rl)),
    ...(await measureObservers(rl)),
  };
}
