import { invalid, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { BatchSampler } from './batch-sampler';
import { checkDataset, type Dataset, isMapDataset, unwrapSubsets } from './datasets';
import { chooseSeed, type SeedOptions } from './keyed-random';
import { type Batching, isIterable } from './plan';
import { type Recipe, recipeOf } from './recipe';
import { RandomSampler, type Sampler, SequentialSampler } from './samplers';
import { isStateful } from './state';

/** The options of a `DataLoader` that makes batches of type `Batch` from samples of type `T`. */
export interface DataLoaderOptions<T = unknown, Batch = unknown> extends SeedOptions {
  /** The default is 1. Null hands over the samples one by one, as they are. */
  batchSize?: number | null;
  /** Whether each epoch has a new random order. */
  shuffle?: boolean | null;
  /** The indices to load. */
  sampler?: Sampler | null;
  /** The indices of each batch. Excludes `batchSize`, `shuffle`, `sampler` and `dropLast`. */
  batchSampler?: Sampler<Iterable<number>> | null;
  /** How many threads load samples. They need a dataset from `fromModule`. The default is 0. */
  numWorkers?: number;
  /** Makes a batch of samples, on the calling thread. The default is `defaultCollate`. */
  collateFn?: ((samples: T[]) => Batch | PromiseLike<Batch>) | null;
  /** Whether to leave out a short last batch. For an iterable dataset, that of each worker. */
  dropLast?: boolean;
  /** How many milliseconds to wait for a worker's batch. The default, 0, sets no limit. */
  timeout?: number;
  /** How many batches each worker loads ahead. The default is 2. */
  prefetchFactor?: number | null;
  /** Whether workers and their copies of the dataset last from one epoch to the next. */
  persistentWorkers?: boolean;
  /** False delivers batches as the workers finish them. */
  inOrder?: boolean;
  /**
   * How often workers send the state of a stateful dataset. Resuming loads and discards the batches
   * since the last snapshot. The default is 1. With 0 or null it replays the epoch from its start.
   */
  snapshotEveryNSteps?: number | null;
}

/** @internal The checked options, and what follows from them. */
export interface Config {
  /** The dataset under any subsets, and the index in it of an index from the sampler. */
  base: Dataset;
  locate(index: unknown): unknown;
  recipe: Recipe | undefined;
  /** Null for an iterable dataset. */
  batching: Batching | null;
  order: 'sequential' | 'shuffle' | 'sampler' | 'batchSampler';
  batchSize: number | null;
  dropLast: boolean;
  /** Makes the batch from its samples. Null if the reader has done so. */
  finish: ((samples: unknown[]) => unknown) | null;
  finishIsAsync: boolean;
  seed: number;
  numWorkers: number;
  /** How many copies of the dataset have progress of their own. */
  copies: number;
  prefetchFactor: number;
  persistentWorkers: boolean;
  inOrder: boolean;
  timeout: number;
  /** 0 for never. */
  snapshotEveryNSteps: number;
}

type Options = Required<DataLoaderOptions>;

const SUBJECT = 'DataLoader';
const MOST_WORKERS = 128;
const MOST_PREFETCH = 2 ** 16;

const DEFAULTS: Options = {
  batchSize: 1,
  shuffle: false,
  sampler: null,
  batchSampler: null,
  numWorkers: 0,
  collateFn: null,
  dropLast: false,
  timeout: 0,
  prefetchFactor: null,
  persistentWorkers: false,
  inOrder: true,
  snapshotEveryNSteps: 1,
  seed: null,
  generator: null,
};

function refuseIf(condition: unknown, message: string): void {
  if (condition) throw invalid(`${SUBJECT}: ${message}`);
}

function checkValues(options: Options): void {
  const { numWorkers, prefetchFactor, timeout, collateFn } = options;
  const least = { batchSize: 1, prefetchFactor: 1, snapshotEveryNSteps: 0 };
  for (const name of Object.keys(least) as (keyof typeof least)[]) {
    if (options[name] !== null) checkInteger(SUBJECT, name, options[name], least[name]);
  }
  for (const name of ['dropLast', 'persistentWorkers', 'inOrder'] as const) {
    checkBoolean(SUBJECT, name, options[name]);
  }
  checkBoolean(SUBJECT, 'shuffle', options.shuffle ?? false);
  for (const name of ['sampler', 'batchSampler'] as const) {
    const value = options[name];
    refuseIf(value !== null && !isIterable(value), `${name} must be iterable, not ${show(value)}`);
  }
  checkInteger(SUBJECT, 'numWorkers', numWorkers);
  refuseIf(
    numWorkers > MOST_WORKERS,
    `numWorkers must be at most ${MOST_WORKERS}, not ${numWorkers}`,
  );
  refuseIf(
    (prefetchFactor ?? 0) > MOST_PREFETCH,
    `prefetchFactor must be at most ${MOST_PREFETCH}`,
  );
  refuseIf(
    typeof timeout !== 'number' || !(timeout >= 0),
    `timeout must be 0 or more milliseconds, not ${show(timeout)}`,
  );
  refuseIf(
    collateFn !== null && typeof collateFn !== 'function',
    `collateFn must be a function, not ${show(collateFn)}`,
  );
}

function checkCombination(options: Options, isMap: boolean): void {
  const changed = (...names: (keyof Options)[]) =>
    names.find((name) => options[name] !== DEFAULTS[name]);
  const orderOption = changed('shuffle', 'sampler', 'batchSampler');
  const batchOption = changed('batchSize', 'shuffle', 'sampler', 'dropLast');
  const workerOption = changed('prefetchFactor', 'persistentWorkers', 'timeout');
  refuseIf(!isMap && orderOption, `an iterable dataset cannot have ${orderOption}`);
  refuseIf(options.shuffle && options.sampler, 'give shuffle or sampler, not both');
  refuseIf(options.batchSampler && batchOption, `batchSampler excludes ${batchOption}`);
  refuseIf(options.batchSize === null && options.dropLast, 'batchSize null excludes dropLast');
  refuseIf(options.numWorkers === 0 && workerOption, `${workerOption} needs numWorkers above 0`);
}

function chooseBatching(dataset: { length: number }, options: Options, seed: number): Batching {
  const { batchSampler, sampler, shuffle, batchSize, dropLast } = options;
  if (batchSampler?.constructor === BatchSampler) return (batchSampler as BatchSampler).batching;
  if (batchSampler) return { sampler: batchSampler, size: null, dropLast: false };
  const builtIn = shuffle ? new RandomSampler(dataset, { seed }) : new SequentialSampler(dataset);
  return { sampler: sampler ?? builtIn, size: batchSize ?? 1, dropLast };
}

/** @internal */
export function configure(dataset: Dataset, args: unknown[]): Config {
  const isMap = isMapDataset(checkDataset(SUBJECT, dataset));
  const options = bindArguments(SUBJECT, args, DEFAULTS, 6);
  options.shuffle ??= false;
  checkValues(options);
  checkCombination(options, isMap);
  const { numWorkers, batchSampler, sampler, shuffle } = options;
  const collateFn = options.collateFn as ((samples: unknown) => unknown) | null;
  const { base, locate } = unwrapSubsets(dataset);
  const recipe = recipeOf(base);
  refuseIf(
    numWorkers > 0 && !recipe,
    'workers cannot be sent functions, so with numWorkers the dataset must come from `await data.fromModule(url, args)`',
  );
  const seed = chooseSeed(SUBJECT, options);
  const batching = isMap ? chooseBatching(dataset as unknown[], options, seed) : null;
  const unbatched = ([sample]: unknown[]) => (collateFn ? collateFn(sample) : sample);
  return {
    ...options,
    base,
    locate,
    recipe,
    batching,
    order: batchSampler ? 'batchSampler' : sampler ? 'sampler' : shuffle ? 'shuffle' : 'sequential',
    batchSize: batchSampler && batching ? batching.size : options.batchSize,
    dropLast: (batching ?? options).dropLast,
    finish: options.batchSize === null ? unbatched : collateFn,
    finishIsAsync: Reflect.get(collateFn ?? {}, Symbol.toStringTag) === 'AsyncFunction',
    seed,
    copies: isMap && !isStateful(base) ? 0 : Math.max(1, numWorkers),
    prefetchFactor: options.prefetchFactor ?? 2,
    snapshotEveryNSteps: options.snapshotEveryNSteps ?? 0,
  };
}
