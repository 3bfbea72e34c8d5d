import { onStart } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkBoolean, checkInteger, isThenable, readOptions } from '../runtime/options';
import type { FunctionEvent, FunctionEventAvg } from './event';
import { type EventList, type GroupOptions, listOf } from './event-list';
import { chromeTrace, foldedStacks } from './exports';
import { LogParser, type MemoryRecord } from './log';
import { currentRecording, Recording } from './recording';
import type { ProfilerAction } from './schedule';
import { completeTree } from './tree';

/** What to record. Every flag is off by default. */
export interface ProfilerOptions {
  /** Record the shapes, strides, dtypes and plain values of arguments. */
  recordShapes?: boolean;
  /** Record the allocation and freeing of tensor memory. */
  profileMemory?: boolean;
  /** Count floating-point operations. It turns `recordShapes` on. */
  withFlops?: boolean;
  /** Record the JavaScript stack of each call, which is slow. */
  withStack?: boolean;
  /** Add a range for each module's `forward`. */
  withModules?: boolean;
  /** Keep the events of earlier cycles of the schedule. */
  accEvents?: boolean;
  /** The action for each step, usually from `schedule`. Without it everything is recorded. */
  schedule?: ((step: number) => ProfilerAction) | null;
  /** Called at the end of each cycle, and when the profiler stops while recording. */
  onTraceReady?: ((profiler: Profiler) => void) | null;
  /** The most calls, ranges and allocations to record in a cycle. The default is 1,000,000. */
  maxEvents?: number;
}

const DEFAULTS: Required<ProfilerOptions> = {
  recordShapes: false,
  profileMemory: false,
  withFlops: false,
  withStack: false,
  withModules: false,
  accEvents: false,
  schedule: null,
  onTraceReady: null,
  maxEvents: 1_000_000,
};

const ACTIONS: readonly unknown[] = ['none', 'warmup', 'record', 'recordAndSave'];

/** The smallest of a few steps of the clock, in microseconds, or 0 if it stands still. */
function measureClock(): number {
  const steps = [];
  for (let polls = 0, last = performance.now(); steps.length < 3 && polls < 200_000; polls++) {
    const now = performance.now();
    if (now !== last) steps.push(now - last);
    last = now;
  }
  return steps.length > 0 ? Math.round(Math.min(...steps) * 1e6) / 1e3 : 0;
}

function checkFunction(subject: string, name: string, value: unknown): void {
  if (typeof value !== 'function')
    throw invalid(`${subject}: ${name} must be a function, not ${show(value)}`);
}

let running: Profiler | null = null;

onStart(() => running?.followReset());

/** Records what ops cost between `start()` and `stop()`. One can run at a time. */
export class Profiler {
  /** The number of the current step, which `step()` advances. */
  stepNum = 0;

  private readonly options: Required<ProfilerOptions>;
  private origin = 0;
  private action: ProfilerAction = 'none';
  private recording: Recording | null = null;
  /** The parts of the current cycle that came before a reset. */
  private earlier: Recording[] = [];
  private stepRange = -1;
  private cycles: Recording[] = [];
  private parsed: { events: FunctionEvent[]; memory: MemoryRecord[] } | null = null;
  private resolution: number | null = null;

  constructor(options?: ProfilerOptions) {
    this.options = readOptions('Profiler', options, DEFAULTS);
    const { schedule, onTraceReady, maxEvents, ...flags } = this.options;
    for (const [name, flag] of Object.entries(flags)) checkBoolean('Profiler', name, flag);
    if (schedule !== null) checkFunction('Profiler', 'schedule', schedule);
    if (onTraceReady !== null) checkFunction('Profiler', 'onTraceReady', onTraceReady);
    this.options.maxEvents = Math.min(
      checkInteger('Profiler', 'maxEvents', maxEvents, 1),
      2 ** 31 - 1,
    );
  }

  /** Starts at step 0, and forgets any earlier run. */
  start(): this {
    if (running)
      throw new RushlightError('STATE', 'start: a profiler is already running; stop it first');
    this.stepNum = 0;
    this.cycles = [];
    this.parsed = null;
    this.origin = performance.now();
    this.beginStep(this.actionFor(0));
    running = this;
    return this;
  }

  /** Ends one step of the schedule and begins the next. */
  step(): void {
    if (running !== this) throw new RushlightError('STATE', 'step: the profiler is not running');
    const next = this.actionFor(this.stepNum + 1);
    this.stepNum++;
    try {
      this.endStep(this.action === 'record' && next.startsWith('record'));
    } finally {
      if (running === this) this.beginStep(next);
    }
  }

  /** Stops recording. Doing so twice is harmless. */
  stop(): this {
    if (running !== this) return this;
    running = null;
    this.endStep(false);
    return this;
  }

  /** Lets `using` stop the profiler. */
  [Symbol.dispose](): void {
    this.stop();
  }

  /** The events of the last finished cycle, or of all with `accEvents`, in the order they began. */
  events(): EventList {
    const { events } = this.parse();
    const { droppedEvents, clockResolution, peakMemory } = this;
    return listOf(events, { droppedEvents, clockResolution, peakMemory });
  }

