import { invalid } from '../runtime/errors';
import { updateCrc } from './crc';
import { type Part, sizeOfPart } from './elements';
import { encodeText } from './input';
import { END, IN_ZIP64_FIELD, LISTING, MEMBER, NAME_IS_UTF8, STORED } from './zip-records';

// `unzip` reads the names in an archive from DOS as code page 437, whatever their flag says.
const MADE_ON_UNIX = 3 << 8;
const FILE_MODE = 0o100644;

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
    const crc = parts.reduce(updateCrc, 0);
    const fields = [
      ...shorts(VERSION, NAME_IS_UTF8, STORED, 0, FIRST_DAY),
      ...longs(crc, size, size),
      ...shorts(name.length, 0),
    ];
    const listing = [
      ...longs(LISTING),
      ...shorts(MADE_ON_UNIX | VERSION),
      ...fields,
      ...shorts(0, 0, 0),
    ];
    body.push(Uint8Array.of(...longs(MEMBER), ...fields), name, ...parts);
    directory.push(Uint8Array.of(...listing, ...longs(FILE_MODE << 16, offset)), name);
    offset = end;
  }
  const length = directory.reduce((total, part) => total + part.length, 0);
  const counts = shorts(0, 0, members.length, members.length);
  const end = Uint8Array.of(...longs(END), ...counts, ...longs(length, offset), ...shorts(0));
  return [...body, ...directory, end];
}
