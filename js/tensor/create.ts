// Tensors from JavaScript data.
import { empty, viewAsComplex } from '../generated/functions';
import { type Complex, isComplexDtype, isComplexNumber } from '../runtime/complex';
import { liveCore } from '../runtime/core';
import {
  ARRAYS,
  checkDtype,
  DTYPES,
  type DType,
  dtypeOfArray,
  type HalfArray,
  isTypedArray,
  type TypedArray,
} from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { takeError } from '../runtime/failure';
import { guarded } from '../runtime/guard';
import { checkBoolean, readOptions } from '../runtime/options';
import { scope } from '../runtime/scope';
import { Tensor } from './tensor';
import { borrowElements } from './values';

/** What `tensor` takes: a value, a typed array, a tensor, or nested arrays of those. */
export type TensorData =
  number | bigint | boolean | Complex | TypedArray | HalfArray | Tensor | readonly TensorData[];

/** The options of `tensor`. */
export interface TensorOptions {
  /** By default numbers give float32, bigints int64, booleans bool and `{re, im}` complex64; a typed array keeps its type. */
  dtype?: DType | null;
  /** The shape to give the values, if not that of their nesting. One size may be -1. */
  shape?: readonly number[] | null;
  /** Whether backward should find a gradient for the tensor. */
  requiresGrad?: boolean;
}

const MOST_DIMS = 16;

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || isTypedArray(value);

function fromTypedArray(array: TypedArray): Tensor {
  const result = empty([array.length], { dtype: dtypeOfArray(array) });
  const elements = borrowElements(result);
  if (array[Symbol.toStringTag] === 'BigUint64Array') {
    const tooLarge = (array as BigUint64Array).find((value) => value >= 2n ** 63n);
    if (tooLarge) throw new RushlightError('DTYPE', `tensor: ${tooLarge} does not fit int64`);
  }
  if (array[Symbol.toStringTag] === 'Uint32Array') {
    (elements as BigInt64Array).set(BigInt64Array.from(array as Uint32Array, BigInt));
  } else if (result.dtype === 'float16') {
    (elements as Uint16Array).set(new Uint16Array(array.buffer, array.byteOffset, array.length));
  } else if (array.length > 0) {
    (elements as Float64Array).set(array as Float64Array);
  }
  return result;
}

const asList = (value: unknown): unknown => {
  if (!(value instanceof Tensor)) return value;
  if (value.dtype === 'bool' || value.isComplex()) return value.tolist();
  // Typed arrays hold every int64, which tolist does not.
  if (value.ndim > 1) return value.detach().unbind();
  return value.ndim === 1 ? value.toTypedArray() : value.toTypedArray()[0];
};

function shapeOfNesting(values: unknown): number[] {
  const shape = [];
  let level = values;
  for (; isList(level); level = level[0]) {
    if (shape.push(level.length) > MOST_DIMS) {
      throw new RushlightError('SHAPE', `tensor: the values nest more than ${MOST_DIMS} deep`);
    }
  }
  return level instanceof Tensor ? [...shape, ...level.shape] : shape;
}

type Leaf = number | bigint | boolean | Complex;

function forEachLeaf(values: unknown, shape: number[], visit: (leaf: Leaf) => void): void {
  const walk = (given: unknown, dim: number): void => {
    const value = asList(given);
    if (dim < shape.length ? !isList(value) || value.length !== shape[dim] : isList(value)) {
      const expected = dim < shape.length ? `${shape[dim]} items` : 'a single value';
      throw new RushlightError(
        'SHAPE',
        `tensor: the values are ragged: expected ${expected}, not ${show(value)}`,
      );
    }
    if (isList(value)) for (let i = 0; i < value.length; i++) walk(value[i], dim + 1);
    else if (/^(number|bigint|boolean)$/.test(typeof value) || isComplexNumber(value))
      visit(value as Leaf);
    else
      throw invalid(
        `tensor: values must be numbers, bigints, booleans or {re, im}, not ${show(value)}`,
      );
  };
  walk(values, 0);
}

// The dtype of the typed arrays or tensors at the bottom of the nesting, if that is what they are.
function dtypeOfRows(values: unknown): DType | null {
  if (values instanceof Tensor) return values.dtype;
  if (isTypedArray(values)) return dtypeOfArray(values);
  if (!Array.isArray(values)) return null;
  const first = dtypeOfRows(values[0]);
  return first && values.every((row) => dtypeOfRows(row) === first) ? first : null;
}

