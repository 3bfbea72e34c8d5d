// What flows along the edges of a graph.
import * as rl from '../index';
import { demand } from './errors';

const MOST_ITEMS = 64;

/**
 * A size, a shape or a test of one: an int64 or bool value of at most one dimension that is kept in
 * JavaScript. Most nodes of an exported model compute these, and so never call the core.
 */
export class Small {
  constructor(
    readonly items: readonly number[],
    readonly isScalar = false,
    readonly dtype: 'int64' | 'bool' = 'int64',
  ) {}

  get shape(): number[] {
    return this.isScalar ? [] : [this.items.length];
  }

  // The usual test would walk a tensor's prototypes to their end, where a Proxy makes it slow.
  static [Symbol.hasInstance](value: unknown): value is Small {
    return (value as object | undefined)?.constructor === Small;
  }

  /** Undefined unless numbers hold the items exactly. */
  static of(items: number[], isScalar = false, dtype?: Small['dtype']): Small | undefined {
    const fits = items.length <= MOST_ITEMS && items.every(Number.isSafeInteger);
    return fits ? new Small(items, isScalar, dtype) : undefined;
  }
}

export type Datum = rl.Tensor | Small;

export function toTensor(datum: Datum): rl.Tensor {
  if (!(datum instanceof Small)) return datum;
  const { items, shape, dtype } = datum;
  return rl.tensor(BigInt64Array.from(items, BigInt), { shape, dtype });
}

// An engine aborts, and does not throw, when an array grows far beyond this.
const MOST_NUMBERS = 2 ** 24;

export function toNumbers(datum: Datum): readonly number[] {
  if (datum instanceof Small) return datum.items;
  const count = datum.numel();
  demand(
    count <= MOST_NUMBERS,
    'SHAPE',
    () => `${count} items are too many for a list of settings`,
  );
  return Array.from<number | bigint, number>(datum.toTypedArray(), Number);
}

export function toNumber(datum: Datum): number {
  const items = toNumbers(datum);
  demand(items.length === 1, 'SHAPE', () => `expected one number, not ${items.length}`);
  return items[0];
}

/** The same value as a `Small`, where it can be one. */
export function shrunk(datum: Datum): Datum {
  if (datum instanceof Small) return datum;
  const { dtype, ndim } = datum;
  if ((dtype !== 'int64' && dtype !== 'bool') || ndim > 1 || datum.numel() > MOST_ITEMS)
    return datum;
  return Small.of([...toNumbers(datum)], ndim === 0, dtype) ?? datum;
}

export const countOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

export const range = (start: number, end: number): number[] =>
  Array.from({ length: end - start }, (_, i) => start + i);

/** An axis that may count from the end, as one that counts from the start. */
export function wrapAxis(axis: number, rank: number): number {
  demand(axis >= -rank && axis < rank, 'INDEX', () => `axis ${axis} is outside ${rank} dimensions`);
  return axis < 0 ? axis + rank : axis;
}

/** A vector laid along `axis` of a tensor with `rank` dimensions. */
export const along = (vector: rl.Tensor, axis: number, rank: number): rl.Tensor =>
  vector.reshape([vector.numel(), ...Array(rank - 1 - wrapAxis(axis, rank)).fill(1)]);

/** `x[..., slice]`, with the slice on `axis`. */
export const sliceAxis = (x: rl.Tensor, axis: number, slice: string): rl.Tensor =>
  x.index(...Array(axis).fill(':'), slice);
