// One epoch of a sampler, cut into batches, with a record of where it stood after those delivered.
import { invalid, show } from '../runtime/errors';
import { derive, type Key, Randomness } from './keyed-random';
import { type Sampler, SeekableSampler } from './samplers';
import {
  badState,
  isFirstPassSinceRestore,
  isStateful,
  restore,
  type SamplerMark,
  stateField,
} from './state';

/** @internal */
export interface Batching {
  sampler: Sampler<unknown>;
  /** How many indices make a batch. Null if the sampler gives whole batches. */
  size: number | null;
  dropLast: boolean;
}

/** @internal The samples of one batch. */
export interface Task {
  step: number;
  /** The place of its first sample in the epoch. */
  position: number;
  indices: unknown[];
}

/** @internal The number of batches, if the sampler has a length. */
export function countBatches({ sampler, size, dropLast }: Batching): number | undefined {
  if (typeof sampler.length !== 'number') return undefined;
  return (dropLast ? Math.floor : Math.ceil)(sampler.length / (size ?? 1));
}

/** @internal */
export const isIterable = (value: unknown): value is Iterable<unknown> =>
  typeof value === 'object' && typeof Reflect.get(value ?? {}, Symbol.iterator) === 'function';

const START: SamplerMark = { step: 0, position: 0, exhausted: false };

/** @internal */
export class Plan {
  /** The tasks before this one are settled, and are never asked for again. */
  settled: number;
  private iterator: Iterator<unknown> | null = null;
  private opened = false;
  private drawn: SamplerMark;
  private mark: SamplerMark;
  private readonly unsettled = new Map<number, { task: Task; mark: SamplerMark | null }>();
  // Whether an empty pass is to be followed by another.
  private mayBeSpent = false;

  /**
   * A sampler's state is read after every `interval` batches (never for 0), and on demand when it has
   * not run ahead. With `key`, the sampler's draws from the default generator are repeatable.
   */
  constructor(
    private readonly batching: Batching,
    private readonly interval: number,
    private readonly key: Key | null,
    from?: { mark: SamplerMark; settled: number },
  ) {
    this.mark = from?.mark ?? START;
    this.settled = from?.settled ?? 0;
    const { step, position, exhausted } = this.mark;
    this.drawn = { step, position, exhausted };
    if (!from) return;
    if (isStateful(batching.sampler) !== (from.mark.sampler !== undefined)) {
      throw badState(
        'DataLoader: the state does not fit: only one of the two samplers is stateful',
      );
    }
    // At once, so that a misfit is refused here and a later setEpoch is not overwritten.
    restore(batching.sampler, from.mark.sampler);
  }

  private get isBuiltIn(): boolean {
    return this.batching.sampler[Symbol.iterator] === SeekableSampler.prototype[Symbol.iterator];
  }

  private run<T>(part: number, fn: () => T): T {
    return this.key && !this.isBuiltIn ? new Randomness(derive(this.key, part), 0).run(fn) : fn();
  }

  private readMark(): SamplerMark {
    const { sampler } = this.batching;
    // This runs for each batch, and a built-in state is already a copy.
    if (this.isBuiltIn) return { ...this.drawn, sampler: (sampler as SeekableSampler).stateDict() };
    return {
      ...this.drawn,
      ...stateField('sampler', sampler),
      ...stateField('iterator', this.iterator),
    };
  }

  private get isMarkable(): boolean {
    const { sampler } = this.batching;
    if (!isStateful(sampler)) return isStateful(this.iterator);
    // An inherited state does not follow a subclass's own iterator, so that is replayed.
    return this.isBuiltIn || sampler.stateDict !== SeekableSampler.prototype.stateDict;
  }

  /** Starts the sampler's pass. */
  open(): void {
    const { step, exhausted, iterator } = this.mark;
    if (step === 0 && !this.isBuiltIn) this.mark = this.readMark();
    this.opened = true;
    if (exhausted) return;
    this.mayBeSpent =
      isFirstPassSinceRestore(this.batching.sampler) && step === 0 && !this.isBuiltIn;
    this.iterator = this.run(-1, () => this.batching.sampler[Symbol.iterator]());
    restore(this.iterator, iterator);
    if (step === 0 && this.isBuiltIn) this.mark = this.readMark();
  }

  private nextIndices(): unknown[] | null {
    const { sampler, size, dropLast } = this.batching;
    const indices: unknown[] = [];
    while (!this.drawn.exhausted && indices.length < (size ?? 1)) {
      const { done, value } = (this.iterator as Iterator<unknown>).next();
      if (!done) indices.push(value);
      else if (this.mayBeSpent) this.iterator = sampler[Symbol.iterator]();
      else this.drawn.exhausted = true;
      this.mayBeSpent = false;
    }
    if (indices.length < (dropLast ? (size ?? 1) : 1)) return null;
    if (size !== null) return indices;
    if (isIterable(indices[0])) return Array.from(indices[0]);
    throw invalid(`DataLoader: batchSampler must give arrays of indices, not ${show(indices[0])}`);
  }

  private draw(): boolean {
    const { step, position } = this.drawn;
    const indices = this.run(step, () => this.nextIndices());
    if (indices === null) return false;
    this.drawn.step++;
    this.drawn.position += indices.length;
    if (step < this.settled) return true;
    const isDue = this.isBuiltIn || this.drawn.step % this.interval === 0;
    const mark = isDue && this.isMarkable ? this.readMark() : null;
    this.unsettled.set(step, { task: { step, position, indices }, mark });
    return true;
  }

  /** The task of a step that is not settled, or null beyond the end of the epoch. */
  task(step: number): Task | null {
    while (this.drawn.step <= step) if (!this.draw()) return null;
    return this.unsettled.get(step)?.task ?? null;
  }

  /** Forgets the tasks before `step`. */
  settle(step: number): void {
    for (; this.settled < step && this.settled < this.drawn.step; this.settled++) {
      this.mark = this.unsettled.get(this.settled)?.mark ?? this.mark;
      this.unsettled.delete(this.settled);
    }
  }

  /** A mark from which every task that is not settled can be drawn again. */
  state(): SamplerMark {
    if (!this.opened) return this.settled === 0 ? this.readMark() : this.mark;
    const isLevel = this.drawn.step === this.settled && this.mark.step < this.settled;
    return isLevel && this.isMarkable ? this.readMark() : this.mark;
  }
}
