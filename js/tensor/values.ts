// Reading a tensor's elements from JavaScript.
import type { Core } from '../runtime/core';
import { ARRAYS, type DataArray, type DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { addressOf, defineMembers, type Tensor } from './tensor';

/** Nested arrays of elements, or one element for a 0-d tensor. */
export type NestedValues = number | boolean | NestedValues[];

declare module './tensor' {
  interface Tensor {
    /**
     * A typed array on the tensor's own memory: writes go both ways, unseen by autograd. It survives
     * memory growth, and it and its `subarray`s keep the memory alive. The tensor must be contiguous.
     */
    readonly data: DataArray;
    /** A row-major copy of the elements, safe to hand to any web API. */
    toTypedArray(): DataArray;
    /** The elements as nested arrays of numbers, or of booleans. */
    tolist<T = NestedValues>(): T;
    /** The only element, as a number. For a bool tensor it is a boolean: write `item<boolean>()`. */
    item<T extends number | boolean = number>(): T;
  }
}

/** @internal The elements of a contiguous tensor, valid only while the tensor lives. */
export function borrowElements(tensor: Tensor): DataArray {
  const { dtype, dataAddress, numel } = tensor.layout;
  return new ARRAYS[dtype](tensor.core.u8.buffer, dataAddress, numel);
}

function withElements<T>(tensor: Tensor, read: (elements: DataArray) => T): T {
  if (tensor.layout.contiguous) return read(borrowElements(tensor));
  const detached = tensor.detach();
  let dense: Tensor | undefined;
  try {
    dense = detached.contiguous();
    return read(borrowElements(dense));
  } finally {
    dense?.dispose();
    detached.dispose();
  }
}

const storageRegistry = new FinalizationRegistry<[Core, number]>(([core, storage]) => {
  if (core.crash === null) core.exports.releaseStorage(storage);
});

// A subarray refers to the whole Wasm memory and not to its parent, so each is tied to the token
// whose collection releases the storage.
function tie(array: DataArray, token: object): DataArray {
  return Object.defineProperty(array, 'subarray', {
    value(this: DataArray, begin?: number, end?: number) {
      return tie(Object.getPrototypeOf(this).subarray.call(this, begin, end), token);
    },
  });
}

const liveArrays = new WeakMap<Tensor, DataArray>();

function liveArray(tensor: Tensor): DataArray {
  const { contiguous, shape, strides } = tensor.layout;
  if (!contiguous) {
    throw new RushlightError(
      'SHAPE',
      `data: shape ${show(shape)} with strides ${show(strides)} is not contiguous; use contiguous() or toTypedArray()`,
    );
  }
  const token = {};
  const { core } = tensor;
  storageRegistry.register(token, [core, core.exports.retainStorage(addressOf(tensor))]);
  return tie(borrowElements(tensor), token);
}

function toPlain(element: number | bigint, dtype: DType): number | boolean {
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
    addressOf(this);
    if (!liveArrays.has(this)) liveArrays.set(this, liveArray(this));
    return liveArrays.get(this);
  },

  // Without a setter, PyTorch's `p.data = x` would silently do nothing outside strict mode.
  set data(_) {
    throw invalid('data cannot be replaced; use copy_() inside noGrad, or data.set()');
  },

  toTypedArray() {
    return withElements(this, (elements) => elements.slice());
  },

  tolist() {
    const { shape, dtype } = this.layout;
    checkListSize(shape);
    return withElements(this, (elements) => {
      let next = 0;
      const nest = (dim: number): NestedValues =>
        dim === shape.length
          ? toPlain(elements[next++], dtype)
          : Array.from({ length: shape[dim] }, () => nest(dim + 1));
      return nest(0);
    });
  },

  item() {
    const { numel, shape, dtype } = this.layout;
    if (numel === 1) return toPlain(borrowElements(this)[0], dtype);
    throw new RushlightError('SHAPE', `item: shape ${show(shape)} has ${numel} elements, not one`);
  },
});
