// What rushlight's own features cost, each as a ratio to something else in the same run.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { withPage } from '../../tests/browser/harness.js';
import { loadRushlight, ROOT, useCores } from '../host.mjs';
import { rushlight } from '../libraries/rushlight.js';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { median, race } from '../timing.js';
import { CLASSIFIER_STEP, prepare } from '../workloads.js';

/** The median of what a script prints in several new processes. */
const inNewProcesses = (script) =>
  median(
    Array.from({ length: 11 }, () =>
      Number(execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT })),
    ),
  );

const withAim = (ms, most) => `${time(ms)}, for an aim of ${aim(most, ms < most)}`;

// The time of start-up differs more between machines than that of arithmetic.
function timeEmptyNode() {
  const times = Array.from({ length: 11 }, () => {
    const start = performance.now();
    execFileSync(process.execPath, ['-e', '']);
    return performance.now() - start;
  });
  return median(times);
}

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

// Each in a new browser, which has compiled nothing yet.
async function measureInitInChromium() {
  useCores(2);
  const timeInit = async () => {
    const rl = await import('/dist/browser/index.mjs');
    await import('/dist/browser/core-relaxed.mjs');
    const start = performance.now();
    await rl.init();
    return performance.now() - start;
  };
  const times = [];
  for (let i = 0; i < 5; i++) times.push(await withPage({}, (page) => page.evaluate(timeInit)));
  useCores(1);
  return median(times);
}

async function measureEncodingInCrowd(rl) {
  const state = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`t${i}`, rl.ones(256)]));
  const timeEncoding = async () => (await race([() => rl.io.encode(state, 'npz')], 200))[0].ms;
  const ratios = [];
  for (let round = 0; round < 5; round++) {
    const alone = await timeEncoding();
    const crowd = Array.from({ length: 300_000 }, () => rl.empty(1));
    ratios.push((await timeEncoding()) / alone);
    for (const tensor of crowd) tensor.dispose();
  }
  return median(ratios);
}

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
  const { run } = await prepare(rushlight(rl), CLASSIFIER_STEP);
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
    4000,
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

const rl = loadRushlight();
await rl.init({ threads: 1 });
const views = await measureViews(rl);
const observers = await measureObservers(rl);

printSection(
  'Overheads',
  table(
    ['What', 'Measured'],
    [
      ['Importing the package and running a first op', withAim(inNewProcesses(START_UP), 80)],
      ['Starting Node with an empty program, for scale', time(timeEmptyNode())],
      [
        '`init` in Chromium, once its files have arrived',
        withAim(await measureInitInChromium(), 60),
      ],
      [
        'Encoding an `.npz` beside 300,000 live tensors, over alone',
        number(await measureEncodingInCrowd(rl)),
      ],
      [
        "A process's first 1024x1024 matmul, over later ones",
        number(inNewProcesses(FIRST_LONG_CALL)),
      ],
      ['Making a view of 4096x4096, over one of 4x4', number(views.largeViewOverSmall)],
      [
        '`sharesMemory` of interleaved views, over a 16-element add',
        number(views.sharesMemoryOverAdd),
      ],
      [
        "The classifier's step under the profiler (shapes, memory, FLOPs), over plain",
        number(observers.profiledOverPlain),
      ],
      [
        'A 16-element add once a profiler has stopped, over one that was never profiled',
        number(observers.afterProfilerOverPlain),
      ],
      [
        "Share of the classifier's step inside op events",
        `${number(100 * observers.profiledShareOfStep)}%`,
      ],
      [
        "The classifier's step under the sanitizer, over plain",
        number(observers.sanitizedOverPlain),
      ],
    ],
  ),
);
