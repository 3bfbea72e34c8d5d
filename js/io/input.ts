// The parsers are generators that yield when they need bytes, so that one parser serves both a
// synchronous decode and a streaming load.
import { RushlightError } from '../runtime/errors';

/** Asks for some bytes from position `at` on. A source that cannot seek gives what comes next. */
export interface Request {
  at: number;
  /** Where the bytes are going. The source may put them there itself. */
  into?: Uint8Array;
}

/** A parser. The answer to a request is empty at the end, and valid until the next request. */
export type Reading<T> = Generator<Request, T, Uint8Array>;

/** The most that is decoded or checksummed at once. */
export const PIECE_BYTES = 2 ** 18;

/** How deep the values of a file may nest. */
export const MOST_DEPTH = 200;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** `problem` continues a sentence about the file, as in "is truncated". */
export const malformed = (problem: string): RushlightError => new RushlightError('FORMAT', problem);

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A little-endian integer, which is inexact above 2^53. */
export function readInteger(bytes: Uint8Array, at: number, size: number): number {
  let value = 0;
  for (let i = Math.min(at + size, bytes.length) - 1; i >= at; i--) value = value * 256 + bytes[i];
  return value;
}

export { decodeText } from '../runtime/text';

export const encodeText = (text: string): Uint8Array => new TextEncoder().encode(text);

export function joinBytes(pieces: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = allocateBytes(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** Bytes in order. What it returns without copying is valid until the next call. */
export class Input {
  position = 0;

  /** What the bytes are, for messages. */
  description = 'a file';

  /** If set, sees every byte that is taken. */
  watch?: (bytes: Uint8Array) => void;

  private pending = NO_BYTES;

  /** `size` is Infinity where it is unknown. */
  constructor(
    private readonly next: (request: Request) => Reading<Uint8Array>,
    readonly size: number,
    readonly canSeek = false,
  ) {}

  /** A reader of `bytes` alone. */
  static of(bytes: Uint8Array): Input {
    // biome-ignore lint/correctness/useYield: there is nothing to wait for.
    const next = function* ({ at }: Request): Reading<Uint8Array> {
      return bytes.subarray(at);
    };
    return new Input(next, bytes.length, true);
  }

  /** Throws at once if `count` more bytes are known not to be there. */
  expect(count: number, end = this.size): void {
    if (this.position + count <= end) return;
    throw malformed(
      `is ${this.description} that is truncated, or whose header is wrong: it needs ${this.position + count} bytes but has ${end}`,
    );
  }

  /** The bytes at hand, without taking them: at least `count`, unless the end comes first. */
  *peek(count: number): Reading<Uint8Array> {
    while (this.pending.length < count) {
      const held = new Uint8Array(this.pending);
      const more = yield* this.next({ at: this.position + held.length });
      this.pending = held.length ? joinBytes([held, more]) : more;
      if (more.length === 0) break;
    }
    return this.pending;
  }

  /** Up to `most` bytes, and none only at the end. */
  *some(most: number, into?: Uint8Array): Reading<Uint8Array> {
    if (this.pending.length === 0) this.pending = yield* this.next({ at: this.position, into });
    const bytes = this.pending.subarray(0, Math.min(most, PIECE_BYTES));
    this.pending = this.pending.subarray(bytes.length);
    this.position += bytes.length;
    this.watch?.(bytes);
    return bytes;
  }

  /** Takes the next `count` bytes, and copies them to `target` if there is one. */
  private *consume(count: number, target?: Uint8Array): Reading<void> {
    this.expect(count);
    for (let done = 0; done < count; ) {
      const rest = target?.subarray(done);
      const bytes = yield* this.some(count - done, rest);
      if (bytes.length === 0) this.expect(count - done, this.position);
      if (bytes.buffer !== rest?.buffer || bytes.byteOffset !== rest.byteOffset) rest?.set(bytes);
      done += bytes.length;
    }
  }

  fill(target: Uint8Array): Reading<void> {
    return this.consume(target.length, target);
  }

  /** A copy of the next `count` bytes. */
  *take(count: number): Reading<Uint8Array<ArrayBuffer>> {
    this.expect(count);
    const copy = allocateBytes(count);
    yield* this.fill(copy);
    return copy;
  }

  /** A copy of all that is left, which must not be over `most` bytes. */
  *takeRest(most = Infinity): Reading<Uint8Array<ArrayBuffer>> {
    const tooLong = () => malformed(`is ${this.description} of over ${most} bytes`);
    if (this.canSeek && this.size - this.position > most) throw tooLong();
    if (this.canSeek) return yield* this.take(this.size - this.position);
    const end = this.position + most;
    const pieces = [];
    while ((yield* this.peek(1)).length > 0) {
      pieces.push(new Uint8Array(yield* this.some(Infinity)));
      if (this.position > end) throw tooLong();
    }
    return joinBytes(pieces);
  }

  /** Only where `canSeek` is true. */
  seek(position: number): void {
    const ahead = position - this.position;
    this.expect(ahead);
    this.pending = ahead >= 0 ? this.pending.subarray(ahead) : NO_BYTES;
    this.position = position;
  }

  *skip(count: number): Reading<void> {
    if (this.canSeek) this.seek(this.position + count);
    else yield* this.consume(count);
  }

  *expectEnd(): Reading<void> {
    if ((yield* this.peek(1)).length === 0) return;
    throw malformed(
      `is ${this.description} that goes on after the ${this.position} bytes that its header accounts for`,
    );
  }
}

export function allocateBytes(count: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(count);
  } catch (cause) {
    throw new RushlightError('OUT_OF_MEMORY', `cannot make an array of ${count} bytes`, { cause });
  }
}
