import { invalid, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger, REQUIRED } from '../runtime/options';
import { type Batching, countBatches, isIterable, Plan } from './plan';
import type { Sampler } from './samplers';
import { checkCount, checkFit, copyState, type SamplerMark } from './state';

/** The position of a `BatchSampler`, as JSON. */
export interface BatchSamplerState {
  version: 1;
  settings: { batchSize: number | null; dropLast: boolean };
  /** How many batches of the epoch have been given out. */
  step: number;
  order: SamplerMark;
}

/** Groups the indices of another sampler into arrays. */
export class BatchSampler implements Iterable<number[]> {
  /** @internal */
  readonly batching: Batching;
  private plan: Plan;
  private taken = false;

  constructor(sampler: Sampler, options: { batchSize: number; dropLast?: boolean });
  constructor(sampler: Sampler, batchSize: number, dropLast?: boolean | { dropLast?: boolean });
  constructor(sampler: Sampler, ...args: unknown[]) {
    const kind = 'BatchSampler';
    const bound = bindArguments(kind, args, { batchSize: REQUIRED, dropLast: false });
    if (!isIterable(sampler)) throw invalid(`${kind}: expected a sampler, not ${show(sampler)}`);
    this.batching = {
      sampler,
      size: checkInteger(kind, 'batchSize', bound.batchSize, 1),
      dropLast: checkBoolean(kind, 'dropLast', bound.dropLast),
    };
    this.plan = new Plan(this.batching, 0, null);
  }

  /** The number of batches, if the sampler has a length. */
  get length(): number | undefined {
    return countBatches(this.batching);
  }

  private rewind(from?: { mark: SamplerMark; settled: number }): void {
    this.plan = new Plan(this.batching, 0, null, from);
    this.taken = false;
  }

  /** Starts the next epoch, or continues from a state that was just loaded. */
  [Symbol.iterator](): IterableIterator<number[]> {
    if (this.taken) this.rewind();
    this.taken = true;
    const { plan } = this;
    plan.open();
    return {
      next: () => {
        const task = plan.task(plan.settled);
        if (task) plan.settle(task.step + 1);
        else if (this.plan === plan) this.rewind();
        return task
          ? { done: false, value: task.indices as number[] }
          : { done: true, value: undefined };
      },
      [Symbol.iterator]() {
        return this;
      },
    };
  }

  private get settings(): BatchSamplerState['settings'] {
    return { batchSize: this.batching.size, dropLast: this.batching.dropLast };
  }

  /** The position of the most recent iterator, with the state of the inner sampler. */
  stateDict(): BatchSamplerState {
    const { settings, plan } = this;
    return { version: 1, settings, step: plan.settled, order: copyState(plan.state()) };
  }

  /** Makes the next iterator continue from `state`. */
  loadStateDict(state: BatchSamplerState): void {
    checkFit('BatchSampler', state, this.settings);
    checkCount('BatchSampler', 'step', state.step, this.length);
    checkCount('BatchSampler', 'order.step', state.order?.step, state.step);
    this.rewind({ mark: copyState(state.order), settled: state.step });
  }
}
