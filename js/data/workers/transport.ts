// Values between threads. Each thread has its own Wasm memory, so tensors travel as their elements.
import { type DType, isTypedArray, type TypedArray } from '../../runtime/dtypes';
import { invalid } from '../../runtime/errors';
import { fromElements, isInCoreMemory } from '../../tensor/create';
import { constructorOf, isAnyTensor } from '../collate';

/** @internal A value in a form that survives postMessage. */
export type Packed =
  | ['value', unknown]
  | ['elements', TypedArray]
  | ['tensor', TypedArray, DType, number[]]
  | ['array', Packed[]]
  | ['object', [string, Packed][]]
  | ['map', [unknown, Packed][]];

const DEEPEST_VALUE = 100;

const tagOf = (value: unknown): unknown => Reflect.get(Object(value), Symbol.toStringTag);

/** @internal Adds to `transfers` the buffers that belong to the result alone. */
export function pack(value: unknown, transfers: ArrayBuffer[], depth = 0): Packed {
  if (depth > DEEPEST_VALUE) throw invalid('a value for a worker is circular or nests too deeply');
  const inner = (item: unknown) => pack(item, transfers, depth + 1);
  const own = (array: TypedArray) => {
    transfers.push(array.buffer as ArrayBuffer);
    return array;
  };
  if (isTypedArray(value)) {
    const isShared = tagOf(value.buffer) === 'SharedArrayBuffer' && !isInCoreMemory(value);
    // Copied, because the dataset may keep it, and because a view would take its whole buffer along.
    return ['elements', isShared ? value : own(new (constructorOf(value))(value as Float32Array))];
  }
  if (Array.isArray(value)) return ['array', Array.from(value, inner)];
  if (isAnyTensor(value)) return ['tensor', own(value.toTypedArray()), value.dtype, value.shape];
  // Instances of classes too, which postMessage would make plain, but with their tensors ruined.
  if (Object.prototype.toString.call(value) === '[object Object]') {
    return ['object', Object.entries(value as object).map(([key, item]) => [key, inner(item)])];
  }
  if (tagOf(value) === 'Map') {
    return ['map', Array.from(value as Map<unknown, unknown>, ([key, item]) => [key, inner(item)])];
  }
  return ['value', value];
}

/** @internal Containers are rebuilt, so that they belong to the caller's realm even under Jest. */
export function unpack(packed: Packed): unknown {
  switch (packed[0]) {
    case 'elements': {
      const { buffer, byteOffset, length } = packed[1];
      return new (constructorOf(packed[1]))(buffer, byteOffset, length);
    }
    case 'tensor':
      return fromElements(packed[1], packed[2], packed[3]);
    case 'array':
      return Array.from(packed[1], unpack);
    case 'object':
      return Object.fromEntries(packed[1].map(([key, item]) => [key, unpack(item)]));
    case 'map':
      return new Map(packed[1].map(([key, item]) => [key, unpack(item)]));
    default:
      return packed[1];
  }
}
