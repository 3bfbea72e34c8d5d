import { invalid } from '../runtime/errors';

/** A span of time, in microseconds since the profiler started. */
export class Interval {
  /** When it began, in microseconds since the profiler started. Example: `1250.5`. */
  start: number;
  /** When it ended, in microseconds since the profiler started. Example: `1310.25`. */
  end: number;

  /** @internal */
  constructor(start: number, end: number) {
    this.start = start;
    this.end = end;
  }

  /** Its length in microseconds. Example: `59.75`. */
  elapsedUs(): number {
    return this.end - this.start;
  }
}

/** The shape of an argument: `[]` unless it is a tensor, and a list of shapes for a list of tensors. */
export type InputShape = number[] | number[][];

/** @internal */
export const SCOPE = { operator: 0, backward: 1, range: 7 } as const;

/** One call of an op, one backward node, or one range. */
export class FunctionEvent {
  /** A number that no other event of the profile has. Example: `17`. */
  id: number;
  /** The op's name, its backward node's, or the range's. Example: `'Conv2dBackward'`. */
  name: string;
  /** What `keyAverages` groups by, which equals `name`. Example: `'ProfilerStep*'`. */
  key: string;
  /** The name in traces, where a step keeps its number. Example: `'ProfilerStep#3'`. */
  traceName: string;
  /** When it ran, in microseconds since the profiler started. Example: `timeRange.elapsedUs()` is `59.75`. */
  timeRange: Interval;
  /** The thread that made the call. The pool's threads work inside its events. Example: `1`, always. */
  thread = 1;
  /** For a backward node, the thread of its forward call, and otherwise null. Example: `1`. */
  fwdThread: number | null;
  /** The event that directly encloses this one. Example: `null` at the top level. */
  cpuParent: FunctionEvent | null = null;
  /** The events directly inside this one, in order. Example: the `matmul` calls of a `MatmulBackward`. */
  cpuChildren: FunctionEvent[] = [];
  /** The number of calls. Example: `1`, always. */
  count = 1;
  /** Bytes allocated minus bytes freed, children included. Needs `profileMemory`. Example: `-4096`. */
  cpuMemoryUsage = 0;
  /** The most bytes that it held at once above the level at its start. Needs `profileMemory`. Example: `8192`. */
  cpuMemoryPeak = 0;
  /** The shape of each argument, or of each incoming gradient. Needs `recordShapes`. Example: `[[2, 3], []]`. */
  inputShapes: InputShape[] = [];
  /** The strides of each argument, in elements. Needs `recordShapes`. Example: `[[3, 1], []]`. */
  inputStrides: InputShape[] = [];
  /** The dtype of each argument, or `''` if it is not a tensor. Needs `recordShapes`. Example: `['float32', '']`. */
  inputDtypes: string[] = [];
  /** The value of each argument, or null for a tensor. Needs `recordShapes`. Example: `[null, 1]`. */
  concreteInputs: unknown[] = [];
  /** The calling frames, innermost first. Backward nodes have their forward call's. Needs `withStack`. Example: `['step (train.mjs:40:7)']`. */
  stack: string[] = [];
  /** Floating-point operations, each counted in one event only. Needs `withFlops`. Example: `48` for a 2x3 by 3x4 product. */
  flops = 0;
  /** The number that a forward call shares with its backward node, or -1. Example: `12`. */
  sequenceNr = -1;
  /** 0 for an op, 1 for a backward node and 7 for a range. Example: `7`. */
  scope: number;
  /** Whether it is a range and not an op or a backward node. Example: `true` for `recordFunction`. */
  isUserAnnotation: boolean;
  /** Whether it spans an `await`, which puts it outside the tree with no self time. Example: `true` for `'DataLoader.next'`. */
  isAsync = false;

  /** @internal */
  constructor(id: number, traceName: string, scope: number, start: number) {
    this.id = id;
    this.name = /^ProfilerStep#\d+$/.test(traceName) ? 'ProfilerStep*' : traceName;
    this.key = this.name;
    this.traceName = traceName;
    this.timeRange = new Interval(start, start);
    this.fwdThread = scope === SCOPE.backward ? this.thread : null;
    this.scope = scope;
    this.isUserAnnotation = scope === SCOPE.range;
  }

