// What has been delivered in one epoch. Prefetching never touches it, so it is always safe to store.
import { keyOf, USE } from './keyed-random';
import type { Config } from './loader-options';
import { Plan, type Task } from './plan';
import type { ReaderSettings } from './reader';
import type { CopyProgress, LoaderState, Snapshot } from './state';
import type { Steps } from './steps';

/** @internal The batches of an epoch, from the calling thread or from workers. */
export interface Source {
  /** The next batch, or null at the end. A failed batch throws, and counts as delivered. */
  next(): Steps<{ batch: unknown } | null>;
  /** Releases what it holds. A later `next` continues from the progress. */
  suspend(): Steps<void>;
  /** The progress of each copy of the dataset. */
  copies(): CopyProgress[];
  /** The snapshots from which the copies start the next epoch. */
  handOver(): (Snapshot | null)[];
}

/** @internal */
export class Progress {
  readonly seed: number;
  readonly epoch: number;
  step: number;
  readonly ahead: Set<number>;
  turn: number;
  readonly copies: CopyProgress[];
  /** Null for an iterable dataset. */
  readonly plan: Plan | null;
  /** Whether the dataset must be set to the snapshots, because it may be anywhere else. */
  needsRestore: boolean;

  constructor(
    private readonly config: Config,
    from: LoaderState | Pick<LoaderState, 'seed' | 'epoch' | 'copies'>,
  ) {
    const saved = 'step' in from ? from : null;
    this.seed = from.seed;
    this.epoch = from.epoch;
    this.copies = from.copies;
    this.step = saved?.step ?? 0;
    this.ahead = new Set(saved?.ahead);
    this.turn = saved?.turn ?? 0;
    this.needsRestore = saved !== null;
    const interval = config.numWorkers > 0 ? config.snapshotEveryNSteps : 0;
    const key = keyOf(this.seed, USE.sampler, this.epoch);
    const resume = saved?.order ? { mark: saved.order, settled: this.firstNeeded() } : undefined;
    this.plan = config.batching && new Plan(config.batching, interval, key, resume);
  }

  readerSettings(worker: number | null): ReaderSettings {
    const { batchSize, dropLast, finish } = this.config;
    const { seed, epoch } = this;
    return { seed, epoch, worker, batchSize: batchSize ?? 1, dropLast, collate: finish === null };
  }

  /** The task with its indices looked up through any subsets. */
  locate(task: Task): Task {
    return { ...task, indices: task.indices.map(this.config.locate) };
  }

  isDelivered(step: number): boolean {
    return step < this.step || this.ahead.has(step);
  }

  // The first batch of a map dataset that resuming loads, if only to bring a worker's copy up to date.
  private firstNeeded(): number {
    const { numWorkers } = this.config;
    if (numWorkers === 0) return this.step;
    const uncovered = this.copies.map(
      (copy, id) => (copy.snapshot?.batches ?? 0) * numWorkers + id,
    );
    return Math.min(this.step, ...uncovered);
  }

  /** Records a batch of copy `id`. `staged` has the newest snapshots, to adopt when one is due. */
  deliver(task: Task | null, id: number, staged: readonly (Snapshot | null)[] = []): void {
    const { copies, ahead } = this;
    ahead.add(task?.step ?? this.step);
    while (ahead.delete(this.step)) this.step++;
    if (copies.length > 0) copies[id].batches++;
    if (!task) this.turn = (id + 1) % copies.length;
    if ((this.step + ahead.size) % this.config.snapshotEveryNSteps === 0) {
      for (const [i, copy] of copies.entries()) copy.snapshot = staged[i] ?? copy.snapshot;
    }
    this.plan?.settle(this.firstNeeded());
  }
}

/** @internal How many batches resuming must load and discard. */
export const stepsSinceSnapshot = (copies: CopyProgress[]): number =>
  copies.reduce((sum, { batches, snapshot }) => sum + batches - (snapshot?.batches ?? 0), 0);
