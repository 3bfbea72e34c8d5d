import { invalid } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import type { Collated } from './collate';
import type { Dataset } from './datasets';
import { type Config, configure, type DataLoaderOptions } from './loader-options';
import { LocalSource } from './local-source';
import { batchWait } from './observe';
import { turnIfDue } from './pacing';
import { countBatches } from './plan';
import { Progress, type Source, stepsSinceSnapshot } from './progress';
import { SeekableSampler } from './samplers';
import { checkFit, checkProgress, copyState, isStateful, type LoaderState } from './state';
import { needsForAwait, runAsync, runSync, type Steps } from './steps';
import { Crew } from './workers/crew';
import { WorkerSource } from './workers/worker-source';

interface Epoch {
  progress: Progress;
  source: Source;
  /** Whether an iterator has taken it, so that the next one needs another. */
  taken: boolean;
  ended: boolean;
}

const DONE = { done: true, value: undefined } as const;

// Workers do not refer to their loader, so one that is dropped without close() still ends them.
const abandoned = new FinalizationRegistry<Crew>((crew) => void crew.stop());

/** Batches from a dataset, with a state from which a later run continues exactly. */
export class DataLoader<T = unknown, Batch = Collated<T>> implements AsyncIterable<Batch> {
  readonly dataset: Dataset<T>;
  private readonly config: Config;
  private readonly crew: Crew | null;
  private latest: Epoch;
  // Calls of next() wait for each other, as those of an async generator do.
  private queue: Promise<unknown> = Promise.resolve();

  constructor(dataset: Dataset<T>, options?: DataLoaderOptions<T, Batch>);
  constructor(dataset: Dataset<T>, batchSize: number | null, options?: DataLoaderOptions<T, Batch>);
  constructor(
    dataset: Dataset<T>,
    batchSize: number | null,
    shuffle: boolean,
    options?: DataLoaderOptions<T, Batch>,
  );
  constructor(dataset: Dataset<T>, ...args: unknown[]) {
    this.dataset = dataset;
    this.config = configure(dataset, args);
    const { recipe, numWorkers, seed } = this.config;
    this.crew = recipe && numWorkers > 0 ? new Crew(recipe, numWorkers) : null;
    if (this.crew) abandoned.register(this, this.crew);
    this.latest = this.freshEpoch(seed, 0, []);
  }

  /** The number of samples in a full batch, or null if that is not fixed. */
  get batchSize(): number | null {
    return this.config.batchSize;
  }

  /** The number of the epoch under way, from 0, or between loops that of the next one. */
  get epoch(): number {
    return this.latest.progress.epoch;
  }

  /** The number of batches in an epoch. Throws if the dataset or the sampler has no length. */
  get length(): number {
    const { batching, batchSize: size, dropLast } = this.config;
    const count = countBatches(batching ?? { sampler: this.dataset as unknown[], size, dropLast });
    if (count !== undefined) return count;
    throw invalid(`DataLoader: the ${batching ? 'sampler' : 'iterable dataset'} has no length`);
  }

  private newEpoch(from: ConstructorParameters<typeof Progress>[1]): Epoch {
    const { config, crew } = this;
    const progress = new Progress(config, from);
    const source = crew
      ? new WorkerSource(config, progress, crew)
      : new LocalSource(config, progress);
    return { progress, source, taken: false, ended: false };
  }

  private freshEpoch(
    seed: number,
    epoch: number,
    snapshots: ReturnType<Source['handOver']>,
  ): Epoch {
    const copies = Array.from({ length: this.config.copies }, (_, id) => ({
      batches: 0,
      snapshot: snapshots[id] ?? null,
    }));
    return this.newEpoch({ seed, epoch, copies });
  }

  private advance(): void {
    const { progress, source } = this.latest;
    this.latest = this.freshEpoch(progress.seed, progress.epoch + 1, source.handOver());
  }

  private takeEpoch(): Epoch {
    if (this.latest.taken) this.advance();
    const { progress } = this.latest;
    this.latest.taken = true;
    if (!progress.plan && progress.copies.some((copy) => copy.batches > 0 && !copy.snapshot)) {
      this.warnOfReplay();
    }
    progress.plan?.open();
    return this.latest;
  }

