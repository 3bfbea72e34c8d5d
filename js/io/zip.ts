// The members of a zip archive, one after another. Where the source can seek, the directory says
// where they are. A download is read from front to back, and checked against the directory at its end.
import { show } from '../runtime/errors';
import { watchCrc } from './crc';
import {
  Input,
  malformed,
  NO_BYTES,
  PIECE_BYTES,
  type Reading,
  type Request,
  readInteger,
} from './input';
import {
  DEFLATED,
  DESCRIPTOR,
  damaged,
  findDirectory,
  IS_ENCRYPTED,
  LISTING,
  MEMBER,
  type Member,
  nextIs,
  readDirectory,
  readHeader,
  SIZES_FOLLOW,
  STORED,
} from './zip-records';

const MOST_DEFLATE_RATIO = 1032;
const MOST_UNREAD_BYTES = 2 ** 24;

// Folders, and what the macOS archiver adds.
const isClutter = (name: string): boolean => /\/$|^__MACOSX\/|(^|\/)\.DS_Store$/.test(name);

export const canUnpack = ({ flags, method }: Member): boolean =>
  !(flags & IS_ENCRYPTED) && (method === STORED || method === DEFLATED);

// A writer that cannot seek puts the sizes after the data. Data may contain that record's signature,
// so the record is also recognised by the size in it.
function* untilDescriptor(input: Input, start: number, most: number): Reading<Uint8Array> {
  const ahead = (yield* input.peek(12)).subarray(0, most + 11);
  const ends = (at: number) =>
    ahead[at + 1] === 0x4b &&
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

export class Archive {
  /** The members that count. In a download it is null until they have all gone by. */
  directory: Member[] | null = null;

  /** The members still to come, the next one last. Null in a download. */
  private queue: Member[] | null = null;

  private member: Member | null = null;
  private dataStart = 0;
  private opened: { contents: Input; crc(): number } | null = null;
  private readonly namesMet = new Map<number, string>();

  private constructor(private readonly input: Input) {}

  /** Members for which `comesFirst` holds are taken first, where the source allows. */
  static *open(input: Input, comesFirst: (name: string) => boolean): Reading<Archive> {
    input.description = 'a zip archive';
    const archive = new Archive(input);
    if (!input.canSeek) return archive;
    // An archive that was appended to may have a name twice, and the last one counts.
    const byName = new Map((yield* findDirectory(input)).map((member) => [member.name, member]));
    const rank = ({ name }: Member) => Number(comesFirst(name));
    archive.directory = [...byName.values()].filter(({ name }) => !isClutter(name));
    archive.queue = [...archive.directory].sort((a, b) => rank(a) - rank(b) || b.offset - a.offset);
    return archive;
  }

  /** The member at hand, until `skip` or `finish` leaves it. Null after the last. */
  *current(): Reading<Member | null> {
    if (this.queue) this.member ??= this.queue.pop() ?? null;
    while (!this.member && !this.directory) {
      if (yield* nextIs(this.input, MEMBER)) yield* this.meetMember();
      else yield* this.meetDirectory();
    }
    return this.member;
  }

  private *meetMember(): Reading<void> {
    this.member = yield* readHeader(this.input, false);
    this.dataStart = this.input.position;
    this.namesMet.set(this.member.offset, this.member.name);
    if (isClutter(this.member.name)) yield* this.skip();
  }

  private *meetDirectory(): Reading<void> {
    const members = yield* readDirectory(this.input);
    if (members.some(({ name, offset }) => this.namesMet.get(offset) !== name)) {
      throw damaged('its directory does not match its members');
    }
    this.directory = members.filter(({ name }) => !isClutter(name));
  }

  private get sizesFollow(): boolean {
    return !this.queue && ((this.member as Member).flags & SIZES_FOLLOW) !== 0;
  }

  private *packed(most: number, into?: Uint8Array): Reading<Uint8Array> {
    const { input, dataStart } = this;
    if (this.sizesFollow) return yield* untilDescriptor(input, dataStart, most);
    const left = dataStart + (this.member as Member).packedSize - input.position;
    return left ? yield* input.some(Math.min(most, left), into?.subarray(0, left)) : NO_BYTES;
  }

  /** The unpacked bytes of the current member. */
  *contents(): Reading<Input> {
    const { input, sizesFollow } = this;
    const member = this.member as Member;
    if (!canUnpack(member)) {
      throw malformed('is a zip archive that is encrypted, or compressed other than by deflate');
    }
    if (this.queue) {
      input.seek(member.offset);
      const own = (yield* nextIs(input, MEMBER)) ? yield* readHeader(input, false) : null;
      if (own?.name !== member.name) throw damaged('its directory does not match its members');
      this.dataStart = input.position;
    }
    if (!sizesFollow) input.expect(member.packedSize);
    const packedBound = sizesFollow ? input.size - this.dataStart : member.packedSize;
    const bound = packedBound * (member.method === STORED ? 1 : MOST_DEFLATE_RATIO);
    const next =
      member.method === STORED
        ? ({ into }: Request) => this.packed(PIECE_BYTES, into)
        : inflating(member.name, (most) => this.packed(most));
    const contents = new Input(next, sizesFollow ? bound : Math.min(member.size, bound));
    this.opened = { contents, crc: watchCrc(contents) };
    return contents;
  }

  /** Leaves the current member, however much of it has been read. */
  *skip(): Reading<void> {
    const { input } = this;
    const member = this.member as Member;
    while (!this.queue && (yield* this.packed(PIECE_BYTES)).length > 0);
    if (this.sizesFollow) {
      member.crc = readInteger(yield* input.take(16), 4, 4);
      const isShort = (yield* nextIs(input, MEMBER)) || (yield* nextIs(input, LISTING));
      if (!isShort) yield* input.skip(8);
    }
    this.member = this.opened = null;
  }

  /** Leaves the member whose contents were read, and verifies them. */
  *finish({ mayLackCrc = false } = {}): Reading<void> {
    const member = this.member as Member;
    const { contents, crc } = this.opened as NonNullable<typeof this.opened>;
    const end = contents.position + MOST_UNREAD_BYTES;
    while ((yield* contents.some(Infinity)).length > 0) {
      if (contents.position > end) throw damaged(`${show(member.name)} goes on far after its data`);
    }
    yield* this.skip();
    if (crc() === member.crc || (mayLackCrc && member.crc === 0)) return;
    throw damaged(`${show(member.name)} fails its checksum`);
  }
}
