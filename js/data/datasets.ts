import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments } from '../runtime/options';
import { keep, scope } from '../runtime/scope';
import { tensor } from '../tensor/create';
import { checkTensor, newHandle, type Tensor } from '../tensor/tensor';
import { chooseSeed, keyOf, type SampleContext, type SeedOptions, USE } from './keyed-random';
import { permutation } from './permutation';
import { type Numbers, readNumbers } from './samplers';

/** Samples that can be loaded in any order. It may have `stateDict` and `loadStateDict`. */
export interface MapDataset<T = unknown> {
  /** The number of samples. */
  readonly length: number;
  /** The sample at `index`, counting from 0. */
  get(index: number, context: SampleContext): T | PromiseLike<T>;
}

/** A stream of samples. It, or its iterator, may have `stateDict` and `loadStateDict`. */
export type IterableDataset<T = unknown> =
  | { [Symbol.iterator](context: SampleContext): Iterator<T> }
  | { [Symbol.asyncIterator](context: SampleContext): AsyncIterator<T> };

/** What a loader reads. An array counts as a map dataset. */
export type Dataset<T = unknown> = MapDataset<T> | readonly T[] | IterableDataset<T>;

/** @internal */
export const isMapDataset = (value: unknown): value is MapDataset | unknown[] =>
  Array.isArray(value) ||
  (typeof (value as MapDataset | null)?.get === 'function' && 'length' in (value as object));

/** @internal */
export function checkDataset(subject: string, value: unknown): Dataset {
  if (isMapDataset(value)) {
    if (Number.isSafeInteger(value.length) && value.length >= 0) return value;
    throw invalid(`${subject}: the dataset's length must be a count, not ${show(value.length)}`);
  }
  const isObject = typeof value === 'object' && value !== null;
  if (isObject && (Symbol.iterator in value || Symbol.asyncIterator in value)) {
    return value as IterableDataset;
  }
  const hint = isObject && 'then' in value ? '; await it first' : '';
  throw invalid(
    `${subject}: a dataset has length and get(index), or is iterable; this is ${show(value)}${hint}`,
  );
}

/** @internal */
export function checkIndex(subject: string, index: unknown, length: number): number {
  const place = typeof index === 'bigint' ? Number(index) : (index as number);
  if (Number.isInteger(place) && place >= 0 && place < length) return place;
  throw new RushlightError(
    'INDEX',
    `${subject}: index ${show(index)} is out of range for a dataset of length ${length}`,
  );
}

/** @internal */
export const getSample = <T>(
  dataset: MapDataset<T> | readonly T[],
  index: number,
  context: SampleContext,
): T | PromiseLike<T> => ('get' in dataset ? dataset.get(index, context) : dataset[index]);

/** Samples that are the rows of some tensors, which it keeps alive. */
export class TensorDataset implements MapDataset<Tensor[]> {
  /** The dataset's own handles on the tensors. */
  readonly tensors: readonly Tensor[];
  readonly length: number;

  constructor(...tensors: Tensor[]) {
    if (tensors.length === 0) throw invalid('TensorDataset: expected at least one tensor');
    const shapes = tensors.map((each) => checkTensor('TensorDataset', 'each argument', each).shape);
    if (shapes.some((shape) => shape.length === 0 || shape[0] !== shapes[0][0])) {
      throw new RushlightError(
        'SHAPE',
        `TensorDataset: the tensors must have the same first dimension, not shapes ${show(shapes)}`,
      );
    }
    this.tensors = keep(tensors.map(newHandle));
    this.length = shapes[0][0];
  }

  /** A view of row `index` of each tensor. */
  get(index: number): Tensor[] {
    const row = checkIndex('TensorDataset', index, this.length);
    return this.tensors.map((each) => each.select(0, row));
  }

  /** Lets go of the tensors now, without waiting for garbage collection. */
  dispose(): void {
    for (const each of this.tensors) each.dispose();
  }
}

/** @internal What collating these samples gives, in one op for each tensor. Null if not possible. */
export function gatherRows(dataset: unknown, indices: unknown[]): Tensor[] | null {
  if (!(dataset instanceof TensorDataset) || dataset.get !== TensorDataset.prototype.get)
    return null;
  const rows = new Int32Array(indices.length);
  for (let i = 0; i < rows.length; i++)
    rows[i] = checkIndex('DataLoader', indices[i], dataset.length);
  return scope(() => {
    const index = tensor(rows);
    return dataset.tensors.map((each) => each.indexSelect(0, index));
  });
}

/** The samples of a map dataset at the given indices. */
export class Subset<T = unknown> implements MapDataset<T> {
  readonly dataset: MapDataset<T> | readonly T[];
  readonly indices: readonly number[];

  constructor(dataset: MapDataset<T> | readonly T[], indices: Numbers) {
    if (!isMapDataset(checkDataset('Subset', dataset))) {
      throw invalid('Subset: the dataset must have length and get(index)');
    }
    this.dataset = dataset;
    this.indices = readNumbers('Subset', 'indices', indices);
    for (const index of this.indices) checkIndex('Subset', index, dataset.length);
  }

  get length(): number {
    return this.indices.length;
  }

  get(index: number, context?: SampleContext): T | PromiseLike<T> {
    const inner = this.indices[checkIndex('Subset', index, this.length)];
    return getSample(this.dataset, inner, context as SampleContext);
  }
}

/** @internal Looks through subsets, so that they share their dataset's workers, state and speed. */
export function unwrapSubsets(dataset: Dataset): {
  base: Dataset;
  locate(index: unknown): unknown;
} {
  if (!(dataset instanceof Subset) || dataset.get !== Subset.prototype.get) {
    return { base: dataset, locate: (index) => index };
  }
  const { base, locate } = unwrapSubsets(dataset.dataset);
  const { indices } = dataset;
  return { base, locate: (index) => locate(indices[checkIndex('Subset', index, indices.length)]) };
}

function splitSizes(lengths: number[], total: number): number[] {
  const sum = lengths.reduce((a, b) => a + b, 0);
  if (lengths.every((length) => length >= 0)) {
    if (Math.abs(sum - 1) < 1e-9) {
      const sizes = lengths.map((fraction) => Math.floor(fraction * total));
      const left = total - sizes.reduce((a, b) => a + b, 0);
      for (let i = 0; i < left; i++) sizes[i % sizes.length]++;
      return sizes;
    }
    if (sum === total && lengths.every(Number.isInteger)) return lengths;
  }
  throw invalid(
    `randomSplit: lengths must be counts that add up to ${total} or fractions that add up to 1, not ${show(lengths)}`,
  );
}

/** Splits a dataset at random. `lengths` are counts, or fractions that add up to 1. */
export function randomSplit<T>(
  dataset: MapDataset<T> | readonly T[],
  lengths: Numbers,
  options?: SeedOptions | SeedOptions['generator'],
): Subset<T>[] {
  const subject = 'randomSplit';
  if (!isMapDataset(checkDataset(subject, dataset))) {
    throw invalid(`${subject}: the dataset must have length and get(index)`);
  }
  const sizes = splitSizes(readNumbers(subject, 'lengths', lengths), dataset.length);
  const seed = chooseSeed(
    subject,
    bindArguments(subject, [options], { generator: null, seed: null }),
  );
  const order = permutation(dataset.length, keyOf(seed, USE.order, 0));
  let position = 0;
  return sizes.map(
    (length) =>
      new Subset(
        dataset,
        Array.from({ length }, () => order(position++)),
      ),
  );
}