function stageComplex(values: unknown, shape: number[]): Tensor {
  const staged = empty(shape, { dtype: 'complex128' });
  const parts = borrowElements(staged);
  let next = 0;
  forEachLeaf(values, shape, (leaf) => {
    parts[next++] = typeof leaf === 'object' ? leaf.re : Number(leaf);
    parts[next++] = typeof leaf === 'object' ? leaf.im : 0;
  });
  return staged;
}

// Values are staged exactly, as float64 or int64, and the core casts them by its one rule.
function fromNested(values: unknown, dtype: DType | null): Tensor {
  const shape = shapeOfNesting(values);
  let staged = empty(shape, { dtype: 'float64' });
  const doubles = borrowElements(staged);
  const seen = { number: false, bigint: false, boolean: false, object: false };
  let next = 0;
  forEachLeaf(values, shape, (leaf) => {
    seen[typeof leaf as keyof typeof seen] = true;
    doubles[next++] = Number(leaf);
  });
  if (seen.object)
    return stageComplex(values, shape).to(dtype ?? dtypeOfRows(values) ?? 'complex64');
  const natural = seen.number || next === 0 ? 'float32' : seen.bigint ? 'int64' : 'bool';
  const wanted = dtype ?? dtypeOfRows(values) ?? natural;
  if (seen.bigint && /int/.test(wanted)) {
    staged = staged.to('int64');
    const integers = borrowElements(staged);
    next = 0;
    forEachLeaf(values, shape, (leaf) => {
      if (typeof leaf === 'bigint') {
        if (BigInt.asIntN(64, leaf) !== leaf) {
          throw new RushlightError('DTYPE', `tensor: ${leaf} does not fit int64`);
        }
        integers[next] = leaf;
      }
      next++;
    });
  }
  return staged.to(wanted);
}

function reshaped(values: Tensor, shape: TensorOptions['shape']): Tensor {
  if (shape === null || shape === undefined) return values;
  if (!Array.isArray(shape)) throw invalid(`shape must be an array of sizes, not ${show(shape)}`);
  return values.view(shape).detach();
}

/** Copies values into a new tensor. */
export function tensor(values: TensorData, options?: TensorOptions): Tensor {
  const defaults: Required<TensorOptions> = { dtype: null, shape: null, requiresGrad: false };
  const { dtype, shape, requiresGrad } = readOptions('tensor', options, defaults);
  if (dtype !== null) checkDtype('tensor', dtype);
  checkBoolean('tensor', 'requiresGrad', requiresGrad);
  return scope(() => {
    let copy: Tensor;
    if (values instanceof Tensor) copy = values.detach().clone();
    else copy = isTypedArray(values) ? fromTypedArray(values) : fromNested(values, dtype);
    const result = reshaped(dtype === null ? copy : copy.to(dtype), shape);
    return requiresGrad ? result.requiresGrad_() : result;
  });
}

/** @internal The inverse of `toTypedArray`. */
export function fromElements(elements: TypedArray, dtype: DType, shape: number[]): Tensor {
  if (!isComplexDtype(dtype)) return tensor(elements, { dtype, shape });
  return scope(() =>
    reshaped(viewAsComplex(tensor(elements, { shape: [elements.length / 2, 2] })), shape),
  );
}

/** @internal Whether the array looks at the core's memory. Each growth gives that a new buffer object. */
export const isInCoreMemory = (array: ArrayBufferView): boolean =>
  liveCore().buffers.has(array.buffer);

/** A tensor on the array's own memory if that lies inside a live storage, and otherwise a copy. */
export function from(
  array: TypedArray | HalfArray,
  options?: { shape?: readonly number[] | null },
): Tensor {
  if (!isTypedArray(array)) throw invalid(`from: expected a typed array, not ${show(array)}`);
  const { shape } = readOptions('from', options, { shape: null });
  const dtype = dtypeOfArray(array);
  const sameBytes = ARRAYS[dtype].BYTES_PER_ELEMENT === array.BYTES_PER_ELEMENT;
  if (!sameBytes || !isInCoreMemory(array)) return tensor(array, { shape });
  const core = liveCore();
  const address = guarded((exports) =>
    exports.viewMemory(array.byteOffset, array.length, DTYPES.indexOf(dtype)),
  );
  if (address !== 0) return scope(() => reshaped(new Tensor(core, address), shape));
  const error = takeError(core);
  if (error) throw error;
  return tensor(array, { shape });
}
