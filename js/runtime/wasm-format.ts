// Reading WebAssembly's binary format, which core dumps share with modules.

import { RushlightError } from './errors';
import { decodeText } from './text';

export const HEADER = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
export const SECTION = { custom: 0, memory: 5, global: 6, code: 10, data: 11 };
export const OPCODE = { i32: 0x7f, i32Const: 0x41, end: 0x0b };
export const PAGE_BYTES = 65536;

/** Bytes that need not be in memory: a file, or the heap inside a dump. */
export interface ByteSource {
  size: number;
  /** The range is inside the source. The result may be a view, and must not be changed. */
  read(offset: number, length: number): Uint8Array;
}

export const sourceOf = (bytes: Uint8Array): ByteSource => ({
  size: bytes.length,
  read: (offset, length) => bytes.subarray(offset, offset + length),
});

export const corrupt = (what: string): RushlightError =>
  new RushlightError('FORMAT', `the core dump is truncated or corrupt: ${what}`);

/** Reads forwards, and never past `end`. */
export class Cursor {
  constructor(
    readonly source: ByteSource,
    public position = 0,
    readonly end = source.size,
  ) {}

  get remaining(): number {
    return this.end - this.position;
  }

  /** Passes over `length` bytes and returns where they start. */
  skip(length: number): number {
    if (length > this.remaining) throw corrupt(`it ends early, at byte ${this.end}`);
    this.position += length;
    return this.position - length;
  }

  bytes(length: number): Uint8Array {
    return this.source.read(this.skip(length), length);
  }

  byte(): number {
    return this.bytes(1)[0];
  }

  expect(...bytes: number[]): void {
    if (bytes.some((byte) => this.byte() !== byte)) {
      throw corrupt(`byte ${this.position - 1} has an unexpected value`);
    }
  }

  /** LEB128. A signed number comes back in two's complement, as an address is meant. */
  number(signed = false, mostBytes = 5): number {
    let value = 0;
    for (let i = 0; i < mostBytes; i++) {
      const byte = this.byte();
      value += (byte & 127) * 128 ** i;
      if (byte > 127) continue;
      return signed ? (byte & 64 ? value - 128 ** (i + 1) : value) >>> 0 : value;
    }
    throw corrupt(`the number before byte ${this.position} is too long`);
  }

  /** A part that starts with its length. */
  sized(): Cursor {
    const start = this.skip(this.number());
    return new Cursor(this.source, start, this.position);
  }

  text(most: number): string {
    const length = this.number();
    if (length > most) throw corrupt(`the text at byte ${this.position} is too long`);
    return decodeText(this.bytes(length));
  }

  list<T>(item: () => T, most = this.remaining): T[] {
    const length = this.number();
    if (length > most) throw corrupt(`the list at byte ${this.position} is too long`);
    const items = [];
    while (items.length < length) items.push(item());
    return items;
  }
}

const MOST_SECTIONS = 1024;

/** The sections in order. A custom one is keyed by its name, and its body starts after that. */
export function readSections(source: ByteSource): { key: number | string; body: Cursor }[] {
  const file = new Cursor(source);
  if (HEADER.some((byte) => file.byte() !== byte)) {
    throw new RushlightError('FORMAT', 'this is not a core dump: it has no WebAssembly header');
  }
  const sections = [];
  while (file.remaining > 0) {
    if (sections.length === MOST_SECTIONS) throw corrupt('it has too many sections');
    const id = file.byte();
    const body = file.sized();
    sections.push({ key: id === SECTION.custom ? body.text(1024) : id, body });
  }
  return sections;
}
