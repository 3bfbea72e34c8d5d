// Zip archives, read from front to back so that a download can be decoded as it arrives.
import { crc32 } from '../generated/internal';
import { invalid, show } from '../runtime/errors';
import { scope } from '../runtime/scope';
import { from } from '../tensor/create';
import { type Part, sizeOfPart, withBytes } from './elements';
import {
  decodeText,
  encodeText,
  Input,
  malformed,
  NO_BYTES,
  PIECE_BYTES,
  type Reading,
  readInteger,
} from './input';

// The signatures of the records.
const MEMBER = 0x04034b50;
const DESCRIPTOR = 0x08074b50;
const LISTING = 0x02014b50;
const END_64 = 0x06064b50;
const END_64_LOCATOR = 0x07064b50;
const END = 0x06054b50;

const IS_ENCRYPTED = 1;
const SIZES_FOLLOW = 8;
const NAME_IS_UTF8 = 0x800;
const [STORED, DEFLATED] = [0, 8];
const IN_ZIP64_FIELD = 0xffffffff;
const MOST_DEFLATE_RATIO = 1032;

export interface Member {
  name: string;
  flags: number;
  method: number;
  crc: number;
  packedSize: number;
  size: number;
  isZip64: boolean;
}

const damaged = (problem: string) => malformed(`is a damaged or truncated zip archive: ${problem}`);

const updateCrc = (crc: number, bytes: Uint8Array): number =>
  bytes.length ? scope(() => crc32(from(bytes), crc).item()) : crc;

export const isZip = (start: Uint8Array): boolean =>
  [MEMBER, END].includes(readInteger(start, 0, 4));

function* nextIs(input: Input, signature: number): Reading<boolean> {
  return readInteger(yield* input.peek(4), 0, 4) === signature;
}

// A member's own header and its listing in the directory share most of their fields.
function* readHeader(input: Input, isListing: boolean): Reading<Member> {
  const fixed = (yield* input.take(isListing ? 46 : 30)).subarray(isListing ? 8 : 6);
  const field = (at: number, size: number) => readInteger(fixed, at, size);
  const member = {
    name: decodeText(yield* input.take(field(20, 2))),
    flags: field(0, 2),
    method: field(2, 2),
    crc: field(8, 4),
    packedSize: field(12, 4),
    size: field(16, 4),
    isZip64: false,
  };
  const extra = yield* input.take(field(22, 2));
  for (let at = 0; at < extra.length; at += 4 + readInteger(extra, at + 2, 2)) {
    if (readInteger(extra, at, 2) !== 1) continue;
    member.isZip64 = true;
    const wide = (['size', 'packedSize'] as const).filter((key) => member[key] === IN_ZIP64_FIELD);
    for (const [i, key] of wide.entries()) member[key] = readInteger(extra, at + 4 + 8 * i, 8);
  }
  if (isListing) yield* input.stream(field(24, 2));
  return member;
}

function* readDirectory(input: Input): Reading<Member[]> {
  const members = [];
  while (yield* nextIs(input, LISTING)) members.push(yield* readHeader(input, true));
  return members;
}

/** The directory at the end of an archive of `size` bytes. */
export function* previewZip(size: number): Reading<Member[]> {
  const tailStart = Math.max(0, size - 2 ** 17);
  const tail = yield [tailStart, size];
  let end = tail.length - 22;
  while (end >= 0 && readInteger(tail, end, 4) !== END) end--;
  if (end < 0) throw damaged('its directory is missing');
  const length = readInteger(tail, end + 12, 4);
  if (end >= 76 && readInteger(tail, end - 20, 4) === END_64_LOCATOR) end -= 76;
  end += tailStart;
  if (length > Math.min(end, 2 ** 28)) return [];
  return yield* readDirectory(Input.of(yield [end - length, end]));
}

// A writer that cannot seek puts the sizes after the data. Data may contain that record's signature,
// so the record is also recognised by the size in it.
function* untilDescriptor(input: Input, start: number, most: number): Reading<Uint8Array> {
  const ahead = (yield* input.peek(12)).subarray(0, most + 11);
  const ends = (at: number) =>
    readInteger(ahead, at, 4) === DESCRIPTOR &&
    readInteger(ahead, at + 8, 4) === (input.position - start + at) % 2 ** 32;
  let at = ahead.indexOf(0x50);
  while (at >= 0 && !ends(at)) at = ahead.indexOf(0x50, at + 1);
  return yield* input.some(at >= 0 ? at : Math.max(1, ahead.length - 11));
}

// Small pieces go in, since each may come out a thousand times as large.
function inflating(name: string, packed: (most: number) => Reading<Uint8Array>) {
  const { Inflate } = require('./inflate') as typeof import('./inflate');
  let output = NO_BYTES;
  let finished = false;
  const inflater = new Inflate((bytes) => {
    output = bytes;
  });
  return function* (): Reading<Uint8Array> {
    output = NO_BYTES;
    for (let fed = 0; output.length === 0 && !finished; ) {
      const bytes = yield* packed(2 ** 14);
      finished = bytes.length === 0;
      fed += bytes.length;
      if (fed > 2 ** 20) throw damaged(`${show(name)} goes on after its compressed data`);
      try {
        inflater.push(new Uint8Array(bytes), finished);
      } catch (error) {
        throw damaged(`${show(name)} does not inflate: ${(error as Error).message}`);
      }
    }
    return output;
  };
}

