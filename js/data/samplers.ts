import { isTypedArray, type TypedArray } from '../runtime/dtypes';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger, REQUIRED } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import {
  chooseSeed,
  derive,
  type Key,
  keyOf,
  type SeedOptions,
  USE,
  uniform,
} from './keyed-random';
import { type Order, permutation } from './permutation';
import { checkCount, checkFit } from './state';

/** Any iterable of indices. It, or its iterator, may have `stateDict` and `loadStateDict`. */
export type Sampler<Index = number> = Iterable<Index> & { readonly length?: number };

/** The position of a built-in sampler, as JSON. */
export interface SamplerState {
  version: 1;
  settings: Record<string, string | number | boolean>;
  seed: number;
  epoch: number;
  /** How many indices of that epoch have been given out. */
  yielded: number;
}

type Sized = { readonly length: number };

/** A list of numbers in any of its usual forms. */
export type Numbers = readonly (number | bigint)[] | TypedArray | Tensor;

function checkSized(subject: string, source: Sized): Sized {
  checkInteger(subject, "the dataset's length", source?.length);
  return source;
}

/** @internal A copy as plain numbers. */
export function readNumbers(subject: string, name: string, list: Numbers): number[] {
  const items = list instanceof Tensor && list.ndim === 1 ? list.toTypedArray() : list;
  if (!Array.isArray(items) && !isTypedArray(items)) {
    throw invalid(`${subject}: ${name} must be an array or a 1-d tensor, not ${show(list)}`);
  }
  return Array.from(items as ArrayLike<unknown>, (item) => {
    if (typeof item === 'number' || typeof item === 'bigint') return Number(item);
    throw invalid(`${subject}: ${name} must be numbers, not ${show(item)}`);
  });
}

/** A sampler whose order is a function of its seed and epoch, so that it resumes at no cost. */
export abstract class SeekableSampler implements Iterable<number> {
  /** @internal */
  protected pass = { epoch: 0, yielded: 0 };
  /** @internal Whether an iterator has taken `pass`, so that the next one needs another. */
  protected taken = false;

  /** @internal */
  constructor(
    private readonly kind: string,
    private seed: number,
  ) {}

  /** How many indices an epoch has. */
  abstract get length(): number;

  /** @internal */
  protected abstract order(key: Key): Order;

  /** @internal What a state must agree on, besides the kind and the length. */
  protected settings(): SamplerState['settings'] {
    return {};
  }

  /** @internal */
  protected epochAfter(epoch: number): number {
    return epoch + 1;
  }

  /** @internal Drops the position, and goes to the start of an epoch. */
  rewind(epoch = this.epochAfter(0) === 0 ? this.pass.epoch : 0): void {
    this.pass = { epoch, yielded: 0 };
    this.taken = false;
  }

  /** Starts the next epoch, or continues from a state that was just loaded. */
  [Symbol.iterator](): IterableIterator<number> {
    if (this.taken) this.rewind(this.epochAfter(this.pass.epoch));
    this.taken = true;
    const { pass, length } = this;
    const order = this.order(keyOf(this.seed, USE.order, pass.epoch));
    return {
      next: () => {
        if (pass.yielded < length) return { done: false, value: order(pass.yielded++) };
        if (this.pass === pass) this.rewind(this.epochAfter(pass.epoch));
        return { done: true, value: undefined };
      },
      [Symbol.iterator]() {
        return this;
      },
    };
  }

  /** The position of the most recent iterator, with its seed and epoch. */
  stateDict(): SamplerState {
    const settings = { sampler: this.kind, ...this.settings(), length: this.length };
    return { version: 1, settings, seed: this.seed, ...this.pass };
  }

  /** Makes the next iterator continue from `state`. */
  loadStateDict(state: SamplerState): void {
    checkFit(this.kind, state, this.stateDict().settings);
    checkCount(this.kind, 'seed', state.seed);
    checkCount(this.kind, 'epoch', state.epoch);
    checkCount(this.kind, 'yielded', state.yielded, this.length);
    this.seed = state.seed;
    this.rewind(state.epoch);
    this.pass.yielded = state.yielded;
  }
}

/** The indices of a dataset, in order. */
export class SequentialSampler extends SeekableSampler {
  private readonly source: Sized;

  constructor(dataSource: Sized) {
    super('SequentialSampler', 0);
    this.source = checkSized('SequentialSampler', dataSource);
  }