  /** `events().keyAverages(options)`. */
  keyAverages(options?: GroupOptions): EventList<FunctionEventAvg>;
  /** The same with positional arguments. */
  keyAverages(groupByInputShape: boolean, groupByStackN?: number): EventList<FunctionEventAvg>;
  keyAverages(...args: unknown[]): EventList<FunctionEventAvg> {
    return this.events().keyAverages(...(args as [GroupOptions]));
  }

  /** The events as JSON text for Perfetto, Chrome DevTools or speedscope. */
  exportChromeTrace(): string {
    const { events, memory } = this.parse();
    return chromeTrace(events, memory, performance.timeOrigin + this.origin);
  }

  /** Self times by stack, as the text that flame graph tools read. Needs `withStack`. */
  exportStacks(): string {
    if (!this.options.withStack)
      throw new RushlightError('STATE', 'exportStacks: the profiler needs {withStack: true}');
    return foldedStacks(this.parse().events);
  }

  /** The most bytes that tensors held at once, or null without `profileMemory`. */
  get peakMemory(): number | null {
    if (!this.options.profileMemory) return null;
    const atStart = this.cycles.reduce((most, { startBytes }) => Math.max(most, startBytes), 0);
    return this.parse().memory.reduce((most, { total }) => Math.max(most, total), atStart);
  }

  /** How many events were left out for being past `maxEvents`. */
  get droppedEvents(): number {
    return this.cycles.reduce((sum, cycle) => sum + cycle.droppedEvents, 0);
  }

  /** The smallest step of the clock, in microseconds. */
  get clockResolution(): number {
    this.resolution ??= measureClock();
    return this.resolution;
  }

  /** @internal Goes on recording in the runtime that has replaced the last. */
  followReset(): void {
    if (!this.recording) return;
    this.recording.stop();
    this.earlier.push(this.recording);
    this.recording = null;
    this.beginStep(this.action);
  }

  private actionFor(step: number): ProfilerAction {
    const action = this.options.schedule ? this.options.schedule(step) : 'record';
    if (ACTIONS.includes(action)) return action;
    throw invalid(`Profiler: the schedule gave ${show(action)}, not one of ${ACTIONS.join(', ')}`);
  }

  private beginStep(action: ProfilerAction): void {
    this.action = action;
    if (action === 'none') return;
    this.recording ??= new Recording(this.options, this.origin);
    this.stepRange = this.options.schedule
      ? this.recording.open(`ProfilerStep#${this.stepNum}`)
      : -1;
  }

  private endStep(continues: boolean): void {
    const { recording } = this;
    recording?.close(this.stepRange);
    if (!recording || continues) return;
    this.recording = null;
    recording.stop();
    const cycle = [...this.earlier.splice(0), recording];
    if (this.action === 'warmup') return;
    this.cycles = this.options.accEvents ? [...this.cycles, ...cycle] : cycle;
    this.parsed = null;
    if (cycle.some((part) => part.droppedEvents > 0)) {
      console.warn(
        `rushlight: the profiler dropped ${this.droppedEvents} events; raise maxEvents or use a schedule`,
      );
    }
    this.options.onTraceReady?.(this);
  }

  private parse(): { events: FunctionEvent[]; memory: MemoryRecord[] } {
    if (running === this && this.cycles.length === 0) {
      throw new RushlightError(
        'STATE',
        'the profiler has no events until it stops or finishes a cycle',
      );
    }
    if (this.parsed) return this.parsed;
    const events: FunctionEvent[] = [];
    const memory: MemoryRecord[] = [];
    for (const cycle of this.cycles) new LogParser(cycle, events, memory).parse();
    this.parsed = { events: completeTree(events), memory };
    return this.parsed;
  }
}

/** Runs `fn` under a new profiler and returns it, stopped. For an async `fn` it returns a promise. */
export function profile(
  fn: (profiler: Profiler) => PromiseLike<unknown>,
  options?: ProfilerOptions,
): Promise<Profiler>;
export function profile(fn: (profiler: Profiler) => unknown, options?: ProfilerOptions): Profiler;
export function profile(
  fn: (profiler: Profiler) => unknown,
  options?: ProfilerOptions,
): Profiler | Promise<Profiler> {
  checkFunction('profile', 'the first argument', fn);
  const profiler = new Profiler(options).start();
  let result: unknown;
  try {
    result = fn(profiler);
  } finally {
    if (!isThenable(result)) profiler.stop();
  }
  if (!isThenable(result)) return profiler;
  return Promise.resolve(result)
    .finally(() => profiler.stop())
    .then(() => profiler);
}

/** Runs `fn` as a named range and returns its result. An async `fn` gives an `isAsync` event. */
export function recordFunction<T>(name: string, fn: () => T): T {
  if (typeof name !== 'string')
    throw invalid(`recordFunction: the name must be a string, not ${show(name)}`);
  checkFunction('recordFunction', 'the second argument', fn);
  const recording = currentRecording();
  return recording ? recording.record(name, fn) : fn();
}
