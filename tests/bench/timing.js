// A shared core's speed swings within seconds, so contenders take turns in short bursts, and a
// comparison is the median of the per-round ratios.

const BURST_MS = 15;
const WARM_UP_MS = 300;
const LEAST_ROUNDS = 5;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Milliseconds per call. `run` is awaited only if it returns a promise. */
async function burst(run, calls) {
  const start = performance.now();
  for (let i = 0; i < calls; i++) {
    const pending = run();
    if (pending instanceof Promise) await pending;
  }
  return (performance.now() - start) / calls;
}

async function callsPerBurst(run) {
  const start = performance.now();
  let calls = 1;
  do {
    const each = await burst(run, calls);
    calls = Math.min(calls * 4, Math.ceil(BURST_MS / each));
    // Lets the engine install the code that it has optimised.
    await new Promise((resolve) => setTimeout(resolve));
  } while (performance.now() - start < WARM_UP_MS);
  return calls;
}

/**
 * Returns `{ms, ratio}` for each contender, where `ratio` is its time over the first one's. A contender
 * is a function, or `{run, around}`, where `around(measure)` sets the scene for each burst.
 */
export async function race(contenders, budgetMs = 2000) {
  const entries = contenders.map((entry) => ({
    around: (measure) => measure(),
    ...(entry.run ? entry : { run: entry }),
  }));
  for (const entry of entries) entry.calls = await entry.around(() => callsPerBurst(entry.run));
  const rounds = [];
  for (
    const start = performance.now();
    rounds.length < LEAST_ROUNDS || performance.now() - start < budgetMs;
  ) {
    const times = [];
    for (const { around, run, calls } of entries) times.push(await around(() => burst(run, calls)));
    rounds.push(times);
  }
  return entries.map((_, i) => ({
    ms: median(rounds.map((times) => times[i])),
    ratio: median(rounds.map((times) => times[i] / times[0])),
  }));
}
