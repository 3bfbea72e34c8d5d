// Python's pickle, protocols 2 to 5, as data alone. A file can name only what `Names` knows, and
// nothing in it is ever run.
import { type Input, malformed, NO_BYTES, type Reading, readInteger, viewOf } from './input';

const MOST_BYTES = 2 ** 28;
const MOST_STEPS = 2 ** 24;
const CONTAINER_STEPS = 8;
const MOST_INTEGER_BYTES = 2 ** 12;

// Enough for any instruction but those that give the length of their data.
const WINDOW_BYTES = 600;

/** Keys and values in turn. */
export class Dict {
  constructor(readonly items: unknown[] = []) {}
}

export class PythonSet {
  constructor(readonly items: unknown[] = []) {}
}

/** What a pickle's names and calls mean. Lists and tuples are both arrays. */
export interface Names {
  find(name: string): unknown;
  call(callee: unknown, args: unknown[]): unknown;
  persistent(id: unknown): unknown;
}

export const damagedPickle = (problem: string) =>
  malformed(`is a damaged PyTorch file: ${problem}`);

/** Bounds the time and memory that a file can ask for, however it repeats its parts. */
export class Budget {
  private left = MOST_STEPS;

  spend(steps: number): void {
    this.left -= steps;
    if (this.left >= 0) return;
    throw malformed('is a PyTorch file with too many Python values; keep long lists in tensors');
  }
}

const OP = {
  MARK: 0x28,
  EMPTY_TUPLE: 0x29,
  STOP: 0x2e,
  POP: 0x30,
  POP_MARK: 0x31,
  BINBYTES: 0x42,
  SHORT_BINBYTES: 0x43,
  BINFLOAT: 0x47,
  BININT: 0x4a,
  BININT1: 0x4b,
  BININT2: 0x4d,
  NONE: 0x4e,
  BINPERSID: 0x51,
  REDUCE: 0x52,
  BINSTRING: 0x54,
  SHORT_BINSTRING: 0x55,
  BINUNICODE: 0x58,
  EMPTY_LIST: 0x5d,
  APPEND: 0x61,
  BUILD: 0x62,
  GLOBAL: 0x63,
  APPENDS: 0x65,
  BINGET: 0x68,
  LONG_BINGET: 0x6a,
  BINPUT: 0x71,
  LONG_BINPUT: 0x72,
  SETITEM: 0x73,
  TUPLE: 0x74,
  SETITEMS: 0x75,
  EMPTY_DICT: 0x7d,
  PROTO: 0x80,
  NEWOBJ: 0x81,
  TUPLE1: 0x85,
  TUPLE2: 0x86,
  TUPLE3: 0x87,
  NEWTRUE: 0x88,
  NEWFALSE: 0x89,
  LONG1: 0x8a,
  LONG4: 0x8b,
  SHORT_BINUNICODE: 0x8c,
  BINUNICODE8: 0x8d,
  BINBYTES8: 0x8e,
  EMPTY_SET: 0x8f,
  ADDITEMS: 0x90,
  FROZENSET: 0x91,
  STACK_GLOBAL: 0x93,
  MEMOIZE: 0x94,
  FRAME: 0x95,
  BYTEARRAY8: 0x96,
};

