import { RushlightError, show } from './errors';

/** The type of a tensor's elements. */
export type DType = 'float32' | 'float64' | 'int64' | 'int32' | 'int16' | 'int8' | 'uint8' | 'bool';

/** The typed array that holds the elements of some dtype. Bool is stored as bytes. */
export type DataArray =
  Float32Array | Float64Array | BigInt64Array | Int32Array | Int16Array | Int8Array | Uint8Array;

/** Any typed array that can become a tensor. */
export type TypedArray = DataArray | Uint8ClampedArray | Uint16Array | Uint32Array | BigUint64Array;

/** @internal Indexed by rl_dtype in src/core/dtype.h. */
export const DTYPES: readonly DType[] = [
  'bool',
  'uint8',
  'int8',
  'int16',
  'int32',
  'int64',
  'float32',
  'float64',
];

interface DataArrayConstructor {
  new (length: number): DataArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): DataArray;
  readonly BYTES_PER_ELEMENT: number;
}

/** @internal */
export const ARRAYS: Record<DType, DataArrayConstructor> = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
};

const DTYPE_OF_ARRAY: Record<string, DType | undefined> = {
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
export const isFloatDtype = (dtype: DType): boolean => dtype === 'float32' || dtype === 'float64';

/** @internal */
export function checkDtype(subject: string, value: unknown): DType {
  if (DTYPES.includes(value as DType)) return value as DType;
  throw new RushlightError(
    'DTYPE',
    `${subject}: unknown dtype ${show(value)}; the known ones are ${DTYPES.join(', ')}`,
  );
}
