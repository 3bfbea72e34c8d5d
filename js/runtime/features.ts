import type { Variant } from './binary';

// A module with one function, which applies i8x16.relaxed_swizzle to two splats.
// biome-ignore format: bytes
const RELAXED_SIMD_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0,
  10, 15, 1, 13, 0, 65, 1, 253, 15, 65, 2, 253, 15, 253, 128, 2, 11,
];

export const bestVariant = (): Variant =>
  WebAssembly.validate(new Uint8Array(RELAXED_SIMD_PROBE)) ? 'relaxed' : 'simd128';