function toInteger(bytes: Uint8Array): number | bigint {
  if (bytes.length > MOST_INTEGER_BYTES)
    throw damagedPickle(`it has an integer of ${bytes.length} bytes`);
  const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).reverse();
  const value = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${digits.join('')}`));
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

let decoder: TextDecoder | undefined;

function toText(bytes: Uint8Array): string {
  try {
    decoder ??= new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
    return decoder.decode(bytes);
  } catch {
    throw damagedPickle('it has a string that is not UTF-8');
  }
}

const asTheyAre = (bytes: Uint8Array) => bytes;

/** The instructions that carry data: the size of its length, and what it becomes. */
const SIZED: Record<number, [number, (bytes: Uint8Array) => unknown] | undefined> = {
  [OP.SHORT_BINUNICODE]: [1, toText],
  [OP.BINUNICODE]: [4, toText],
  [OP.BINUNICODE8]: [8, toText],
  [OP.SHORT_BINSTRING]: [1, toText],
  [OP.BINSTRING]: [4, toText],
  [OP.SHORT_BINBYTES]: [1, asTheyAre],
  [OP.BINBYTES]: [4, asTheyAre],
  [OP.BINBYTES8]: [8, asTheyAre],
  [OP.BYTEARRAY8]: [8, asTheyAre],
  [OP.LONG1]: [1, toInteger],
  [OP.LONG4]: [4, toInteger],
};

const stepsToCopy = (value: unknown): number => {
  if (value instanceof Dict) return value.items.length;
  if (Array.isArray(value)) return value.length;
  return typeof value === 'string' || value instanceof Uint8Array ? value.length / 16 : 0;
};

class Unpickler {
  private readonly stack: unknown[] = [];
  private readonly marks: number[] = [];
  private readonly memo: unknown[] = [];

  // The bytes at hand, which `input` has not yet given up, and the place in them.
  private window = NO_BYTES;
  private at = 0;

  constructor(
    private readonly input: Input,
    private readonly names: Names,
    private readonly budget: Budget,
  ) {}

  *run(): Reading<unknown> {
    const { input } = this;
    const end = input.position + MOST_BYTES;
    for (let isAtEnd = false; ; ) {
      if (!isAtEnd && this.window.length - this.at < WINDOW_BYTES) {
        yield* this.release();
        this.window = yield* input.peek(WINDOW_BYTES);
        isAtEnd = this.window.length < WINDOW_BYTES;
      }
      this.budget.spend(1);
      const op = this.integer(1);
      if (op === OP.STOP) break;
      const sized = SIZED[op];
      if (!sized) {
        this.step(op);
        continue;
      }
      const length = this.integer(sized[0]);
      input.expect(this.at + length);
      if (input.position + length > end)
        throw malformed(`is a PyTorch file whose pickle is over ${MOST_BYTES} bytes`);
      this.budget.spend(sized[1] === toInteger ? length : CONTAINER_STEPS / 2);
      const isAtHand = isAtEnd || this.at + length <= this.window.length;
      if (!isAtHand) yield* this.release();
      this.stack.push(
        sized[1](isAtHand ? new Uint8Array(this.bytes(length)) : yield* input.take(length)),
      );
    }
    yield* this.release();
    return this.pop();
  }

  private *release(): Reading<void> {
    yield* this.input.skip(this.at);
    [this.window, this.at] = [NO_BYTES, 0];
  }

  private advance(count: number): number {
    this.at += count;
    if (this.at <= this.window.length) return this.at - count;
    throw malformed('is a PyTorch file that is truncated: its pickle ends early');
  }

  private bytes(count: number): Uint8Array {
    return this.window.subarray(this.advance(count), this.at);
  }

  private integer(size: number): number {
    return readInteger(this.window, this.advance(size), size);
  }

  private line(): string {
    const length = this.window.subarray(this.at, this.at + WINDOW_BYTES / 2 - 1).indexOf(10);
    if (length < 0) throw damagedPickle('a name in its pickle has no end');
    return toText(new Uint8Array(this.bytes(length + 1))).slice(0, -1);
  }

  private expectItems(count: number): void {
    if (this.stack.length - count >= (this.marks.at(-1) ?? 0)) return;
    throw damagedPickle('its pickle takes a value that is not there');
  }

  private top(): unknown {
    this.expectItems(1);
    return this.stack.at(-1);
  }

  private pop(): unknown {
    this.expectItems(1);
    return this.stack.pop();
  }

  private popSome(count: number): unknown[] {
    this.expectItems(count);
    return this.stack.splice(this.stack.length - count);
  }

  private popToMark(): unknown[] {
    const mark = this.marks.pop();
    if (mark === undefined) throw damagedPickle('its pickle lacks a mark');
    return this.stack.splice(mark);
  }

  private pushContainer(container: unknown): void {
    this.budget.spend(CONTAINER_STEPS);
    this.stack.push(container);
  }

  private extend(Kind: typeof Array | typeof Dict | typeof PythonSet, added: unknown[]): void {
    const target = this.top();
    if (!(target instanceof Kind) || (Kind === Dict && added.length % 2 !== 0)) {
      throw damagedPickle('its pickle adds items to what cannot hold them');
    }
    const items = Array.isArray(target) ? target : (target as Dict).items;
    for (const item of added) items.push(item);
  }

  private remember(key: number): void {
    // Picklers count up from 0 or 1.
    if (key > this.memo.length + 1)
      throw damagedPickle('its pickle numbers its values out of order');
    this.budget.spend(1);
    this.memo[key] = this.top();
  }

  private recall(key: number): unknown {
    if (this.memo[key] !== undefined) return this.memo[key];
    throw damagedPickle('its pickle refers to a value that it never made');
  }

  private find(parts: unknown[]): unknown {
    if (parts.every((part) => typeof part === 'string')) return this.names.find(parts.join('.'));
    throw damagedPickle('its pickle has a name that is not text');
  }

  private call([callee, args]: unknown[]): unknown {
    if (!Array.isArray(args)) throw damagedPickle('its pickle makes a call without arguments');
    this.budget.spend(args.length);
    for (const arg of args) this.budget.spend(stepsToCopy(arg));
    return this.names.call(callee, args);
  }

  private step(op: number): unknown {
    const { stack } = this;
    switch (op) {
      case OP.PROTO:
        if (this.integer(1) <= 5) return;
        throw malformed('is a PyTorch file in a pickle protocol above 5');
      case OP.FRAME:
        return this.advance(8);
      case OP.MARK:
        return this.marks.push(stack.length);
      case OP.POP:
        return this.pop();
      case OP.POP_MARK:
        return this.popToMark();
      case OP.NONE:
        return stack.push(null);
      case OP.NEWTRUE:
        return stack.push(true);
      case OP.NEWFALSE:
        return stack.push(false);
      case OP.BININT1:
        return stack.push(this.integer(1));
      case OP.BININT2:
        return stack.push(this.integer(2));
      case OP.BININT:
        return stack.push(this.integer(4) | 0);
      case OP.BINFLOAT:
        return stack.push(viewOf(this.bytes(8)).getFloat64(0));
      case OP.EMPTY_LIST:
      case OP.EMPTY_TUPLE:
        return this.pushContainer([]);
      case OP.TUPLE1:
      case OP.TUPLE2:
      case OP.TUPLE3:
        return this.pushContainer(this.popSome(op - OP.TUPLE1 + 1));
      case OP.TUPLE:
        return this.pushContainer(this.popToMark());
      case OP.EMPTY_DICT:
        return this.pushContainer(new Dict());
      case OP.EMPTY_SET:
        return this.pushContainer(new PythonSet());
      case OP.FROZENSET:
        return this.pushContainer(new PythonSet(this.popToMark()));
      case OP.APPEND:
        return this.extend(Array, this.popSome(1));
      case OP.APPENDS:
        return this.extend(Array, this.popToMark());
      case OP.SETITEM:
        return this.extend(Dict, this.popSome(2));
      case OP.SETITEMS:
        return this.extend(Dict, this.popToMark());
      case OP.ADDITEMS:
        return this.extend(PythonSet, this.popToMark());
      case OP.BINPUT:
        return this.remember(this.integer(1));
      case OP.LONG_BINPUT:
        return this.remember(this.integer(4));
      case OP.MEMOIZE:
        return this.remember(this.memo.length);
      case OP.BINGET:
        return stack.push(this.recall(this.integer(1)));
      case OP.LONG_BINGET:
        return stack.push(this.recall(this.integer(4)));
      case OP.GLOBAL:
        return stack.push(this.find([this.line(), this.line()]));
      case OP.STACK_GLOBAL:
        return stack.push(this.find(this.popSome(2)));
      case OP.REDUCE:
      case OP.NEWOBJ:
        return this.pushContainer(this.call(this.popSome(2)));
      case OP.BINPERSID:
        return stack.push(this.names.persistent(this.pop()));
      // This sets attributes, such as a state dict's `_metadata`, which are no part of the value.
      case OP.BUILD:
        this.pop();
        if (this.top() instanceof Dict) return;
        throw damagedPickle('its pickle sets the state of what has none');
      default:
        throw damagedPickle(`its pickle has the unknown instruction 0x${op.toString(16)}`);
    }
  }
}

/** Reads the pickle that comes next, and nothing after it. */
export const unpickle = (input: Input, names: Names, budget: Budget): Reading<unknown> =>
  new Unpickler(input, names, budget).run();
