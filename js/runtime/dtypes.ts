import { DTYPE_TABLE, DTYPES, type DType } from '../generated/dtypes';
import { RushlightError, show } from './errors';

/** @internal */
export { DTYPE_TABLE, DTYPES } from '../generated/dtypes';
export type { DType };

/** The typed array that holds the elements of some dtype. Bool is stored as bytes. */
export type DataArray =
  | Float32Array
  | Float64Array
  | BigInt64Array
  | Int32Array
  | Int16Array
  | Int8Array
  | Uint8Array
  | Uint16Array;

/** Any typed array that can become a tensor. */
export type TypedArray = DataArray | Uint8ClampedArray | Uint32Array | BigUint64Array;

/** A `Float16Array`, described so that projects need not have its TypeScript library. */
export interface HalfArray extends ArrayBufferView, ArrayLike<number> {
  readonly [Symbol.toStringTag]: 'Float16Array';
}

interface DataArrayConstructor {
  new (length: number): DataArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): DataArray;
  readonly BYTES_PER_ELEMENT: number;
}

/** @internal What `data` is. Half precision is held as bits, and a complex number as two items. */
export const ARRAYS: Record<DType, DataArrayConstructor> = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

const DTYPE_OF_ARRAY: Record<string, DType | undefined> = {
  Float16Array: 'float16',
  Float32Array: 'float32',
  Float64Array: 'float64',
  BigInt64Array: 'int64',
  BigUint64Array: 'int64',
  Int32Array: 'int32',
  Uint32Array: 'int64',
  Int16Array: 'int16',
  Uint16Array: 'int32',
  Int8Array: 'int8',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
};

/** @internal Works across realms, unlike instanceof. */
export const isTypedArray = (value: unknown): value is TypedArray =>
  ArrayBuffer.isView(value) && (value as TypedArray)[Symbol.toStringTag] in DTYPE_OF_ARRAY;

/** @internal The dtype that holds the array's values. */
export const dtypeOfArray = (array: TypedArray): DType =>
  DTYPE_OF_ARRAY[array[Symbol.toStringTag]] as DType;

/** @internal */
export const isFloatDtype = (dtype: DType): boolean => DTYPE_TABLE[dtype].kind === 'floating';

/** @internal */
export function checkDtype(subject: string, value: unknown): DType {
  if (DTYPES.includes(value as DType)) return value as DType;
  throw new RushlightError(
    'DTYPE',
    `${subject}: unknown dtype ${show(value)}; the known ones are ${DTYPES.join(', ')}`,
  );
}