  get length(): number {
    return this.source.length;
  }

  /** @internal */
  protected order(): Order {
    return (position) => position;
  }
}

/** The options of `RandomSampler`. */
export interface RandomSamplerOptions extends SeedOptions {
  /** Whether each index is drawn independently. The default is false. */
  replacement?: boolean;
  /** How many indices an epoch has. The default is the dataset's length. */
  numSamples?: number | null;
}

/** The indices of a dataset, in a new random order each epoch. */
export class RandomSampler extends SeekableSampler {
  private readonly source: Sized;
  private readonly replacement: boolean;
  private readonly numSamples: number | null;

  constructor(dataSource: Sized, options?: RandomSamplerOptions);
  constructor(
    dataSource: Sized,
    replacement: boolean,
    numSamples?: number | null,
    options?: SeedOptions,
  );
  constructor(dataSource: Sized, ...args: unknown[]) {
    const kind = 'RandomSampler';
    const defaults = { replacement: false, numSamples: null, generator: null, seed: null };
    const { replacement, numSamples, ...seeding } = bindArguments(kind, args, defaults, 3);
    super(kind, chooseSeed(kind, seeding));
    this.source = checkSized(kind, dataSource);
    this.replacement = checkBoolean(kind, 'replacement', replacement);
    this.numSamples = numSamples === null ? null : checkInteger(kind, 'numSamples', numSamples, 1);
    if (numSamples !== null && dataSource.length === 0) {
      throw invalid(`${kind}: cannot draw ${numSamples} samples from an empty dataset`);
    }
  }

  get length(): number {
    return this.numSamples ?? this.source.length;
  }

  /** @internal */
  protected override settings() {
    return { datasetLength: this.source.length, replacement: this.replacement };
  }

  /** @internal */
  protected order(key: Key): Order {
    const { length } = this.source;
    if (this.replacement) return (position) => Math.floor(uniform(key, position) * length);
    // More samples than the dataset has come from one permutation after another.
    let round = -1;
    let order: Order;
    return (position) => {
      if (round !== Math.floor(position / length)) {
        round = Math.floor(position / length);
        order = permutation(length, derive(key, round));
      }
      return order(position % length);
    };
  }
}

/** The given indices, in a new random order each epoch. */
export class SubsetRandomSampler extends SeekableSampler {
  private readonly indices: number[];

  constructor(indices: Numbers, options?: SeedOptions) {
    const kind = 'SubsetRandomSampler';
    super(kind, chooseSeed(kind, bindArguments(kind, [options], { generator: null, seed: null })));
    this.indices = readNumbers(kind, 'indices', indices);
  }

  get length(): number {
    return this.indices.length;
  }

  /** @internal */
  protected order(key: Key): Order {
    const order = permutation(this.length, key);
    return (position) => this.indices[order(position)];
  }
}

/** The options of `WeightedRandomSampler`. */
export interface WeightedRandomSamplerOptions extends SeedOptions {
  /** Whether an index can come more than once in an epoch. The default is true. */
  replacement?: boolean;
}

/** Indices drawn with chances in proportion to `weights`. */
export class WeightedRandomSampler extends SeekableSampler {
  private readonly weights: Float64Array;
  private readonly numSamples: number;
  private readonly replacement: boolean;

  constructor(weights: Numbers, options: WeightedRandomSamplerOptions & { numSamples: number });
  constructor(weights: Numbers, numSamples: number, options?: WeightedRandomSamplerOptions);
  constructor(weights: Numbers, numSamples: number, replacement: boolean, options?: SeedOptions);
  constructor(weights: Numbers, ...args: unknown[]) {
    const kind = 'WeightedRandomSampler';
    const defaults = { numSamples: REQUIRED, replacement: true, generator: null, seed: null };
    const { numSamples, replacement, ...seeding } = bindArguments(kind, args, defaults, 3);
    super(kind, chooseSeed(kind, seeding));
    this.numSamples = checkInteger(kind, 'numSamples', numSamples, 1);
    this.replacement = checkBoolean(kind, 'replacement', replacement);
    const given = new Float64Array(readNumbers(kind, 'weights', weights));
    let [positive, largest] = [0, 0];
    for (const weight of given) {
      if (!(weight >= 0 && weight < Infinity)) {
        throw invalid(`${kind}: weights must be finite and not negative, not ${weight}`);
      }
      if (weight > 0) positive++;
      largest = Math.max(largest, weight);
    }
    const needed = replacement ? 1 : this.numSamples;
    if (positive < needed) {
      throw invalid(`${kind}: ${positive} weights are positive, and the draw needs ${needed}`);
    }
    // Scaled so that their sum cannot overflow.
    this.weights = given.map((weight) => weight / largest);
  }

