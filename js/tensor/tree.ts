import { isPlainObject } from '../runtime/options';
import { Tensor } from './tensor';

/** A copy of `value` with each tensor replaced, at any depth of arrays, Maps and plain objects. */
export function mapTensors<T>(value: T, convert: (tensor: Tensor) => unknown): T {
  const inner = (item: unknown) => mapTensors(item, convert);
  const entry = ([key, item]: [unknown, unknown]) => [key, inner(item)] as const;
  if (value instanceof Tensor) return convert(value) as T;
  if (Array.isArray(value)) return value.map(inner) as T;
  if (value instanceof Map) return new Map([...value].map(entry)) as T;
  return isPlainObject(value) ? Object.fromEntries(Object.entries(value).map(entry)) : value;
}

/** The tensors in `value`, in the order in which `mapTensors` meets them. */
export function tensorsIn(value: unknown): Tensor[] {
  const tensors: Tensor[] = [];
  mapTensors(value, (tensor) => tensors.push(tensor));
  return tensors;
}
