// Builds events from the log that src/observe/profiler.h describes. Nesting comes from the order of
// the records, since a coarse clock gives many of them the same time.
import { CHOICES } from '../generated/signatures';
import { backwardName } from '../runtime/crash-record';
import { DTYPES } from '../runtime/dtypes';
import { FunctionEvent, SCOPE } from './event';
import type { Recording } from './recording';

const [ENTER, LEAVE, SETTLE, MEMORY, OPEN] = [0, 1, 2, 3, 4];

/** An allocation or a free. */
export interface MemoryRecord {
  time: number;
  bytes: number;
  address: number;
  total: number;
}

interface Argument {
  kind: string;
  shape: number[] | number[][];
  strides: number[] | number[][];
  dtype: string;
  value: unknown;
}

class Reader {
  private chunk = 0;
  private at = 0;

  constructor(private readonly chunks: Float64Array[]) {}

  get isDone(): boolean {
    while (this.at === this.chunks[this.chunk]?.length) [this.chunk, this.at] = [this.chunk + 1, 0];
    return this.chunk === this.chunks.length;
  }

  // A crash can cut the log in the middle of a record.
  word(): number {
    return this.isDone ? 0 : this.chunks[this.chunk][this.at++];
  }

  list<T>(count: number, read: () => T): T[] {
    // An array that grows by `push` has room to spare, which adds up over a million events.
    const items = new Array<T>(Math.max(count, 0));
    for (let i = 0; i < count; i++) items[i] = read();
    return items;
  }

  words(count: number): number[] {
    return this.list(count, () => this.word());
  }

  name(): string {
    const bytes = new Uint8Array(this.word());
    for (let i = 0, packed = 0; i < bytes.length; i++) {
      packed = i % 6 === 0 ? this.word() : Math.floor(packed / 256);
      bytes[i] = packed % 256;
    }
    return DECODER.decode(bytes);
  }

  tensor(): Argument {
    const [dtype, isNumber, number, rank] = this.words(4);
    const [shape, strides] = [this.words(rank), this.words(rank)];
    const value = !isNumber ? null : DTYPES[dtype] === 'bool' ? number !== 0 : number;
    return { kind: 'T', shape, strides, dtype: isNumber ? '' : DTYPES[dtype], value };
  }

  argument(): Argument {
    const kind = String.fromCharCode(this.word());
    const count = this.word();
    const plain = (value: unknown) => ({ kind, shape: [], strides: [], dtype: '', value });
    if (kind === 'l') return plain(count < 0 ? null : this.words(count));
    if (kind === 'L') {
      const items = this.list(count, () => this.tensor());
      const [shape, strides] = [
        items.map((t) => t.shape),
        items.map((t) => t.strides),
      ] as number[][][];
      return { kind, shape, strides, dtype: items[0]?.dtype ?? '', value: null };
    }
    if (count === 0) return plain(null);
    if (kind === 'T' || kind === 'M') return this.tensor();
    const value = this.word();
    return plain(kind === 'b' ? value !== 0 : kind === 'd' ? DTYPES[value] : value);
  }
}

const DECODER = /* @__PURE__ */ new TextDecoder();

// The log has a string argument as its place among the choices.
function concreteValue(name: string, { kind, value }: Argument, place: number): unknown {
  if (kind !== 'c' || value === null) return value;
  return CHOICES[`${name.replace(/_$/, '')} ${place}`]?.[value as number] ?? value;
}

interface OpenEvent {
  event: FunctionEvent;
  range: number;
  startBytes: number;
}

/** Adds the events and allocations of a recording to the lists. */
export class LogParser {
  private readonly open: OpenEvent[] = [];
  private readonly log: Reader;
  private readonly lists = new Map<string, unknown>();
  private level = 0;
  private settling: FunctionEvent | null = null;

  constructor(
    private readonly recording: Recording,
    private readonly events: FunctionEvent[],
    private readonly memory: MemoryRecord[],
  ) {
    this.log = new Reader(recording.chunks);
  }

