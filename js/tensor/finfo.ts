import { checkDtype, type DType } from '../runtime/dtypes';
import { RushlightError } from '../runtime/errors';

/** The limits of a float dtype. */
export interface FloatInfo {
  /** For a complex dtype, that of its parts. */
  dtype: DType;
  bits: number;
  /** The distance from 1 to the next number. */
  eps: number;
  max: number;
  /** The lowest finite number, which is `-max`. */
  min: number;
  smallestNormal: number;
  /** The same as `smallestNormal`. */
  tiny: number;
  /** The power of ten that the digits are good for. */
  resolution: number;
}

const FORMATS: Partial<Record<DType, [exponentBits: number, fractionBits: number]>> = {
  float16: [5, 10],
  bfloat16: [8, 7],
  float32: [8, 23],
  float64: [11, 52],
};

/** The limits of a float dtype, by default float32. */
export function finfo(type: DType = 'float32'): FloatInfo {
  checkDtype('finfo', type);
  const dtype = type === 'complex64' ? 'float32' : type === 'complex128' ? 'float64' : type;
  const format = FORMATS[dtype];
  if (!format) throw new RushlightError('DTYPE', `finfo: ${type} is not a float dtype`);
  const [exponentBits, fractionBits] = format;
  const eps = 2 ** -fractionBits;
  const topExponent = 2 ** (exponentBits - 1) - 1;
  const max = (2 - eps) * 2 ** topExponent;
  const tiny = 2 ** (1 - topExponent);
  const resolution = Number(`1e${Math.ceil(Math.log10(eps))}`);
  const bits = 1 + exponentBits + fractionBits;
  return { dtype, bits, eps, max, min: -max, smallestNormal: tiny, tiny, resolution };
}
