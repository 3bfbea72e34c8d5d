import { stack } from '../generated/functions';
import { dtypeOfArray, isTypedArray, type TypedArray } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { scope } from '../runtime/scope';
import { fromElements, tensor } from '../tensor/create';
import { Tensor } from '../tensor/tensor';

/** The batch that the default collate makes of samples of type `T`. */
export type Collated<T> = T extends Tensor | TypedArray | number | bigint | boolean
  ? Tensor
  : T extends string
    ? string[]
    : unknown extends T
      ? T
      : { [K in keyof T]: Collated<T[K]> };

const DEEPEST_SAMPLE = 64;

/** @internal Also true for a tensor of another copy of the library, as a dataset may have imported. */
export const isAnyTensor = (value: unknown): value is Tensor =>
  value instanceof Tensor || typeof (value as Tensor | null)?.toTypedArray === 'function';

const adopt = (value: Tensor): Tensor =>
  value instanceof Tensor
    ? value
    : fromElements(
        (value as Tensor).toTypedArray(),
        (value as Tensor).dtype,
        (value as Tensor).shape,
      );

// Values can be collated together if these descriptions are equal.
function describe(value: unknown): string {
  if (typeof value !== 'object' || value === null) return value === null ? 'null' : typeof value;
  if (isTypedArray(value)) return `${value[Symbol.toStringTag]} of length ${value.length}`;
  if (Array.isArray(value)) return `array of length ${value.length}`;
  if (isAnyTensor(value)) return `tensor of shape [${value.layout.shape.join(', ')}]`;
  return isPlainObject(value) ? `object with keys ${Object.keys(value).sort()}` : show(value);
}

/** @internal This realm's class for the array, and Uint8Array for a Buffer. */
export const constructorOf = (array: TypedArray) =>
  Reflect.get(globalThis, array[Symbol.toStringTag]) as Float32ArrayConstructor;

function stackArrays(rows: TypedArray[]): Tensor {
  const [first] = rows;
  const shape = [rows.length, first.length];
  const joined = new (constructorOf(first))(rows.length * first.length);
  for (let i = 0; i < rows.length; i++) joined.set(rows[i] as Float32Array, i * first.length);
  return tensor(joined, { shape, dtype: dtypeOfArray(first) });
}

function collate(values: readonly unknown[], path: string, depth: number): unknown {
  const [first] = values;
  const kind = describe(first);
  const odd = values.findIndex((value) => describe(value) !== kind);
  if (odd >= 0) {
    const other = describe(values[odd]);
    throw new RushlightError(
      other.split(' ')[0] === kind.split(' ')[0] ? 'SHAPE' : 'DTYPE',
      `collate: samples[0]${path} (${kind}) and samples[${odd}]${path} (${other}) differ; make them alike or pass a collateFn`,
    );
  }
  if (kind === 'string') return [...values];
  if (kind === 'number') return tensor(new Float32Array(values as number[]));
  if (kind === 'bigint' || kind === 'boolean') return tensor(values as bigint[]);
  if (isTypedArray(first)) return stackArrays(values as TypedArray[]);
  if (isAnyTensor(first)) return stack((values as Tensor[]).map(adopt));
  if (depth > DEEPEST_SAMPLE) throw invalid('collate: a sample is circular or nests too deeply');
  const field = (key: string | number, name: string) =>
    collate(
      values.map((value) => (value as Record<string, unknown>)[key]),
      path + name,
      depth + 1,
    );
  if (Array.isArray(first)) return Array.from(first, (_, i) => field(i, `[${i}]`));
  if (isPlainObject(first)) {
    return Object.fromEntries(Object.keys(first).map((key) => [key, field(key, `.${key}`)]));
  }
  throw invalid(
    `collate: cannot batch samples[0]${path}, which is ${show(first)}; pass a collateFn`,
  );
}

/**
 * Stacks tensors, typed arrays, numbers (as float32), bigints (as int64) and booleans along a new first
 * dimension. Arrays and objects keep their structure, and strings are gathered into an array.
 */
export function defaultCollate<T>(samples: readonly T[]): Collated<T> {
  if (!Array.isArray(samples) || samples.length === 0) {
    throw invalid(`collate: expected an array of at least one sample, not ${show(samples)}`);
  }
  return scope(() => collate(samples, '', 0)) as Collated<T>;
}
