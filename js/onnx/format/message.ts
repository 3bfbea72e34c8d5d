// Protobuf messages, split into their fields as they are asked for. The numbers of the fields are
// those of onnx.proto.
import { PbfReader } from 'pbf';
import { malformed } from '../errors';

const VARINT = 0;
export const DELIMITED = 2;
const FIXED_SIZES: Record<number, number | undefined> = { 1: 8, 5: 4 };

export interface Field {
  number: number;
  type: number;
  /** Places in the file: of the field's tag, of its contents, and past its end. */
  tag: number;
  start: number;
  end: number;
}

const broken = (at: number) =>
  malformed(`the file is truncated, or is not an ONNX model: it goes wrong at byte ${at}`);

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

// The reader itself runs past an end without a word.
function varint(reader: PbfReader, end: number): number {
  const start = reader.pos;
  try {
    const value = reader.readVarint(true);
    if (reader.pos <= end) return value;
  } catch {}
  throw broken(start);
}

export class Message {
  readonly fields: Field[] = [];

  /** `place` is the field that holds the message, or else the whole file. */
  constructor(
    private readonly reader: PbfReader,
    readonly place: Field,
  ) {
    for (reader.pos = place.start; reader.pos < place.end; ) {
      const tag = reader.pos;
      const key = varint(reader, place.end);
      const type = key & 7;
      const size = type === DELIMITED ? varint(reader, place.end) : (FIXED_SIZES[type] ?? -1);
      const start = reader.pos;
      if (type === VARINT) varint(reader, place.end);
      else if (size >= 0 && start + size <= place.end) reader.pos += size;
      else throw broken(tag);
      if (key < 8) throw broken(tag);
      this.fields.push({ number: key >>> 3, type, tag, start, end: reader.pos });
    }
  }

  static of(file: Uint8Array): Message {
    const place = { number: 0, type: DELIMITED, tag: 0, start: 0, end: file.length };
    return new Message(new PbfReader(file), place);
  }

  /** A stretch of the file, without a copy. */
  slice(start: number, end: number): Uint8Array {
    return (this.reader.buf as Uint8Array).subarray(start, end);
  }

  open(field: Field): Message {
    if (field.type !== DELIMITED) throw broken(field.tag);
    return new Message(this.reader, field);
  }

  private all(number: number): Field[] {
    return this.fields.filter((field) => field.number === number);
  }

  has(number: number): boolean {
    return this.fields.some((field) => field.number === number);
  }

  messages(number: number): Message[] {
    return this.all(number).map((field) => this.open(field));
  }

  message(number: number): Message | undefined {
    return this.messages(number).at(-1);
  }

  /** The contents of each such field. Repeated numbers lie end to end in them, packed or not. */
  chunks(number: number): Uint8Array[] {
    return this.all(number).map(({ start, end }) => this.slice(start, end));
  }

  texts(number: number): string[] {
    return this.chunks(number).map((bytes) => decoder.decode(bytes));
  }

  text(number: number): string {
    return this.texts(number).at(-1) ?? '';
  }

  /** They are inexact above 2^53, where attributes only ever mean "as far as it goes". */
  ints(number: number): number[] {
    return this.varints(number, (value) => value);
  }

  int(number: number): number {
    return this.ints(number).at(-1) ?? 0;
  }

  bigints(number: number): bigint[] {
    return this.varints(number, (value, start) =>
      Number.isSafeInteger(value)
        ? BigInt(value)
        : this.slice(start, this.reader.pos).reduceRight((n, b) => (n << 7n) | BigInt(b & 127), 0n),
    );
  }

  private varints<T>(number: number, convert: (value: number, start: number) => T): T[] {
    const { reader } = this;
    const values: T[] = [];
    for (const { start, end } of this.all(number)) {
      for (reader.pos = start; reader.pos < end; ) {
        const at = reader.pos;
        values.push(convert(varint(reader, end), at));
      }
    }
    return values;
  }

  floats(number: number): number[] {
    const { reader } = this;
    const values: number[] = [];
    for (const { tag, start, end } of this.all(number)) {
      if ((end - start) % 4) throw broken(tag);
      for (reader.pos = start; reader.pos < end; ) values.push(reader.readFloat());
    }
    return values;
  }

  /** A repeated StringStringEntryProto. */
  entries(number: number): Map<string, string> {
    return new Map(this.messages(number).map((entry) => [entry.text(1), entry.text(2)]));
  }
}
