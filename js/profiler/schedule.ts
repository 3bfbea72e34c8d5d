import { checkInteger, REQUIRED, readOptions } from '../runtime/options';

/** What the profiler does during a step. */
export type ProfilerAction = 'none' | 'warmup' | 'record' | 'recordAndSave';

/** The lengths of a schedule's phases, in steps. */
export interface ScheduleOptions {
  /** Idle steps at the start of each cycle. */
  wait: number;
  /** Steps that are recorded and then discarded. */
  warmup: number;
  /** Steps that are recorded. */
  active: number;
  /** The number of cycles. The default, 0, goes on for ever. */
  repeat?: number;
  /** Idle steps before the first cycle. */
  skipFirst?: number;
  /** Leave out the first cycle's wait, unless this is 0 or false. */
  skipFirstWait?: number | boolean;
}

/** Makes the function from step number to action that `Profiler` takes as its `schedule`. */
export function schedule(options: ScheduleOptions): (step: number) => ProfilerAction {
  const { skipFirstWait, ...counts } = readOptions<Required<ScheduleOptions>>('schedule', options, {
    wait: REQUIRED,
    warmup: REQUIRED,
    active: REQUIRED,
    repeat: 0,
    skipFirst: 0,
    skipFirstWait: 0,
  });
  for (const [name, count] of Object.entries(counts)) {
    checkInteger('schedule', name, count, name === 'active' ? 1 : 0);
  }
  if (typeof skipFirstWait !== 'boolean') checkInteger('schedule', 'skipFirstWait', skipFirstWait);
  const { wait, warmup, active, repeat, skipFirst } = counts;
  if (warmup === 0)
    console.warn('rushlight: a profiler schedule without warm-up can skew the results');
  const period = wait + warmup + active;

  return (step) => {
    if (checkInteger('schedule', 'step', step) < skipFirst) return 'none';
    const position = step - skipFirst + (skipFirstWait ? wait : 0);
    const inCycle = position % period;
    if (inCycle < wait || (repeat > 0 && position >= repeat * period)) return 'none';
    if (inCycle < wait + warmup) return 'warmup';
    return inCycle < period - 1 ? 'record' : 'recordAndSave';
  };
}