  /** Its duration in microseconds, children included. Example: `59.75`. */
  get cpuTimeTotal(): number {
    return this.timeRange.elapsedUs();
  }

  /** Its duration less that of its children, in microseconds. Example: `4.5`. */
  get selfCpuTimeTotal(): number {
    if (this.isAsync) return 0;
    return this.cpuChildren.reduce((rest, child) => rest - child.cpuTimeTotal, this.cpuTimeTotal);
  }

  /** Microseconds per call, which for one event equals `cpuTimeTotal`. Example: `59.75`. */
  get cpuTime(): number {
    return this.cpuTimeTotal;
  }

  /** Bytes allocated minus bytes freed, without its children. Needs `profileMemory`. Example: `32`. */
  get selfCpuMemoryUsage(): number {
    return this.cpuChildren.reduce(
      (rest, child) => rest - child.cpuMemoryUsage,
      this.cpuMemoryUsage,
    );
  }
}

/** The sums over a group of events. */
export class FunctionEventAvg {
  /** The name that its events share, or null while it has none. Example: `'conv2d'`. */
  key: string | null = null;
  /** The number of calls. Example: `6`. */
  count = 0;
  /** The sum of their durations in microseconds, children included. Example: `358.5`. */
  cpuTimeTotal = 0;
  /** The sum of their self times in microseconds. Example: `27`. */
  selfCpuTimeTotal = 0;
  /** Bytes allocated minus bytes freed over all the calls, children included. Example: `24576`. */
  cpuMemoryUsage = 0;
  /** The same in bytes, without their children. Example: `192`. */
  selfCpuMemoryUsage = 0;
  /** The largest `cpuMemoryPeak` of any one call, in bytes. Example: `8192`. */
  cpuMemoryPeak = 0;
  /** The sum of their floating-point operations. Example: `288`. */
  flops = 0;
  /** The shapes that its events share, if they were grouped by them. Example: `[[2, 3], [3, 4]]`. */
  inputShapes: InputShape[] = [];
  /** The frames that its events share, if they were grouped by them. Example: `['step (train.mjs:40:7)']`. */
  stack: string[] = [];
  /** The parent of its first event. Example: `null` at the top level. */
  cpuParent: FunctionEvent | null = null;
  /** The children of its first event. Example: `[]`. */
  cpuChildren: FunctionEvent[] = [];
  /** 0 for ops, 1 for backward nodes and 7 for ranges. Example: `0`. */
  scope = 0;
  /** Whether its events are ranges. Example: `false`. */
  isUserAnnotation = false;
  /** Whether its events span an `await`. Example: `false`. */
  isAsync = false;

  /** @internal */
  readonly members: FunctionEvent[] = [];

  /** The mean microseconds per call, children included. Example: `59.75`. */
  get cpuTime(): number {
    return this.count === 0 ? 0 : this.cpuTimeTotal / this.count;
  }

  /** Adds an event or a group with the same key. Example: `new FunctionEventAvg().add(event)`. */
  add(other: FunctionEvent | FunctionEventAvg): this {
    if (!(other instanceof FunctionEvent || other instanceof FunctionEventAvg)) {
      throw invalid('add: expected a FunctionEvent or a FunctionEventAvg');
    }
    if (this.key === null) {
      const { key, cpuParent, cpuChildren, scope, isUserAnnotation, isAsync } = other;
      Object.assign(this, { key, cpuParent, cpuChildren, scope, isUserAnnotation, isAsync });
    }
    if (other.key !== this.key) throw invalid(`add: cannot add '${other.key}' to '${this.key}'`);
    return this.include(other);
  }

  /** @internal Adds without regard to keys. */
  include(other: FunctionEvent | FunctionEventAvg): this {
    this.count += other.count;
    this.cpuTimeTotal += other.cpuTimeTotal;
    this.selfCpuTimeTotal += other.selfCpuTimeTotal;
    this.cpuMemoryUsage += other.cpuMemoryUsage;
    this.selfCpuMemoryUsage += other.selfCpuMemoryUsage;
    this.cpuMemoryPeak = Math.max(this.cpuMemoryPeak, other.cpuMemoryPeak);
    this.flops += other.flops;
    for (const event of other instanceof FunctionEvent ? [other] : other.members)
      this.members.push(event);
    return this;
  }
}
