// The element types of files, and the bytes of what is written.
import { liveCore } from '../runtime/core';
import { DTYPE_TABLE, type DType, type TypedArray } from '../runtime/dtypes';
import { RushlightError, show } from '../runtime/errors';
import { scope } from '../runtime/scope';
import { Tensor } from '../tensor/tensor';
import { malformed, PIECE_BYTES } from './input';

type Encoding = 'same' | 'bool' | 'unsigned' | 'float16' | 'bfloat16' | 'e5m2' | 'e4m3';

export interface ElementType {
  name: string;
  /** The names in safetensors and, without the byte order, in NumPy. */
  safetensors: string | null;
  numpy: string | null;
  size: number;
  /** What it is loaded as, and how. Half precision may also stay as it is. */
  dtype: DType;
  encoding: Encoding;
}

const elementType = (
  name: string,
  safetensors: string | null,
  numpy: string | null,
  size: number,
  dtype = name as DType,
  encoding: Encoding = 'same',
): ElementType => ({ name, safetensors, numpy, size, dtype, encoding });

export const ELEMENT_TYPES = [
  elementType('float32', 'F32', 'f4', 4),
  elementType('float64', 'F64', 'f8', 8),
  elementType('int64', 'I64', 'i8', 8),
  elementType('int32', 'I32', 'i4', 4),
  elementType('int16', 'I16', 'i2', 2),
  elementType('int8', 'I8', 'i1', 1),
  elementType('uint8', 'U8', 'u1', 1),
  elementType('complex64', 'C64', 'c8', 8),
  elementType('complex128', null, 'c16', 16),
  elementType('bool', 'BOOL', 'b1', 1, 'bool', 'bool'),
  elementType('uint16', 'U16', 'u2', 2, 'int32', 'unsigned'),
  elementType('uint32', 'U32', 'u4', 4, 'int64', 'unsigned'),
  elementType('uint64', 'U64', 'u8', 8, 'int64', 'unsigned'),
  elementType('float16', 'F16', 'f2', 2, 'float32', 'float16'),
  elementType('bfloat16', 'BF16', null, 2, 'float32', 'bfloat16'),
  elementType('float8_e5m2', 'F8_E5M2', null, 1, 'float32', 'e5m2'),
  elementType('float8_e4m3fn', 'F8_E4M3', null, 1, 'float32', 'e4m3'),
];

/** A tensor as a file's header describes it. */
export interface Entry {
  name: string;
  type: ElementType;
  shape: readonly number[];
  bigEndian?: boolean;
  columnMajor?: boolean;
}

/** What can be written as a tensor. */
export type Elements = Tensor | TypedArray;

/** A stretch of a file that is being written: bytes, or the elements of a tensor or array. */
export type Part = Elements;

export const MOST_DIMS = 16;

const countOf = (shape: readonly number[]): number =>
  shape.includes(0) ? 0 : shape.reduce((count, size) => count * size, 1);

export const storedBytes = ({ type, shape }: Pick<Entry, 'type' | 'shape'>): number =>
  countOf(shape) * type.size;

export const bytesIn = (shape: readonly number[], dtype: DType): number =>
  countOf(shape) * DTYPE_TABLE[dtype].size;

export function checkShape(description: string, shape: unknown): number[] {
  const isSize = (size: number) => Number.isSafeInteger(size) && size >= 0;
  if (Array.isArray(shape) && shape.length <= MOST_DIMS && shape.every(isSize)) return shape;
  throw malformed(`is ${description} whose shape ${show(shape)} is not up to ${MOST_DIMS} sizes`);
}

/** Refuses, before any work, what could never fit. */
export function checkFitsMemory(description: string, bytes: number): void {
  const { memoryLimit } = liveCore();
  if (bytes <= memoryLimit) return;
  throw new RushlightError(
    'OUT_OF_MEMORY',
    `is ${description} that expands to ${bytes} bytes, more than the memory limit of ${memoryLimit}`,
  );
}

export const typeNamed = (name: string): ElementType =>
  ELEMENT_TYPES.find((type) => type.name === name) as ElementType;

export const typeOfArray = (arrayName: string): ElementType =>
  typeNamed(arrayName.replace(/Big|Clamped|Array/g, '').toLowerCase());

export function describeElements(name: string, elements: Elements): Entry {
  return elements instanceof Tensor
    ? { name, type: typeNamed(elements.dtype), shape: elements.shape }
    : { name, type: typeOfArray(elements[Symbol.toStringTag]), shape: [elements.length] };
}

export const sizeOfPart = (part: Part): number => storedBytes(describeElements('', part));

/** Passes the bytes of `part` to `use`, which must not hold on to them. */
export function withBytes(part: Part, use: (bytes: Uint8Array) => void): void {
  const size = sizeOfPart(part);
  const pass = (buffer: ArrayBufferLike, start: number) => {
    for (let done = 0; done < size; done += PIECE_BYTES) {
      use(new Uint8Array(buffer, start + done, Math.min(PIECE_BYTES, size - done)));
    }
  };
  if (part instanceof Tensor) {
    scope(() => {
      const { layout } = part.detach().contiguous();
      pass(liveCore().u8.buffer, layout.dataAddress);
    });
  } else pass(part.buffer, part.byteOffset);
}
