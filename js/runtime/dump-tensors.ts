// Finds the tensors in a heap, given a description of how the core that made it lays them out.

import { partsOf } from './complex';
import type { TENSOR_FIELDS } from './crash-record';
import { ARRAYS, type DataArray, DTYPE_TABLE, type DType } from './dtypes';
import { RushlightError } from './errors';
import { isHalfDtype, valuesOf } from './half';
import { decodeText } from './text';
import { type ByteSource, corrupt } from './wasm-format';

/** @internal */
export type TensorFields = Record<(typeof TENSOR_FIELDS)[number], number>;

const MOST_DIMS = 16;
const MOST_NAME_BYTES = 1024;

/** A tensor in a core dump. */
export class DumpedTensor {
  /** Counts the tensors made since the runtime started. */
  declare readonly id: number;
  declare readonly name: string | null;
  declare readonly dtype: DType;
  declare readonly shape: number[];
  /** In elements. */
  declare readonly strides: number[];
  /** Whether the program held it. The rest are gradients, saved tensors, bases and temporaries. */
  declare readonly held: boolean;

  readonly #heap: ByteSource;
  readonly #address: number;

  /** @internal `address` is that of element [0, ..., 0]. */
  constructor(fields: object, heap: ByteSource, address: number) {
    Object.assign(this, fields);
    this.#heap = heap;
    this.#address = address;
  }

  /** @internal A copy of `count` neighbouring elements of the storage. */
  readElements(offset: number, count: number): DataArray {
    const Elements = ARRAYS[this.dtype];
    const { size } = DTYPE_TABLE[this.dtype];
    const bytes = this.#heap.read(this.#address + offset * size, count * size);
    return valuesOf(
      new Elements(new Uint8Array(bytes).buffer, 0, count * partsOf(this.dtype)),
      this.dtype,
    );
  }

  /** A row-major copy of the elements. Half precision gives float32, and complex numbers their parts. */
  toTypedArray(): DataArray {
    const { dtype, shape, strides } = this;
    const numel = product(shape);
    if (numel * DTYPE_TABLE[dtype].size >= 2 ** 32) {
      throw new RushlightError('OUT_OF_MEMORY', `a copy of shape [${shape}] needs 4 GiB or more`);
    }
    const parts = partsOf(dtype);
    const result = new ARRAYS[isHalfDtype(dtype) ? 'float32' : dtype](numel * parts);
    if (numel === 0) return result;
    const [lowest, highest] = offsetRange(shape, strides);
    const span = this.readElements(lowest, highest - lowest + 1);
    let written = 0;
    const gather = (dim: number, offset: number): void => {
      if (dim < shape.length) {
        for (let i = 0; i < shape[dim]; i++) gather(dim + 1, offset + i * strides[dim]);
      } else for (let k = 0; k < parts; k++) result[written++] = span[offset * parts + k];
    };
    gather(0, -lowest);
    return result;
  }
}

const product = (sizes: number[]): number =>
  sizes.includes(0) ? 0 : sizes.reduce((a, b) => a * b, 1);

function offsetRange(shape: number[], strides: number[]): [lowest: number, highest: number] {
  const range: [number, number] = [0, 0];
  for (const [d, stride] of strides.entries()) range[stride < 0 ? 0 : 1] += stride * (shape[d] - 1);
  return range;
}

function heapReader(heap: ByteSource) {
  const view = (address: number, length: number) => {
    if (address + length > heap.size) throw corrupt(`address ${address} is outside the memory`);
    const bytes = heap.read(address, length);
    return new DataView(bytes.buffer, bytes.byteOffset, length);
  };
  return {
    u8: (address: number) => view(address, 1).getUint8(0),
    u32: (address: number) => view(address, 4).getUint32(0, true),
    i64: (address: number) => Number(view(address, 8).getBigInt64(0, true)),
    text(address: number) {
      view(address, 1);
      const bytes = heap.read(address, Math.min(MOST_NAME_BYTES, heap.size - address));
      return decodeText(bytes.includes(0) ? bytes.subarray(0, bytes.indexOf(0)) : bytes);
    },
  };
}

/**
 * @internal Yields each entry of the core's list of tensors, newest first, and throws at one that
 * is damaged. Plain numbers and layouts without elements give null.
 */
export function* walkTensors(heap: ByteSource, fields: TensorFields, dtypes: readonly DType[]) {
  const { u8, u32, i64, text } = heapReader(heap);
  const seen = new Set<number>();
  for (let at = u32(fields.newest); at !== 0; at = u32(at + fields.next)) {
    if (seen.has(at)) throw corrupt('the list of tensors is circular');
    seen.add(at);
    const storage = u32(at + fields.storage);
    if (storage === 0 || u8(at + fields.isNumber)) {
      yield null;
      continue;
    }
    const damaged = () => corrupt(`the tensor at address ${at} is damaged`);
    const dtype = dtypes[u32(at + fields.dtype)];
    const ndim = u32(at + fields.ndim);
    if (dtype === undefined || ndim > MOST_DIMS) throw damaged();
    const [shape, strides] = [fields.shape, fields.strides].map((field) =>
      Array.from({ length: ndim }, (_, d) => i64(at + field + 8 * d)),
    );
    const numel = i64(at + fields.numel);
    if (shape.some((size) => size < 0) || product(shape) !== numel) throw damaged();

    const { size } = DTYPE_TABLE[dtype];
    const [data, bytes] = [u32(storage + fields.storageData), u32(storage + fields.storageBytes)];
    const offset = i64(at + fields.offset);
    const [lowest, highest] = offsetRange(shape, strides);
    const fits = offset + lowest >= 0 && (offset + highest + 1) * size <= bytes;
    if (data + bytes > heap.size || (numel > 0 && !fits)) throw damaged();

    const nameAddress = u32(at + fields.name);
    const name = nameAddress === 0 ? null : text(nameAddress);
    const [id, held] = [u32(at + fields.id), u32(at + fields.handles) > 0];
    yield new DumpedTensor({ id, name, dtype, shape, strides, held }, heap, data + offset * size);
  }
}
