import type { OpMethods } from '../generated/methods';
import { isComplexDtype } from '../runtime/complex';
import { Core, liveCore } from '../runtime/core';
import { DTYPE_TABLE, type DType, isFloatDtype } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { addressIn, Handle, isUsable, unusable } from '../runtime/handle';
import { sendText } from '../runtime/inbox';
import { isPlainObject, REQUIRED, readOptions } from '../runtime/options';
import { type Layout, readLayout } from './layout';

export interface Tensor extends OpMethods {}

/** An n-dimensional array in WebAssembly memory. Make one with `tensor`, `zeros`, `randn` and so on. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: methods.ts installs the op methods.
export class Tensor extends Handle {
  /** @internal */
  declare cachedLayout: Layout | null;

  /** @internal Takes over a reference that the core has handed out. */
  constructor(core: Core, address: number) {
    if (!(core instanceof Core))
      throw invalid('make a tensor with rl.tensor(values), not with new');
    super(address);
    this.cachedLayout = null;
  }

  /** @internal Throws if the tensor can no longer be used. */
  get layout(): Layout {
    const address = addressOf(this);
    this.cachedLayout ??= readLayout(liveCore(), address);
    return this.cachedLayout;
  }

  /** The size of each dimension, as a new array. */
  get shape(): number[] {
    return this.layout.shape.slice();
  }

  /** How many elements apart neighbours are in each dimension. Strides may be negative or zero. */
  get strides(): number[] {
    return this.layout.strides.slice();
  }

  /** Where the first element lies in the storage, in elements. */
  get storageOffset(): number {
    return this.layout.offset;
  }

  /** The type of the elements. */
  get dtype(): DType {
    return this.layout.dtype;
  }

  /** The number of dimensions. */
  get ndim(): number {
    return this.layout.shape.length;
  }

  /** The number of elements. */
  numel(): number {
    return this.layout.numel;
  }

  /** The number of dimensions. */
  dim(): number {
    return this.ndim;
  }

  /** The shape, or the size of one dimension. Negative dimensions count from the end. */
  size(): number[];
  size(dim: number | { dim: number }): number;
  size(dim?: unknown): number | number[] {
    return dim === undefined ? this.shape : entry('size', this.layout.shape, dim);
  }

  /** The strides, or that of one dimension. */
  stride(): number[];
  stride(dim: number | { dim: number }): number;
  stride(dim?: unknown): number | number[] {
    return dim === undefined ? this.strides : entry('stride', this.layout.strides, dim);
  }

  /** The bytes in one element. */
  elementSize(): number {
    return DTYPE_TABLE[this.dtype].size;
  }

  /** Whether the elements are dense and in row-major order. */
  isContiguous(): boolean {
    return this.layout.contiguous;
  }

  /** Whether the dtype is a real float. */
  isFloatingPoint(): boolean {
    return isFloatDtype(this.dtype);
  }

  /** Whether the dtype is complex64 or complex128. */
  isComplex(): boolean {
    return isComplexDtype(this.dtype);
  }

  /** An optional label, shown in sanitizer reports and core dumps. */
  get name(): string | null {
    const text = liveCore().exports.getName(addressOf(this));
    return text === 0 ? null : liveCore().readText(text);
  }

  set name(name: string | null) {
    const address = addressOf(this);
    if (name !== null && (typeof name !== 'string' || name.includes('\0'))) {
      throw invalid(`name: expected null or a string without NUL characters, not ${show(name)}`);
    }
    const bytes = sendText(liveCore(), name ?? '');
    checked((exports) => exports.setName(address, bytes));
    this.epitaph = name || 0;
  }
}

function entry(subject: string, list: readonly number[], given: unknown): number {
  const dim = isPlainObject(given) ? readOptions(subject, given, { dim: REQUIRED }).dim : given;
  const value = Number.isInteger(dim) ? list.at(dim as number) : undefined;
  if (value !== undefined) return value;
  throw new RushlightError(
    'INDEX',
    `${subject}: dim ${show(dim)} is out of range for a ${list.length}-d tensor`,
  );
}

/** @internal The address of a tensor that can still be used. */
export const addressOf = (tensor: Tensor): number => {
  liveCore();
  return addressIn(tensor);
};

/** @internal Another handle on the same tensor, in the current scope. */
export const newHandle = (tensor: Tensor): Tensor =>
  new Tensor(liveCore(), liveCore().exports.duplicate(addressOf(tensor)));

/** @internal Takes over the references in a list from rl_hand_over_list. */
export function adoptList(core: Core, list: number): (Tensor | null)[] {
  const at = list >>> 2;
  const addresses = core.i32.subarray(at + 1, at + 1 + core.i32[at]);
  return Array.from(addresses, (address) => (address === 0 ? null : new Tensor(core, address)));
}

/** @internal */
export function checkTensor(subject: string, name: string, value: unknown): Tensor {
  if (!(value instanceof Tensor))
    throw invalid(`${subject}: ${name} must be a tensor, not ${show(value)}`);
  if (!isUsable(value)) throw unusable(value, `${subject}: ${name}`);
  return value;
}

/** @internal Installs members that a module has added to the Tensor interface. */
export function defineMembers(members: ThisType<Tensor> & object): void {
  for (const key of Reflect.ownKeys(members)) {
    const descriptor = Object.getOwnPropertyDescriptor(members, key) as PropertyDescriptor;
    descriptor.enumerable = false;
    Object.defineProperty(Tensor.prototype, key, descriptor);
  }
}
