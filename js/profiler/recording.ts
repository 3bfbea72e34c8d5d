// One stretch of recording: the core's log, and the ranges and stacks that it refers to by number.
import { batchWait } from '../data/observe';
import { moduleObserver } from '../nn/observer';
import { type Core, liveCore, provideImport } from '../runtime/core';
import { isThenable } from '../runtime/options';
import { userFrames } from '../runtime/user-frames';

declare module '../runtime/exports' {
  interface CoreExports {
    startProfiler(shapes: boolean, memory: boolean, stacks: boolean, maxEvents: number): void;
    stopProfiler(): void;
    openRange(range: number): number;
    closeRange(range: number): void;
  }
}

export interface RecordingOptions {
  recordShapes: boolean;
  profileMemory: boolean;
  withFlops: boolean;
  withStack: boolean;
  withModules: boolean;
  maxEvents: number;
}

export interface Range {
  name: string;
  stack: number;
  isAsync: boolean;
  /** When an async range settled, if it has. */
  end: number | null;
}

let current: Recording | null = null;

export const currentRecording = (): Recording | null => current;

provideImport('profilerNow', () => current?.now());
provideImport('profilerTakeStack', () => current?.takeStack());
provideImport('profilerDrain', (address: number, words: number, dropped: number) =>
  current?.drain(address, words, dropped),
);

export class Recording {
  readonly chunks: Float64Array[] = [];
  readonly ranges: Range[] = [];
  readonly stacks: string[][] = [];
  readonly startBytes: number;
  droppedEvents = 0;
  end = 0;
  /** Whether a crash or a reset ended the log. */
  wasCut = false;

  private readonly core: Core = liveCore();
  private readonly stackNumbers = new Map<string, number>();

  /** `origin` is the time, on performance.now(), that events count from. */
  constructor(
    readonly options: RecordingOptions,
    private readonly origin: number,
  ) {
    const { recordShapes, withFlops, profileMemory, withStack, withModules, maxEvents } = options;
    const { exports } = this.core;
    this.startBytes = exports.allocatedBytes() >>> 0;
    current = this;
    exports.startProfiler(recordShapes || withFlops, profileMemory, withStack, maxEvents);
    batchWait.begin = (isAsync) => {
      const range = this.open('DataLoader.next');
      if (!isAsync) return () => this.close(range);
      this.close(range);
      return this.makeAsync(range);
    };
    if (withModules) {
      moduleObserver.wrap = (module, run) =>
        this.record(`nn.Module: ${module.constructor.name}`, run);
    }
  }

  stop(): void {
    this.end = this.now();
    this.wasCut = this.core.crash !== null;
    try {
      this.core.exports.stopProfiler();
    } catch (error) {
      // A dead core hands over the rest of its log, and then the import throws.
      if (!this.wasCut) throw error;
    }
    current = null;
    batchWait.begin = null;
    moduleObserver.wrap = null;
  }

  now(): number {
    return (performance.now() - this.origin) * 1000;
  }

  takeStack(): number {
    const frames = userFrames();
    const text = frames.join('\n');
    if (!this.stackNumbers.has(text)) this.stackNumbers.set(text, this.stacks.push(frames) - 1);
    return this.stackNumbers.get(text) as number;
  }

  drain(address: number, words: number, dropped: number): void {
    this.droppedEvents = dropped >>> 0;
    this.chunks.push(this.core.f64.slice(address >>> 3, (address >>> 3) + words));
  }

  private get isLive(): boolean {
    return current === this && this.core.crash === null;
  }

  /** Returns the range's number, or -1 if it is not recorded. */
  open(name: string): number {
    const stack = this.options.withStack ? this.takeStack() : -1;
    if (!this.isLive || !this.core.exports.openRange(this.ranges.length)) return -1;
    return this.ranges.push({ name, stack, isAsync: false, end: null }) - 1;
  }

  close(range: number): void {
    if (range >= 0 && this.isLive) this.core.exports.closeRange(range);
  }

  /** Returns what to call when the range really ends. */
  private makeAsync(number: number): () => void {
    const range = this.ranges[number] ?? {};
    range.isAsync = true;
    return () => {
      range.end = this.now();
    };
  }

  record<T>(name: string, fn: () => T): T {
    const range = this.open(name);
    try {
      const result = fn();
      return isThenable(result)
        ? (Promise.resolve(result).finally(this.makeAsync(range)) as T)
        : result;
    } finally {
      this.close(range);
    }
  }
}
