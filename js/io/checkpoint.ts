// A checkpoint is any nesting of values. Its tensors and typed arrays are stored under their paths,
// and the rest is JSON in which every object is a tag, such as {"tensor": "model.weight"}.
import { ARRAYS, isTypedArray } from '../runtime/dtypes';
import { invalid, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import type { Elements } from './elements';
import { decodeText, encodeText, malformed } from './input';

const VERSION = '1';
const VERSION_KEY = 'rushlight.version';
const STRUCTURE_KEY = 'rushlight.structure';
const MOST_DEPTH = 200;

export const METADATA_KEY = '__metadata__';

export type ArrayType = { name: string; new (buffer: ArrayBuffer): unknown };

const ARRAY_TYPES = [
  ...Object.values(ARRAYS),
  Uint8ClampedArray,
  Uint16Array,
  Uint32Array,
  BigUint64Array,
] as unknown as ArrayType[];

const mapValues = (object: object, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Splits a value into named elements, and metadata unless it is just an object of tensors. */
export function flatten(root: unknown): [Map<string, Elements>, Record<string, string>] {
  const named = new Map<string, Elements>();
  const parents = new Set<unknown>();
  const store = (path: string, elements: Elements): string => {
    let name = decodeText(encodeText(path));
    while (named.has(name) || name === METADATA_KEY) name += `~${named.size}`;
    named.set(name, elements);
    return name;
  };
  const describe = (value: unknown, path: string): unknown => {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (Object.is(value, -0)) return { number: '-0' };
    if (typeof value === 'number') return Number.isFinite(value) ? value : { number: `${value}` };
    if (typeof value === 'bigint') return { bigint: `${value}` };
    if (value instanceof Tensor) return { tensor: store(path, value) };
    if (isTypedArray(value)) return { array: store(path, value), type: value[Symbol.toStringTag] };
    if (!Array.isArray(value) && !isPlainObject(value)) {
      const hasState = typeof Object(value).stateDict === 'function';
      throw invalid(
        `${show(path)} is ${show(value)}, which cannot be saved; ${hasState ? 'save its stateDict()' : 'use tensors, typed arrays, bigints and JSON values'}`,
      );
    }
    if (parents.has(value) || parents.size >= MOST_DEPTH) {
      throw invalid(`${show(path)} contains itself, or nests over ${MOST_DEPTH} deep`);
    }
    parents.add(value);
    const prefix = value === root ? '' : `${path}.`;
    const inner = (item: unknown, key: string | number) => describe(item, prefix + key);
    const node = Array.isArray(value)
      ? Array.from(value, inner)
      : { object: mapValues(value, inner) };
    parents.delete(value);
    return node;
  };
  const structure = describe(root, 'value');
  const isFlat =
    isPlainObject(root) &&
    Object.entries(root).every(([key, item]) => item instanceof Tensor && named.get(key) === item);
  if (isFlat) return [named, {}];
  return [named, { [VERSION_KEY]: VERSION, [STRUCTURE_KEY]: JSON.stringify(structure) }];
}

/** Gives the tensor or, with a `type`, the typed array that is stored under `name`. */
type Lookup = (name: string, type: ArrayType | null) => unknown;

export const damagedCheckpoint = (problem: string) =>
  malformed(`is a damaged checkpoint: ${problem}`);

function rebuild(node: unknown, lookup: Lookup, depth: number): unknown {
  if (typeof node !== 'object' || node === null) return node;
  if (depth > MOST_DEPTH) throw damagedCheckpoint(`it nests over ${MOST_DEPTH} deep`);
  const inner = (item: unknown) => rebuild(item, lookup, depth + 1);
  if (Array.isArray(node)) return node.map(inner);
  const { object, tensor, array, type, number, bigint } = node as Record<string, unknown>;
  if (isPlainObject(object)) return mapValues(object, inner);
  if (typeof tensor === 'string') return lookup(tensor, null);
  if (typeof number === 'string') return Number(number);
  if (typeof bigint === 'string' && /^-?\d+$/.test(bigint)) return BigInt(bigint);
  const arrayType = ARRAY_TYPES.find(({ name }) => name === type);
  if (typeof array === 'string' && arrayType) return lookup(array, arrayType);
  throw damagedCheckpoint(`its structure has the unknown tag ${show(Object.keys(node))}`);
}

/** A function that builds the checkpoint's value, or null if the metadata is not a checkpoint's. */
export function checkpointBuilder(metadata: unknown): ((lookup: Lookup) => unknown) | null {
  if (!isPlainObject(metadata) || !(VERSION_KEY in metadata || STRUCTURE_KEY in metadata)) {
    return null;
  }
  const version = metadata[VERSION_KEY];
  if (version !== VERSION) {
    throw malformed(`is a checkpoint of version ${show(version)}; this release reads ${VERSION}`);
  }
  try {
    const structure = JSON.parse(metadata[STRUCTURE_KEY] as string);
    return (lookup) => rebuild(structure, lookup, 0);
  } catch {
    throw damagedCheckpoint('its structure is not JSON');
  }
}
