// The element types of files, and moving elements between files and tensors.
import { empty } from '../generated/functions';
import { decodeElements } from '../generated/internal';
import { liveCore } from '../runtime/core';
import { ARRAYS, type DType, type TypedArray } from '../runtime/dtypes';
import { RushlightError, show } from '../runtime/errors';
import { scope } from '../runtime/scope';
import { from } from '../tensor/create';
import { Tensor } from '../tensor/tensor';
import { type Input, malformed, PIECE_BYTES, type Reading } from './input';

type Encoding = 'same' | 'bool' | 'unsigned' | 'float16' | 'bfloat16' | 'e5m2' | 'e4m3';

export interface ElementType {
  name: string;
  /** The names in safetensors and, without the byte order, in NumPy. */
  safetensors: string;
  numpy: string | null;
  size: number;
  /** What it is loaded as, and how. */
  dtype: DType;
  encoding: Encoding;
}

const elementType = (
  name: string,
  safetensors: string,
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

export const storedBytes = ({ type, shape }: Entry): number => countOf(shape) * type.size;

export const loadedBytes = ({ type, shape }: Entry): number =>
  countOf(shape) * ARRAYS[type.dtype].BYTES_PER_ELEMENT;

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

export function typeOfArray(arrayName: string): ElementType {
  const name = arrayName.replace(/Big|Clamped|Array/g, '').toLowerCase();
  return ELEMENT_TYPES.find((type) => type.name === name) as ElementType;
}

export function describeElements(name: string, elements: Elements): Entry {
  return elements instanceof Tensor
    ? { name, type: typeOfArray(elements.dtype), shape: elements.shape }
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
      const { layout, core } = part.detach().contiguous();
      pass(core.u8.buffer, layout.dataAddress);
    });
  } else pass(part.buffer, part.byteOffset);
}

/** One pass over a file, which loads its tensors, or lists them and loads at most one. */
export class Pass {
  readonly entries: Entry[] = [];
  readonly made: Tensor[] = [];

  /** `only` is the name of a tensor that a listing loads all the same. */
  constructor(
    readonly loads: boolean,
    readonly only?: string,
  ) {}

  /** Reads the elements that come next in `input`. A listing skips them, and gets null. */
  *read(input: Input, entry: Entry): Reading<Tensor | null> {
    const { type, shape, bigEndian = false, columnMajor } = entry;
    const size = storedBytes(entry);
    input.expect(size);
    this.entries.push(entry);
    if (!this.loads && entry.name !== this.only) {
      yield* input.stream(size);
      return null;
    }
    checkFitsMemory(input.description, loadedBytes(entry));
    const tensor = empty(shape, { dtype: type.dtype });
    this.made.push(tensor);
    if (type.encoding === 'same' && !bigEndian && !columnMajor) {
      yield* input.stream(size, (bytes, offset) => {
        tensor.core.u8.set(bytes, tensor.layout.dataAddress + offset);
      });
      return tensor;
    }
    for (let done = 0; done < size; done += PIECE_BYTES) {
      const bytes = yield* input.take(Math.min(PIECE_BYTES, size - done));
      scope(() => {
        const target = columnMajor ? tensor.permute([...shape.keys()].reverse()) : tensor;
        decodeElements(target, done / type.size, from(bytes), type.size, bigEndian, type.encoding);
      });
    }
    return tensor;
  }

  /** Frees what was loaded, after a failure. */
  discard(): void {
    for (const tensor of this.made) tensor.dispose();
  }
}
