// Half precision read without the core, for printing and for core dumps.
import type { DataArray, DType } from './dtypes';

/** @internal */
export const isHalfDtype = (dtype: DType): boolean => dtype === 'float16' || dtype === 'bfloat16';

function fromFloat16(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  let size = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  if (exponent === 31) size = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  return bits >> 15 ? -size : size;
}

/** @internal The values that stored elements stand for: half precision becomes float32. */
export function valuesOf(stored: DataArray, dtype: DType): DataArray {
  if (!isHalfDtype(dtype)) return stored;
  const halves = stored as Uint16Array;
  if (dtype === 'float16') return Float32Array.from(halves, fromFloat16);
  return new Float32Array(Uint32Array.from(halves, (bits) => bits << 16).buffer);
}
