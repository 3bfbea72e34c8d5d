// Decodes the raw LZMA stream (lc = 3, lp = 0, pb = 0) in which the build packs the core for
// browsers. It is a sixth smaller than gzip, the only format that every browser can decode itself.

const STATES = 12;
const FIRST_MATCH_STATE = 7;
const LENGTH_MODEL = 512;

// Where each group of probabilities starts.
const IS_MATCH = 0;
const IS_REPEAT = IS_MATCH + STATES;
const IS_OLDER = IS_REPEAT + STATES;
const IS_LONG_REPEAT = IS_OLDER + 3 * STATES;
const MATCH_LENGTH = IS_LONG_REPEAT + STATES;
const REPEAT_LENGTH = MATCH_LENGTH + LENGTH_MODEL;
const DISTANCE_SLOT = REPEAT_LENGTH + LENGTH_MODEL;
const NEAR_DISTANCE = DISTANCE_SLOT + 4 * 64;
const FAR_DISTANCE = NEAR_DISTANCE + 128;
const LITERAL = FAR_DISTANCE + 16;

class RangeDecoder {
  private readonly odds = new Uint16Array(LITERAL + 8 * 0x300).fill(1024);
  // `range` and `code` are unsigned 32-bit numbers, kept as signed ones so that they stay integers.
  private range = -1;
  private code = 0;
  private next = 0;

  constructor(private readonly input: string) {
    while (this.next < 5) this.code = (this.code << 8) | input.charCodeAt(this.next++);
  }

  /** Whether the code lies at or above `bound`. The range narrows to that side. */
  private split(bound: number, above: number): number {
    const bit = this.code >>> 0 >= bound >>> 0 ? 1 : 0;
    if (bit) this.code = (this.code - bound) | 0;
    this.range = bit ? above : bound;
    if (this.range >>> 24 === 0) {
      this.range <<= 8;
      this.code = (this.code << 8) | this.input.charCodeAt(this.next++);
    }
    return bit;
  }

  bit(at: number): number {
    const odds = this.odds[at];
    const bound = Math.imul(this.range >>> 11, odds);
    const bit = this.split(bound, (this.range - bound) | 0);
    this.odds[at] = bit ? odds - (odds >> 5) : odds + ((2048 - odds) >> 5);
    return bit;
  }

  evenBits(count: number): number {
    let value = 0;
    for (let i = 0; i < count; i++) {
      value = (value << 1) | this.split(this.range >>> 1, this.range >>> 1);
    }
    return value;
  }

  highBitFirst(at: number, count: number): number {
    let node = 1;
    while (node >> count === 0) node = (node << 1) | this.bit(at + node);
    return node - (1 << count);
  }

  lowBitFirst(at: number, count: number): number {
    const bits = this.highBitFirst(at, count);
    let value = 0;
    for (let i = 0; i < count; i++) value = (value << 1) | ((bits >> i) & 1);
    return value;
  }

  /** After a match, the byte that would have continued it is context until a bit differs. */
  literal(previous: number, continuation: number, afterMatch: boolean): number {
    const at = LITERAL + (previous >> 5) * 0x300;
    let agrees = afterMatch;
    let node = 1;
    for (let shift = 7; shift >= 0; shift--) {
      const expected = (continuation >> shift) & 1;
      const bit = this.bit(at + node + (agrees ? (1 + expected) << 8 : 0));
      agrees &&= bit === expected;
      node = (node << 1) | bit;
    }
    return node & 0xff;
  }

  length(at: number): number {
    if (!this.bit(at)) return 2 + this.highBitFirst(at + 8, 3);
    if (!this.bit(at + 1)) return 10 + this.highBitFirst(at + 16, 3);
    return 18 + this.highBitFirst(at + 256, 8);
  }

  distance(length: number): number {
    const slot = this.highBitFirst(DISTANCE_SLOT + 64 * Math.min(length - 2, 3), 6);
    if (slot < 4) return slot + 1;
    const count = (slot >> 1) - 1;
    const base = (2 | (slot & 1)) << count;
    if (slot < 14) return 1 + base + this.lowBitFirst(NEAR_DISTANCE + base - slot, count);
    return 1 + base + (this.evenBits(count - 4) << 4) + this.lowBitFirst(FAR_DISTANCE, 4);
  }
}

/** @internal The first `size` bytes of a stream, which is given as one character for each byte. */
export function decodeLzma(input: string, size: number): Uint8Array<ArrayBuffer> {
  const decoder = new RangeDecoder(input);
  const output = new Uint8Array(size);
  const distances = [1, 1, 1, 1];
  let state = 0;
  for (let at = 0; at < size; ) {
    const afterMatch = state >= FIRST_MATCH_STATE;
    if (!decoder.bit(IS_MATCH + state)) {
      output[at] = at
        ? decoder.literal(output[at - 1], output[at - distances[0]], afterMatch)
        : decoder.literal(0, 0, false);
      at++;
      state = Math.max(0, state - (state < 10 ? 3 : 6));
      continue;
    }
    let length: number;
    let age = 0;
    let distance: number;
    if (decoder.bit(IS_REPEAT + state)) {
      while (age < 3 && decoder.bit(IS_OLDER + age * STATES + state)) age++;
      const isLong = age > 0 || decoder.bit(IS_LONG_REPEAT + state);
      length = isLong ? decoder.length(REPEAT_LENGTH) : 1;
      distance = distances[age];
      state = afterMatch ? 11 : isLong ? 8 : 9;
    } else {
      age = 3;
      length = decoder.length(MATCH_LENGTH);
      distance = decoder.distance(length);
      state = afterMatch ? 10 : 7;
    }
    for (; age > 0; age--) distances[age] = distances[age - 1];
    distances[0] = distance;
    for (const end = Math.min(at + length, size); at < end; at++)
      output[at] = output[at - distance];
  }
  return output;
}
