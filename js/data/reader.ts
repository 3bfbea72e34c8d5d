// Reads batches from one copy of a dataset for one epoch, on whichever thread holds that copy.
import { RushlightError, show } from '../runtime/errors';
import { isThenable } from '../runtime/options';
import { defaultCollate } from './collate';
import { checkIndex, type Dataset, gatherRows, getSample, isMapDataset } from './datasets';
import { type ContextState, derive, type Key, keyOf, Randomness, USE } from './keyed-random';
import type { Task } from './plan';
import {
  badState,
  isFirstPassSinceRestore,
  isStateful,
  restore,
  type Snapshot,
  stateField,
} from './state';
import { type Steps, wait } from './steps';

/** @internal */
export interface ReaderSettings {
  seed: number;
  epoch: number;
  /** The worker's id, or null on the calling thread. */
  worker: number | null;
  /** These two are for iterable datasets. */
  batchSize: number;
  dropLast: boolean;
  /** Whether to apply the default collate. Otherwise a batch is its array of samples. */
  collate: boolean;
}

type SampleIterator = Iterator<unknown> | AsyncIterator<unknown>;

/** @internal The text of anything that can be thrown. */
export const messageOf = (thrown: unknown): string =>
  typeof thrown === 'string' ? thrown : String((thrown as Error | null)?.message ?? show(thrown));

function sampleError(what: string, cause: unknown): unknown {
  // A crash or a sanitizer's report is caught by its class.
  if (cause instanceof RushlightError && cause.constructor !== RushlightError) return cause;
  const code = cause instanceof RushlightError ? cause.code : 'WORKER';
  return new RushlightError(code, `DataLoader: ${what} failed: ${messageOf(cause)}`, { cause });
}

/** @internal */
export class Reader {
  /** Whether a read can be unfinished while other code runs. */
  isAsync: boolean;
  private batches = 0;
  private readonly key: Key;
  private stream: { iterator: SampleIterator; randomness: Randomness } | null = null;
  private exhausted = false;
  // Whether an empty pass is to be followed by another.
  private mayBeSpent = false;
  private skippedError = '';

  constructor(
    private readonly dataset: Dataset,
    private readonly settings: ReaderSettings,
  ) {
    const isMap = isMapDataset(dataset);
    this.key = keyOf(settings.seed, isMap ? USE.sample : USE.stream, settings.epoch);
    this.isAsync = isMap
      ? 'get' in dataset && Reflect.get(dataset.get, Symbol.toStringTag) === 'AsyncFunction'
      : Symbol.asyncIterator in dataset;
  }

  // A worker runs nothing else, so there the stand-in generator can stay in place across an await.
  private *call<T>(randomness: Randomness, fn: () => T | PromiseLike<T>): Steps<T> {
    if (this.settings.worker === null) {
      const result = randomness.run(fn);
      if (!isThenable(result)) return result as T;
      this.isAsync = true;
      return (yield result) as T;
    }
    randomness.swap();
    try {
      return yield* wait(fn());
    } finally {
      randomness.swap();
    }
  }

  private startStream(): NonNullable<Reader['stream']> {
    const { dataset, settings } = this;
    const randomness = new Randomness(derive(this.key, settings.worker ?? 0), settings.epoch);
    const start =
      Reflect.get(dataset, Symbol.asyncIterator) ?? Reflect.get(dataset, Symbol.iterator);
    const iterator = randomness.run(() => start.call(dataset, randomness.context));
    this.mayBeSpent = isFirstPassSinceRestore(dataset) && this.batches === 0;
    this.stream = { iterator, randomness };
    return this.stream;
  }

  /** Goes to a snapshot: the dataset's state first, then a new iterator, then that iterator's state. */
  *open(snapshot: Snapshot | null): Steps<void> {
    if (snapshot === null) return;
    this.batches = snapshot.batches;
    this.exhausted = snapshot.exhausted === true;
    yield* wait(restore(this.dataset, snapshot.dataset));
    if (snapshot.context === undefined || this.exhausted) return;
    const { iterator, randomness } = this.startStream();
    yield* wait(restore(iterator, snapshot.iterator));
    randomness.setState(snapshot.context as ContextState);
  }

  /** Null if neither the dataset nor its iterator has state. */
  snapshot(): Snapshot | null {
    const { dataset, stream, batches, exhausted } = this;
    if (!isStateful(dataset) && !isStateful(stream?.iterator)) return null;
    return {
      batches,
      ...(exhausted && { exhausted }),
      ...stateField('dataset', dataset),
      ...stateField('iterator', stream?.iterator),
      ...(stream && { context: stream.randomness.getState() }),
    };
  }

  private *getSamples({ indices, position }: Task): Steps<unknown[]> {
    const dataset = this.dataset as unknown[];
    const samples = [];
    for (const given of indices) {
      // A dataset's own get may take keys of any kind.
      const isPlace = typeof given === 'number' || typeof given === 'bigint' || !('get' in dataset);
      const index = isPlace ? checkIndex('DataLoader', given, dataset.length) : (given as number);
      const randomness: Randomness = new Randomness(
        derive(this.key, position + samples.length),
        this.settings.epoch,
      );
      try {
        samples.push(
          yield* this.call(randomness, () => getSample(dataset, index, randomness.context)),
        );
      } catch (cause) {
        throw sampleError(`the sample at index ${show(index)}`, cause);
      }
    }
    return samples;
  }

  private *takeSamples(): Steps<unknown[] | null> {
    const { batchSize, dropLast } = this.settings;
    const samples = [];
    try {
      while (!this.exhausted && samples.length < batchSize) {
        const { iterator, randomness } = this.stream ?? this.startStream();
        const { done, value } = yield* this.call(randomness, () => iterator.next());
        if (!done) samples.push(value);
        else if (this.mayBeSpent) this.stream = null;
        else this.exhausted = true;
        this.mayBeSpent = false;
      }
    } catch (cause) {
      const index = this.batches++ * batchSize + samples.length;
      throw sampleError(`the sample at index ${index} of the stream`, cause);
    }
    if (samples.length < (dropLast ? batchSize : 1)) return null;
    this.batches++;
    return samples;
  }

  /** The batch of a task, or without one the next of the stream. Null when the stream has ended. */
  *read(task: Task | null): Steps<{ batch: unknown } | null> {
    const { collate } = this.settings;
    if (task) this.batches++;
    const gathered = task && collate && gatherRows(this.dataset, task.indices);
    if (gathered) return { batch: gathered };
    const samples = yield* task ? this.getSamples(task) : this.takeSamples();
    return samples && { batch: collate ? defaultCollate(samples) : samples };
  }

  /** Reads and discards a batch that was delivered before. */
  *skip(task: Task | null): Steps<void> {
    if (task) this.batches++;
    try {
      if (yield* task ? this.getSamples(task) : this.takeSamples()) return;
    } catch (error) {
      // Its error was delivered in its place, unless it is a new one that ends the stream early.
      this.skippedError = `, after ${messageOf(error)}`;
      return;
    }
    throw badState(
      `DataLoader: the stream ended before the place in the state${this.skippedError}`,
    );
  }

  /** Lets an unfinished iterator release what it holds. */
  *close(): Steps<void> {
    const { stream, exhausted } = this;
    this.stream = null;
    if (stream && !exhausted) yield* wait(stream.iterator.return?.());
  }
}