type ReadMember = (name: string, contents: Input) => Reading<void>;

function* readMember(input: Input, verifies: boolean, read: ReadMember): Reading<string> {
  const member = yield* readHeader(input, false);
  const { name, flags, method } = member;
  if (flags & IS_ENCRYPTED || (method !== STORED && method !== DEFLATED)) {
    throw malformed('is a zip archive that is encrypted, or compressed other than by deflate');
  }
  const start = input.position;
  const sizesFollow = (flags & SIZES_FOLLOW) !== 0;
  if (!sizesFollow) input.expect(member.packedSize);
  const packedBound = sizesFollow ? input.size - start : member.packedSize;
  const bound = packedBound * (method === STORED ? 1 : MOST_DEFLATE_RATIO);
  const packed = (most: number) =>
    sizesFollow
      ? untilDescriptor(input, start, most)
      : input.some(Math.min(most, start + member.packedSize - input.position));
  const unpacked = method === STORED ? () => packed(PIECE_BYTES) : inflating(name, packed);
  let crc = 0;
  const next = function* (): Reading<Uint8Array> {
    const bytes = yield* unpacked();
    for (let at = 0; verifies && at < bytes.length; at += PIECE_BYTES) {
      crc = updateCrc(crc, bytes.subarray(at, at + PIECE_BYTES));
    }
    return bytes;
  };
  const contents = new Input(next, sizesFollow ? bound : Math.min(member.size, bound));
  yield* read(name, contents);
  yield* contents.expectEnd();
  if (sizesFollow) {
    member.crc = readInteger(yield* input.take(16), 4, 4);
    const isShort = (yield* nextIs(input, MEMBER)) || (yield* nextIs(input, LISTING));
    if (member.isZip64 || !isShort) yield* input.stream(8);
  }
  if (verifies && crc !== member.crc) throw damaged(`${show(name)} fails its checksum`);
  return name;
}

/** Gives each member to `read`, which must take all of it. `verifies` turns checksums on. */
export function* readZip(input: Input, verifies: boolean, read: ReadMember): Reading<void> {
  const names = new Set();
  while (yield* nextIs(input, MEMBER)) names.add(yield* readMember(input, verifies, read));
  const listed = new Set((yield* readDirectory(input)).map(({ name }) => name));
  if (yield* nextIs(input, END_64)) yield* input.stream(readInteger(yield* input.take(12), 4, 8));
  if (yield* nextIs(input, END_64_LOCATOR)) yield* input.stream(20);
  if (!(yield* nextIs(input, END))) throw damaged(`no known record is at byte ${input.position}`);
  yield* input.stream(22);
  if (listed.size !== names.size || ![...listed].every((name) => names.has(name))) {
    throw damaged('its directory does not match its members');
  }
}

const bytesOf = (size: number, values: number[]): number[] =>
  values.flatMap((value) => Array.from({ length: size }, (_, i) => (value >>> (8 * i)) & 255));
const shorts = (...values: number[]) => bytesOf(2, values);
const longs = (...values: number[]) => bytesOf(4, values);

/** An uncompressed archive, without times, so that equal values give equal files. */
export function writeZip(members: [name: string, parts: Part[]][]): Part[] {
  const [VERSION, FIRST_DAY] = [20, 0x21];
  const body: Part[] = [];
  const directory: Uint8Array[] = [];
  let offset = 0;
  for (const [text, parts] of members) {
    const name = encodeText(text);
    const size = parts.reduce((total, part) => total + sizeOfPart(part), 0);
    const end = offset + 30 + name.length + size;
    if (end >= IN_ZIP64_FIELD || Math.max(members.length, name.length) >= 0xffff) {
      throw invalid('an .npz holds under 4 GiB, 65535 arrays and 64 kB a name; use safetensors');
    }
    let crc = 0;
    for (const part of parts) {
      withBytes(part, (bytes) => {
        crc = updateCrc(crc, bytes);
      });
    }
    const fields = [
      ...shorts(VERSION, NAME_IS_UTF8, STORED, 0, FIRST_DAY),
      ...longs(crc, size, size),
      ...shorts(name.length, 0),
    ];
    const listing = [...longs(LISTING), ...shorts(VERSION), ...fields, ...shorts(0, 0, 0)];
    body.push(Uint8Array.of(...longs(MEMBER), ...fields), name, ...parts);
    directory.push(Uint8Array.of(...listing, ...longs(0, offset)), name);
    offset = end;
  }
  const length = directory.reduce((total, part) => total + part.length, 0);
  const counts = shorts(0, 0, members.length, members.length);
  const end = Uint8Array.of(...longs(END), ...counts, ...longs(length, offset), ...shorts(0));
  return [...body, ...directory, end];
}
