import { crc32 } from '../generated/internal';
import { scope } from '../runtime/scope';
import { from } from '../tensor/create';
import { Tensor } from '../tensor/tensor';
import { type Part, withBytes } from './elements';
import type { Input } from './input';

const crcOf = (make: () => Tensor, previous: number): number =>
  scope(() => crc32(make(), previous).item());

/** The CRC-32 of the bytes of `part`, continuing from that of what came before. */
export function updateCrc(previous: number, part: Part): number {
  if (part instanceof Tensor) return crcOf(() => part.detach(), previous);
  let crc = previous;
  withBytes(part, (bytes) => {
    crc = crcOf(() => from(bytes), crc);
  });
  return crc;
}

/** Returns a function that stops watching, and gives the CRC-32 of what was taken until then. */
export function watchCrc(input: Input): () => number {
  let crc = 0;
  input.watch = (bytes) => {
    crc = updateCrc(crc, bytes);
  };
  return () => {
    input.watch = undefined;
    return crc;
  };
}