  private warnOfReplay(): void {
    const { base, numWorkers, snapshotEveryNSteps } = this.config;
    // Before the first snapshot, workers have not shown whether their iterators have state.
    const isEarly = numWorkers > 0 && !(this.latest.progress.step >= (snapshotEveryNSteps || NaN));
    if (isStateful(base) || isEarly) return;
    console.warn(
      'DataLoader: the iterable dataset has no stateDict and loadStateDict, so resuming replays it from its start',
    );
  }

  private *next(epoch: Epoch): Steps<IteratorResult<Batch, undefined>> {
    const result = epoch.ended ? null : yield* epoch.source.next();
    if (result) return { done: false, value: result.batch as Batch };
    epoch.ended = true;
    if (this.latest === epoch) this.advance();
    return DONE;
  }

  private enqueue<R>(work: () => Promise<R>): Promise<R> {
    const result = this.queue.then(work);
    const forget = () => {};
    this.queue = result.then(forget, forget);
    return result;
  }

  /**
   * Starts the next epoch, or continues from a state that was just loaded. The event loop turns
   * between batches when it needs to, so that dropped tensors are freed.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<Batch> {
    const epoch = this.takeEpoch();
    const next = async () => {
      const end = batchWait.begin?.(true);
      try {
        await turnIfDue();
        return await runAsync(this.next(epoch));
      } finally {
        end?.();
      }
    };
    return {
      next: () => this.enqueue(next),
      return: () => this.enqueue(() => runAsync(epoch.source.suspend()).then(() => DONE)),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** The same, when nothing is asynchronous. The loop must free its own tensors. */
  [Symbol.iterator](): IterableIterator<Batch> {
    if (this.crew) throw needsForAwait('workers are asynchronous');
    const epoch = this.takeEpoch();
    return {
      next: () => {
        const end = batchWait.begin?.(false);
        try {
          return runSync(this.next(epoch));
        } finally {
          end?.();
        }
      },
      return: () => {
        runSync(epoch.source.suspend());
        return DONE;
      },
      [Symbol.iterator]() {
        return this;
      },
    };
  }

  private settings(): LoaderState['settings'] {
    const { base, batching, batchSize, dropLast, order, copies, numWorkers } = this.config;
    return {
      dataset: batching ? 'map' : 'iterable',
      datasetLength: batching && (this.dataset as unknown[]).length,
      statefulDataset: isStateful(base),
      batchSize,
      dropLast,
      shuffle: order === 'shuffle',
      sampler: order === 'sampler' || order === 'batchSampler' ? order : null,
      samplerLength:
        order === 'sampler' || order === 'batchSampler' ? (batching?.sampler.length ?? null) : null,
      numWorkers: copies > 0 ? numWorkers : null,
    };
  }

  /** The position after the last batch that the most recent iterator delivered, as JSON. */
  stateDict(): LoaderState {
    const { progress, source } = this.latest;
    const { seed, epoch, step, turn } = progress;
    const copies = source.copies();
    return copyState({
      version: 1,
      settings: this.settings(),
      seed,
      epoch,
      step,
      ahead: [...progress.ahead].sort((a, b) => a - b),
      order: progress.plan?.state() ?? null,
      copies,
      turn,
      stepsSinceSnapshot: stepsSinceSnapshot(copies),
    });
  }

  /** Makes the next loop continue from `state`. One that does not fit is refused. `{}` starts afresh. */
  loadStateDict(state: LoaderState | Record<string, never>): void {
    const { batching, copies } = this.config;
    if (isPlainObject(state) && Object.keys(state).length === 0) {
      if (batching?.sampler instanceof SeekableSampler) batching.sampler.rewind();
      this.latest = this.freshEpoch(this.latest.progress.seed, 0, []);
    } else {
      checkFit('DataLoader', state, this.settings());
      const saved = copyState(state as LoaderState);
      checkProgress(saved, copies, (batching && countBatches(batching)) ?? Infinity);
      this.latest = this.newEpoch(saved);
    }
    // Persistent workers' copies may have moved on from where the state has them unused.
    if (copies > 0) void this.crew?.stop();
  }

  /** Ends the workers, and closes a dataset's unfinished iterator. A later loop starts them again. */
  async close(): Promise<void> {
    const { source } = this.latest;
    await (this.crew ? this.crew.stop() : this.enqueue(() => runAsync(source.suspend())));
  }
}
