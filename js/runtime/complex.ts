// Complex numbers as JavaScript sees them.
import { type DataArray, DTYPE_TABLE, type DType } from './dtypes';

/** A complex number: what `item()` gives for a complex tensor, and a valid operand. */
export interface Complex {
  re: number;
  im: number;
}

/** @internal */
export const isComplexDtype = (dtype: DType): boolean => DTYPE_TABLE[dtype].kind === 'complex';

/** @internal */
export const isComplexNumber = (value: unknown): value is Complex =>
  typeof (value as Complex | null)?.re === 'number' && typeof (value as Complex).im === 'number';

/** @internal How many items of a typed array hold one element. */
export const partsOf = (dtype: DType): number => (isComplexDtype(dtype) ? 2 : 1);

/** @internal Element `i` of an array of values of `dtype`. */
export const elementOf = (values: DataArray, dtype: DType, i: number): number | bigint | Complex =>
  isComplexDtype(dtype)
    ? { re: values[2 * i] as number, im: values[2 * i + 1] as number }
    : values[i];