  get length(): number {
    return this.numSamples;
  }

  /** @internal */
  protected override settings() {
    return { weights: this.weights.length, replacement: this.replacement };
  }

  /** @internal */
  protected order(key: Key): Order {
    if (!this.replacement) {
      // Each index waits an exponential time at the rate of its weight, and the earliest win.
      const waits = this.weights.map((weight, i) =>
        weight > 0 ? -Math.log1p(-uniform(key, i)) / weight : Infinity,
      );
      const ranking = Uint32Array.from(waits.keys()).sort((a, b) => waits[a] - waits[b]);
      return (position) => ranking[position];
    }
    const sums = this.weights.slice();
    for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
    return (position) => {
      const target = uniform(key, position) * sums[sums.length - 1];
      let [low, high] = [0, sums.length - 1];
      while (low < high) {
        const middle = (low + high) >>> 1;
        if (sums[middle] > target) high = middle;
        else low = middle + 1;
      }
      return low;
    };
  }
}

/** The options of `DistributedSampler`. */
export interface DistributedSamplerOptions {
  /** How many processes share the dataset. */
  numReplicas: number;
  /** Which of them this is, from 0. */
  rank: number;
  /** The default is true. */
  shuffle?: boolean;
  /** Must be the same for all ranks. The default is 0. */
  seed?: number | bigint;
  /** Whether to even out the ranks by dropping the tail. By default the front is repeated. */
  dropLast?: boolean;
}

/** One rank's share of an order that all ranks compute alike. Call `setEpoch` before each epoch. */
export class DistributedSampler extends SeekableSampler {
  private readonly source: Sized;
  private readonly share: {
    numReplicas: number;
    rank: number;
    shuffle: boolean;
    dropLast: boolean;
  };

  constructor(dataset: Sized, options: DistributedSamplerOptions);
  constructor(
    dataset: Sized,
    numReplicas: number,
    rank: number,
    options?: Omit<DistributedSamplerOptions, 'numReplicas' | 'rank'>,
  );
  constructor(dataset: Sized, ...args: unknown[]) {
    const kind = 'DistributedSampler';
    const { seed, ...share } = bindArguments<Required<DistributedSamplerOptions>>(kind, args, {
      numReplicas: REQUIRED,
      rank: REQUIRED,
      shuffle: true,
      seed: 0,
      dropLast: false,
    });
    super(kind, chooseSeed(kind, { seed: seed ?? 0 }));
    this.source = checkSized(kind, dataset);
    this.share = share;
    checkInteger(kind, 'numReplicas', share.numReplicas, 1);
    checkBoolean(kind, 'shuffle', share.shuffle);
    checkBoolean(kind, 'dropLast', share.dropLast);
    if (checkInteger(kind, 'rank', share.rank) >= share.numReplicas) {
      throw invalid(`${kind}: rank ${share.rank} must be below numReplicas ${share.numReplicas}`);
    }
  }

  get length(): number {
    const { numReplicas, dropLast } = this.share;
    return (dropLast ? Math.floor : Math.ceil)(this.source.length / numReplicas);
  }

  /** The epoch whose order is in use. */
  get epoch(): number {
    return this.pass.epoch;
  }

  /** Chooses the order. Naming the epoch of a loaded state again keeps its position. */
  setEpoch(epoch: number): void {
    if (checkInteger('setEpoch', 'epoch', epoch) !== this.epoch) this.rewind(epoch);
  }

  /** @internal */
  protected override epochAfter(epoch: number): number {
    return epoch;
  }

  /** @internal */
  protected override settings() {
    return { datasetLength: this.source.length, ...this.share };
  }

  /** @internal */
  protected order(key: Key): Order {
    const { length } = this.source;
    const { numReplicas, rank, shuffle } = this.share;
    const order: Order = shuffle ? permutation(length, key) : (position) => position;
    return (position) => order((rank + position * numReplicas) % length);
  }
}
