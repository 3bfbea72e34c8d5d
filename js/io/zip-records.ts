// The headers and the directory of a zip archive.
import { type Input, malformed, type Reading, readInteger } from './input';

// The signatures of the records.
export const MEMBER = 0x04034b50;
export const DESCRIPTOR = 0x08074b50;
export const LISTING = 0x02014b50;
const END_64 = 0x06064b50;
const END_64_LOCATOR = 0x07064b50;
export const END = 0x06054b50;

export const IS_ENCRYPTED = 1;
export const SIZES_FOLLOW = 8;
export const NAME_IS_UTF8 = 0x800;
export const STORED = 0;
export const DEFLATED = 8;
export const IN_ZIP64_FIELD = 0xffffffff;

const MOST_MEMBERS = 2 ** 20;

// The upper half of the zip format's first encoding, which TextDecoder does not know.
const CODE_PAGE_437 =
  'ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐' +
  '└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0';

export interface Member {
  name: string;
  flags: number;
  method: number;
  crc: number;
  packedSize: number;
  size: number;
  /** Where its own header is. */
  offset: number;
}

export const damaged = (problem: string) =>
  malformed(`is a damaged or truncated zip archive: ${problem}`);

export const isZip = (start: Uint8Array): boolean =>
  [MEMBER, END].includes(readInteger(start, 0, 4));

export function* nextIs(input: Input, signature: number): Reading<boolean> {
  return readInteger(yield* input.peek(4), 0, 4) === signature;
}

// Archivers on macOS and Linux write UTF-8 without setting its flag, so the flag is not asked.
function decodeName(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return Array.from(bytes, (byte) => CODE_PAGE_437[byte - 128] ?? String.fromCharCode(byte)).join(
      '',
    );
  }
}

/** A member's own header and its listing in the directory share most of their fields. */
export function* readHeader(input: Input, isListing: boolean): Reading<Member> {
  const { position } = input;
  const fixed = (yield* input.take(isListing ? 46 : 30)).subarray(isListing ? 8 : 6);
  const field = (at: number, size: number) => readInteger(fixed, at, size);
  const member = {
    name: decodeName(yield* input.take(field(20, 2))),
    flags: field(0, 2),
    method: field(2, 2),
    crc: field(8, 4),
    packedSize: field(12, 4),
    size: field(16, 4),
    offset: isListing ? field(34, 4) : position,
  };
  const extra = yield* input.take(field(22, 2));
  for (let at = 0; at < extra.length; at += 4 + readInteger(extra, at + 2, 2)) {
    if (readInteger(extra, at, 2) !== 1) continue;
    const wide = (['size', 'packedSize', 'offset'] as const).filter(
      (key) => member[key] === IN_ZIP64_FIELD,
    );
    for (const [i, key] of wide.entries()) member[key] = readInteger(extra, at + 4 + 8 * i, 8);
  }
  if (isListing) yield* input.skip(field(24, 2));
  return member;
}

/** Reads the directory that comes next, and the records that end the archive. */
export function* readDirectory(input: Input): Reading<Member[]> {
  const members = [];
  while (yield* nextIs(input, LISTING)) {
    if (members.push(yield* readHeader(input, true)) > MOST_MEMBERS) {
      throw malformed(`is a zip archive of over ${MOST_MEMBERS} members`);
    }
  }
  if (yield* nextIs(input, END_64)) yield* input.skip(readInteger(yield* input.take(12), 4, 8));
  if (yield* nextIs(input, END_64_LOCATOR)) yield* input.skip(20);
  if (!(yield* nextIs(input, END))) throw damaged(`no known record is at byte ${input.position}`);
  const count = readInteger(yield* input.take(22), 10, 2);
  if (count === 0xffff || count === members.length % 0x10000) return members;
  throw damaged(`its directory lists ${members.length} of ${count} members`);
}

/** Seeks the directory from the end of the archive. */
export function* findDirectory(input: Input): Reading<Member[]> {
  const tailStart = Math.max(0, input.size - 2 ** 17);
  input.seek(tailStart);
  const tail = yield* input.takeRest();
  let end = tail.length - 22;
  while (end >= 0 && (tail[end] !== 0x50 || readInteger(tail, end, 4) !== END)) end--;
  if (end < 0) throw damaged('its directory is missing');
  const isZip64 = end >= 76 && readInteger(tail, end - 20, 4) === END_64_LOCATOR;
  input.seek(isZip64 ? readInteger(tail, end - 28, 8) : readInteger(tail, end + 16, 4));
  const members = yield* readDirectory(input);
  // Members that share their bytes would make a small file take any time to read.
  let free = 0;
  for (const { offset, packedSize } of [...members].sort((a, b) => a.offset - b.offset)) {
    if (offset < free) throw damaged('its members overlap');
    free = offset + 30 + packedSize;
  }
  if (free > input.size) throw damaged('its members go past its end');
  return members;
}