  parse(): void {
    const { log, open } = this;
    let time = 0;
    while (!log.isDone) {
      const kind = log.word();
      if (kind !== MEMORY) this.settling = null;
      if (kind === SETTLE) continue;
      time = Math.max(time, log.word());
      if (kind === ENTER) this.enter(time);
      else if (kind === LEAVE) this.leave(time);
      else if (kind === MEMORY) this.allocate(time);
      else if (kind === OPEN) this.openRange(time, log.word());
      else this.closeRange(time, log.word());
    }
    while (open.length > 0) this.finish(this.recording.wasCut ? time : this.recording.end);
  }

  private begin(
    name: string,
    scope: number,
    time: number,
    stack: number,
    range: number,
  ): FunctionEvent {
    const event = new FunctionEvent(this.events.length + 1, name, scope, time);
    event.cpuParent = this.open.at(-1)?.event ?? null;
    event.cpuParent?.cpuChildren.push(event);
    event.stack = this.recording.stacks[stack] ?? [];
    this.events.push(event);
    this.open.push({ event, range, startBytes: this.level });
    return event;
  }

  private finish(time: number): FunctionEvent {
    const { event } = this.open.pop() as OpenEvent;
    event.timeRange.end = time;
    return event;
  }

  /** A loop repeats a few shapes many times, so events share equal lists. */
  private shared<T>(list: T[]): T[] {
    const key = JSON.stringify(list);
    if (!this.lists.has(key)) this.lists.set(key, list);
    return this.lists.get(key) as T[];
  }

  private enter(time: number): void {
    const { log } = this;
    const [isBackward, stack] = log.words(2);
    const op = log.name();
    const name = isBackward ? backwardName(op) : op;
    const event = this.begin(name, isBackward ? SCOPE.backward : SCOPE.operator, time, stack, -1);
    const args = log.list(log.word(), () => log.argument());
    event.inputShapes = this.shared(args.map(({ shape }) => shape));
    event.inputStrides = this.shared(args.map(({ strides }) => strides));
    event.inputDtypes = this.shared(args.map(({ dtype }) => dtype));
    event.concreteInputs = args.map((arg, place) => concreteValue(op, arg, place));
  }

  private leave(time: number): void {
    const [sequence, flops] = this.log.words(2);
    // Recording can start inside a custom Function, whose own start is then missing.
    if (!this.open.some(({ range }) => range < 0)) return;
    while ((this.open.at(-1) as OpenEvent).range >= 0) this.finish(time);
    const event = this.finish(time);
    if (sequence > 0) event.sequenceNr = sequence;
    if (this.recording.options.withFlops) event.flops = flops;
    if (event.scope === SCOPE.operator) this.settling = event;
  }

  private allocate(time: number): void {
    const [bytes, address, total] = this.log.words(3);
    this.memory.push({ time, bytes, address, total });
    this.level += bytes;
    if (this.settling) this.settling.cpuMemoryUsage += bytes;
    for (const { event, startBytes } of this.open) {
      event.cpuMemoryUsage += bytes;
      event.cpuMemoryPeak = Math.max(event.cpuMemoryPeak, this.level - startBytes);
    }
    if (this.open.length > 0 || this.settling) return;
    this.begin('[memory]', SCOPE.operator, time, -1, -1).cpuMemoryUsage = bytes;
    this.finish(time);
  }

  private openRange(time: number, number: number): void {
    const range = this.recording.ranges[number];
    if (!range) return;
    const event = this.begin(range.name, SCOPE.range, time, range.stack, number);
    if (!range.isAsync) return;
    this.finish(Math.min(range.end ?? Infinity, this.recording.end));
    event.isAsync = true;
    event.cpuParent?.cpuChildren.pop();
    event.cpuParent = null;
  }

  // A step can end inside a range, which then ends with it.
  private closeRange(time: number, number: number): void {
    const place = this.open.findLastIndex(({ range }) => range === number);
    while (place >= 0 && this.open.length > place) this.finish(time);
  }
}
