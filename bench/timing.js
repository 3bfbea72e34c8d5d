// A shared core's speed swings within seconds, so contenders take turns in short bursts, and a
// comparison is the median of the per-round ratios.

const LEAST_ROUNDS = 5;

function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const now = globalThis.process?.env?.CLOCK === 'cpu' ? cpuTime : () => performance.now();

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Milliseconds per call. `run` is awaited only if it returns a promise. */
async function timeCalls(run, calls) {
  const start = now();
  for (let i = 0; i < calls; i++) {
    const pending = run();
    if (pending instanceof Promise) await pending;
  }
  return (now() - start) / calls;
}

async function callsPerBurst(burst, { burstMs, warmUpMs }) {
  const start = performance.now();
  let calls = 1;
  do {
    const each = await burst(calls);
    calls = Math.min(calls * 4, Math.ceil(burstMs / each));
    // Lets the engine install the code that it has optimised.
    await new Promise((resolve) => setTimeout(resolve));
  } while (performance.now() - start < warmUpMs);
  return calls;
}

/**
 * Returns `{ms, ratio}` for each contender, where `ratio` is its time over the first one's. A contender
 * is a function, or an object with some of these:
 * - `run()` does the work once, or `burst(calls)` does it elsewhere and gives the time of a call.
 * - `around(measure)` sets the scene for each burst.
 * - `excused()` repeats a part of `run` that is not to be counted.
 */
export async function race(contenders, budgetMs = 2000, { burstMs = 15, warmUpMs = 300 } = {}) {
  const entries = [];
  for (const contender of contenders) {
    const {
      run = contender,
      burst = (calls) => timeCalls(run, calls),
      around = (measure) => measure(),
      excused,
    } = contender;
    const calls = await around(() => callsPerBurst(burst, { burstMs, warmUpMs }));
    const measure = async () =>
      (await burst(calls)) - (excused ? await timeCalls(excused, calls) : 0);
    entries.push(() => around(measure));
  }
  const rounds = [];
  for (
    const start = performance.now();
    rounds.length < LEAST_ROUNDS || performance.now() - start < budgetMs;
  ) {
    const times = [];
    for (const takeTurn of entries) times.push(await takeTurn());
    rounds.push(times);
  }
  return entries.map((_, i) => ({
    ms: median(rounds.map((times) => times[i])),
    ratio: median(rounds.map((times) => times[i] / times[0])),
  }));
}
