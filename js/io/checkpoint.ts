// A checkpoint is any nesting of values. Its tensors and typed arrays are stored under their paths,
// and the rest is JSON in which every object is a tag, such as {"tensor": "model.weight"}.
import { ARRAYS, isTypedArray } from '../runtime/dtypes';
import { invalid, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import type { Elements } from './elements';
import { decodeText, encodeText, MOST_DEPTH, malformed } from './input';

const VERSION = '1';
const VERSION_KEY = 'rushlight.version';
const STRUCTURE_KEY = 'rushlight.structure';

export const METADATA_KEY = '__metadata__';

export type ArrayType = { name: string; new (buffer: ArrayBuffer): unknown };

const ARRAY_TYPES = [
  ...Object.values(ARRAYS),
  Uint8ClampedArray,
  Uint16Array,
  Uint32Array,
  BigUint64Array,
  Reflect.get(globalThis, 'Float16Array'),
].filter(Boolean) as unknown as ArrayType[];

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
    if (value instanceof Tensor) {
      // safetensors has no complex128, so it is stored as pairs of float64, under a tag of its own.
      return { [value.dtype === 'complex128' ? 'complex128' : 'tensor']: store(path, value) };
    }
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
    Object.entries(root).every(
      ([key, item]) =>
        item instanceof Tensor && item.dtype !== 'complex128' && named.get(key) === item,
    );
  if (isFlat) return [named, {}];
  return [named, { [VERSION_KEY]: VERSION, [STRUCTURE_KEY]: JSON.stringify(structure) }];
}

/** How a checkpoint uses what is stored under `name`. */
export interface Use {
  name: string;
  as: 'tensor' | 'complex128' | ArrayType;
  /** Whether `only` names something that holds it. */
  isInChosenPart: boolean;
}

export interface Builder {
  /** Gives undefined for what is left out. */
  lookUp(use: Use): unknown;
  isChosen?(path: string): boolean;
}

export const damagedCheckpoint = (problem: string) =>
  malformed(`is a damaged checkpoint: ${problem}`);

export const isCheckpoint = (metadata: Record<string, unknown>): boolean =>
  VERSION_KEY in metadata || STRUCTURE_KEY in metadata;

export function structureIn(metadata: Record<string, unknown>): unknown {
  const version = metadata[VERSION_KEY];
  if (version !== VERSION) {
    throw malformed(`is a checkpoint of version ${show(version)}; this release reads ${VERSION}`);
  }
  try {
    return JSON.parse(metadata[STRUCTURE_KEY] as string);
  } catch {
    throw damagedCheckpoint('its structure is not JSON');
  }
}

/** The saved value. What is left out is missing from its object, or null in its array. */
export function rebuild(structure: unknown, { lookUp, isChosen }: Builder): unknown {
  const build = (
    node: unknown,
    prefix: string,
    isInChosenPart: boolean,
    depth: number,
  ): unknown => {
    if (typeof node !== 'object' || node === null) return node;
    if (depth > MOST_DEPTH) throw damagedCheckpoint(`it nests over ${MOST_DEPTH} deep`);
    const inner = (item: unknown, key: string | number) =>
      build(item, `${prefix}${key}.`, isChosen?.(prefix + key) || isInChosenPart, depth + 1);
    if (Array.isArray(node)) return node.map((item, i) => inner(item, i) ?? null);
    const { object, tensor, complex128, array, type, number, bigint } = node as Record<
      string,
      unknown
    >;
    const stored = (name: string, as: Use['as']) => lookUp({ name, as, isInChosenPart });
    if (isPlainObject(object)) {
      const entries = Object.entries(object).map(([key, item]) => [key, inner(item, key)]);
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    }
    if (typeof tensor === 'string') return stored(tensor, 'tensor');
    if (typeof complex128 === 'string') return stored(complex128, 'complex128');
    if (typeof number === 'string') return Number(number);
    if (typeof bigint === 'string' && /^-?\d+$/.test(bigint)) return BigInt(bigint);
    const arrayType = ARRAY_TYPES.find(({ name }) => name === type);
    // A host that has no Float16Array gets a tensor.
    if (typeof array === 'string' && (arrayType || type === 'Float16Array')) {
      return stored(array, arrayType ?? 'tensor');
    }
    throw damagedCheckpoint(`its structure has the unknown tag ${show(Object.keys(node))}`);
  };
  return build(structure, '', false, 0) ?? null;
}
