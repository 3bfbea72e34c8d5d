// Loading on the calling thread. Nothing runs ahead, so state is read only when it is asked for.
import { isThenable } from '../runtime/options';
import type { Config } from './loader-options';
import type { Progress, Source } from './progress';
import { Reader } from './reader';
import { badState, type CopyProgress, isStateful, type Snapshot } from './state';
import type { Steps } from './steps';

/** @internal */
export class LocalSource implements Source {
  private reader: Reader | null = null;
  // While a batch is being loaded: the progress before it, or null if that was not read.
  private beforeBatch: CopyProgress[] | null | undefined;
  private finishIsAsync: boolean;

  constructor(
    private readonly config: Config,
    private readonly progress: Progress,
  ) {
    this.finishIsAsync = config.finishIsAsync;
  }

  private newReader(): Reader {
    return new Reader(this.config.base, this.progress.readerSettings(null));
  }

  private *open(): Steps<Reader> {
    const { plan, copies } = this.progress;
    const reader = this.newReader();
    const [copy] = copies;
    if (copy) yield* reader.open(copy.snapshot);
    let behind = plan ? 0 : copy.batches - (copy.snapshot?.batches ?? 0);
    while (behind-- > 0) yield* reader.skip(null);
    return reader;
  }

  *next(): Steps<{ batch: unknown } | null> {
    const { progress } = this;
    const { finish } = this.config;
    this.reader ??= yield* this.open();
    const task = progress.plan?.task(progress.step) ?? null;
    if (progress.plan && !task) return null;
    this.beforeBatch = this.reader.isAsync || this.finishIsAsync ? this.copies() : null;
    let result: { batch: unknown } | null;
    try {
      result = yield* this.reader.read(task && progress.locate(task));
      if (result && finish) {
        result.batch = finish(result.batch as unknown[]);
        if (isThenable(result.batch)) {
          this.finishIsAsync = true;
          result.batch = yield result.batch;
        }
      }
    } catch (error) {
      progress.deliver(task, 0);
      throw error;
    } finally {
      this.beforeBatch = undefined;
    }
    if (result) progress.deliver(task, 0);
    return result;
  }

  *suspend(): Steps<void> {
    const { reader, progress } = this;
    if (reader === null || progress.plan) return;
    // Before the iterator's clean-up, which may rewind the dataset.
    progress.copies[0] = this.copies()[0];
    this.reader = null;
    yield* reader.close();
  }

  copies(): CopyProgress[] {
    const [copy] = this.progress.copies;
    if (!copy) return [];
    if (this.beforeBatch) return this.beforeBatch;
    if (this.beforeBatch === null && isStateful(this.config.base)) {
      throw badState('DataLoader: the dataset is in the middle of a batch; ask between batches');
    }
    if (this.reader === null && (copy.snapshot || copy.batches > 0)) return [copy];
    return [{ batches: copy.batches, snapshot: (this.reader ?? this.newReader()).snapshot() }];
  }

  handOver(): (Snapshot | null)[] {
    return [];
  }
}
