// The parsers are generators that yield when they need bytes, so that one parser serves both a
// synchronous decode and a streaming load.
import { RushlightError } from '../runtime/errors';

/** Bytes [start, end) of the file, or null for whatever comes next. */
export type Request = readonly [start: number, end: number] | null;

/** A parser. The answer to a request is empty at the end, and valid until the next request. */
export type Reading<T> = Generator<Request, T, Uint8Array>;

/** The most that is decoded or checksummed at once. */
export const PIECE_BYTES = 2 ** 18;

export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** `problem` continues a sentence about the file, as in "is truncated". */
export const malformed = (problem: string): RushlightError => new RushlightError('FORMAT', problem);

export const viewOf = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A little-endian integer, which is inexact above 2^53. */
export const readInteger = (bytes: Uint8Array, at: number, size: number): number =>
  bytes.subarray(at, at + size).reduceRight((value, byte) => value * 256 + byte, 0);

/** It copies the bytes, since browsers refuse to decode a view of shared memory. */
export const decodeText = (bytes: Uint8Array): string =>
  new TextDecoder('utf-8', { ignoreBOM: true }).decode(new Uint8Array(bytes));

export const encodeText = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Bytes in order. What it returns without copying is valid until the next call. */
export class Input {
  /** How many bytes have been taken. */
  position = 0;

  /** What the bytes are, for messages. */
  description = 'a file';

  private pending = NO_BYTES;

  /** `size` is Infinity where it is unknown. */
  constructor(
    private readonly next: () => Reading<Uint8Array>,
    readonly size: number,
  ) {}

  /** A reader of `bytes` alone. */
  static of(bytes: Uint8Array): Input {
    // biome-ignore lint/correctness/useYield: there is nothing more to ask for.
    const input = new Input(function* () {
      return NO_BYTES;
    }, bytes.length);
    input.pending = bytes;
    return input;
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
      const more = yield* this.next();
      this.pending = held.length ? new Uint8Array(held.length + more.length) : more;
      if (held.length) {
        this.pending.set(held);
        this.pending.set(more, held.length);
      }
      if (more.length === 0) break;
    }
    return this.pending;
  }

  /** Up to `most` bytes, and none only at the end. */
  *some(most: number): Reading<Uint8Array> {
    const bytes = (yield* this.peek(1)).subarray(0, Math.min(most, PIECE_BYTES));
    this.pending = this.pending.subarray(bytes.length);
    this.position += bytes.length;
    return bytes;
  }

  /** Passes the next `count` bytes to `use`, in pieces. */
  *stream(count: number, use?: (bytes: Uint8Array, offset: number) => void): Reading<void> {
    this.expect(count);
    for (let done = 0; done < count; ) {
      const bytes = yield* this.some(count - done);
      if (bytes.length === 0) this.expect(count - done, this.position);
      use?.(bytes, done);
      done += bytes.length;
    }
  }

  /** A copy of the next `count` bytes. */
  *take(count: number): Reading<Uint8Array<ArrayBuffer>> {
    this.expect(count);
    const copy = allocateBytes(count);
    yield* this.stream(count, (bytes, offset) => copy.set(bytes, offset));
    return copy;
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
