// Reading a tensor's elements from JavaScript.

import { type Complex, elementOf, partsOf } from '../runtime/complex';
import { liveCore } from '../runtime/core';
import { ARRAYS, type DataArray, type DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { isHalfDtype, valuesOf } from '../runtime/half';
import { leaseStorage } from '../runtime/handle';
import type { Layout } from './layout';
import { addressOf, defineMembers, type Tensor } from './tensor';

/** Nested arrays of elements, or one element for a 0-d tensor. */
export type NestedValues = number | boolean | NestedValues[];

/** The array that holds the elements of a dtype. */
export type ArrayOf<D extends DType> = {
  bool: Uint8Array;
  uint8: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  complex64: Float32Array;
  complex128: Float64Array;
}[D];

declare module './tensor' {
  interface Tensor {
    /**
     * A typed array on the tensor's own memory: writes go both ways, unseen by autograd. It survives
     * memory growth, and it and its `subarray`s keep the memory alive. The tensor must be contiguous.
     * Half precision shows its bits, in a `Uint16Array`, and complex numbers their two parts in turn.
     */
    readonly data: DataArray;
    /** `data`, with the type of its array. It throws unless the tensor has this dtype. */
    dataAs<D extends DType>(dtype: D): ArrayOf<D>;
    /** A row-major copy of the elements, safe to hand to any web API. Half precision gives float32. */
    toTypedArray<T extends DataArray = DataArray>(): T;
    /** The elements as nested arrays of numbers, booleans or `{re, im}`. */
    tolist<T = NestedValues>(): T;
    /** The only element, as a number. For a bool or complex tensor, write `item<boolean>()` or `item<Complex>()`. */
    item<T extends number | boolean | Complex = number>(): T;
  }
}

function checkLoaded(tensor: Tensor): void {
  if (tensor.layout.dataAddress !== 0) return;
  throw new RushlightError(
    'STATE',
    `${tensor.name ?? 'a parameter'} was made under skipInit, and has no values until loadStateDict gives it some`,
  );
}

/** @internal The elements of a contiguous tensor, valid only while the tensor lives. */
export function borrowElements(tensor: Tensor): DataArray {
  checkLoaded(tensor);
  const { dtype, dataAddress, numel } = tensor.layout;
  return new ARRAYS[dtype](liveCore().u8.buffer, dataAddress, numel * partsOf(dtype));
}

function withElements<T>(tensor: Tensor, read: (elements: DataArray) => T): T {
  const widens = isHalfDtype(tensor.dtype);
  if (tensor.layout.contiguous && !widens) return read(borrowElements(tensor));
  const detached = tensor.detach();
  let dense: Tensor | undefined;
  try {
    dense = widens ? detached.to('float32') : detached.contiguous();
    return read(borrowElements(dense));
  } finally {
    dense?.dispose();
    detached.dispose();
  }
}

// A subarray refers to the whole Wasm memory and not to its parent, so each is tied to the token
// whose collection releases the storage.
function tie(array: DataArray, token: object): DataArray {
  return Object.defineProperty(array, 'subarray', {
    value(this: DataArray, begin?: number, end?: number) {
      return tie(Object.getPrototypeOf(this).subarray.call(this, begin, end), token);
    },
  });
}

// By layout, since a parameter gets a new one with new memory.
const liveArrays = new WeakMap<Layout, DataArray>();

function liveArray(tensor: Tensor): DataArray {
  checkLoaded(tensor);
  const { contiguous, shape, strides } = tensor.layout;
  if (!contiguous) {
    throw new RushlightError(
      'SHAPE',
      `data: shape ${show(shape)} with strides ${show(strides)} is not contiguous; use contiguous() or toTypedArray()`,
    );
  }
  const token = leaseStorage(liveCore().exports.retainStorage(addressOf(tensor)));
  return tie(borrowElements(tensor), token);
}

function toPlain(values: DataArray, dtype: DType, i: number): number | boolean | Complex {
  const element = elementOf(values, dtype, i);
  if (typeof element === 'object') return element;
  if (dtype === 'bool') return element !== 0;
  if (typeof element === 'number' || BigInt(Number(element)) === element) return Number(element);
  throw new RushlightError(
    'DTYPE',
    `the int64 value ${element} does not fit a number exactly; use toTypedArray()`,
  );
}

// Engines abort, and do not throw, when an array grows far beyond this.
const MOST_LIST_ITEMS = 2 ** 26;

function checkListSize(shape: readonly number[]): void {
  let items = 1;
  for (const size of shape) {
    items *= size;
    if (items <= MOST_LIST_ITEMS) continue;
    throw new RushlightError(
      'SHAPE',
      `tolist: shape ${show(shape)} has more than 2^26 items; use toTypedArray()`,
    );
  }
}

defineMembers({
  get data() {
    const { layout } = this;
    if (!liveArrays.has(layout)) liveArrays.set(layout, liveArray(this));
    return liveArrays.get(layout);
  },

  // Without a setter, PyTorch's `p.data = x` would silently do nothing outside strict mode.
  set data(_) {
    throw invalid('data cannot be replaced; use copy_() inside noGrad, or data.set()');
  },

  dataAs(dtype: DType) {
    if (dtype === this.dtype) return this.data;
    throw new RushlightError('DTYPE', `dataAs: the tensor is ${this.dtype}, not ${show(dtype)}`);
  },

  toTypedArray() {
    return withElements(this, (elements) => elements.slice());
  },

  tolist() {
    const { shape, dtype } = this.layout;
    checkListSize(shape);
    return withElements(this, (elements) => {
      let next = 0;
      const nest = (dim: number): unknown =>
        dim === shape.length
          ? toPlain(elements, dtype, next++)
          : Array.from({ length: shape[dim] }, () => nest(dim + 1));
      return nest(0);
    });
  },

  item() {
    const { numel, shape, dtype } = this.layout;
    if (numel === 1) return toPlain(valuesOf(borrowElements(this), dtype), dtype, 0);
    throw new RushlightError('SHAPE', `item: shape ${show(shape)} has ${numel} elements, not one`);
  },
});
