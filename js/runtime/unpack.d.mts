/** Decodes at least the first `size` bytes of an LZMA stream, and says how much of it that took. */
export function unpack(
  stream: Uint8Array,
  size: number,
): { bytes: Uint8Array<ArrayBuffer>; used: number };
