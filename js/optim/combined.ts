// Schedulers that are made of others.
import { invalid, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { badState, checkMilestones } from './checks';
import type { Optimizer } from './optimizer';
import { LRScheduler, type SchedulerState } from './scheduler';

const allActOn = (optimizer: unknown, schedulers: unknown): schedulers is LRScheduler[] =>
  Array.isArray(schedulers) &&
  schedulers.every((item) => item instanceof LRScheduler && item.optimizer === optimizer);

/** A scheduler whose state includes that of others. */
export abstract class CombinedScheduler<Options extends object> extends LRScheduler<Options> {
  /** @internal */
  protected schedulers: readonly LRScheduler[] = [];

  protected getLr(lr: number): number {
    return lr;
  }

  /** @internal */
  override rewind(): void {
    super.rewind();
    for (const part of this.schedulers) part.rewind();
  }

  override stateDict(): SchedulerState {
    return { ...super.stateDict(), schedulers: this.schedulers.map((part) => part.stateDict()) };
  }

  /** @internal */
  override checkState(state: SchedulerState): void {
    super.checkState(state);
    const saved = state.schedulers as SchedulerState[] | undefined;
    const { length } = this.schedulers;
    const { milestones } = state.options as Partial<SequentialOptions>;
    if (saved?.length !== length || (milestones && milestones.length !== length - 1)) {
      throw badState(this.kind, `the state is not that of ${length} schedulers`);
    }
    for (const [index, part] of this.schedulers.entries()) part.checkState(saved[index]);
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    const saved = state.schedulers as SchedulerState[];
    for (const [index, part] of this.schedulers.entries()) part.loadStateDict(saved[index]);
  }
}

type SequentialOptions = { milestones: readonly number[] };

/** Runs `schedulers` one after another, and switches at the `milestones`. */
export class SequentialLR extends CombinedScheduler<SequentialOptions> {
  static override readonly kind: string = 'SequentialLR';

  constructor(optimizer: Optimizer, options: { schedulers: LRScheduler[] } & SequentialOptions);
  constructor(
    optimizer: Optimizer,
    schedulers: LRScheduler[],
    milestones: number[] | SequentialOptions,
  );
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { schedulers: REQUIRED as LRScheduler[], milestones: REQUIRED as number[] };
    const { schedulers, milestones } = bindArguments(SequentialLR.kind, args, defaults);
    super(optimizer, { milestones });
    if (!allActOn(optimizer, schedulers) || schedulers.length !== milestones.length + 1) {
      throw invalid(
        `${this.kind}: milestones ${show(milestones)} need ${milestones.length + 1} schedulers on this optimizer, not ${show(schedulers)}`,
      );
    }
    this.schedulers = schedulers.slice();
    this.step();
  }

  protected override checkOptions({ milestones }: SequentialOptions): void {
    checkMilestones(this.kind, milestones);
  }

  override step(): void {
    super.step();
    const passed = this.options.milestones.filter((step) => step <= this.lastEpoch);
    const stage = this.schedulers[passed.length];
    if (this.lastEpoch === Math.max(0, ...passed)) {
      stage.rewind();
      for (const [index, lr] of stage.baseLrs.entries()) this.optimizer.paramGroups[index].lr = lr;
    }
    stage.step();
  }
}

/** Steps all its `schedulers` at each step, so that their factors multiply. */
export class ChainedScheduler extends CombinedScheduler<object> {
  static override readonly kind: string = 'ChainedScheduler';

  constructor(
    schedulers: readonly LRScheduler[],
    optimizer?: Optimizer | { optimizer?: Optimizer },
  );
  constructor(...args: unknown[]) {
    const { kind } = ChainedScheduler;
    const { schedulers, optimizer: given } = bindArguments(kind, args, {
      schedulers: REQUIRED as LRScheduler[],
      optimizer: null as Optimizer | null,
    });
    const optimizer = given ?? schedulers?.[0]?.optimizer;
    if (!allActOn(optimizer, schedulers) || schedulers.length === 0) {
      throw invalid(
        `${kind}: expected an array of schedulers on one optimizer, not ${show(schedulers)}`,
      );
    }
    super(optimizer);
    this.schedulers = schedulers.slice();
    // Each of them has taken its own first step.
    super.step();
  }

  override step(): void {
    super.step();
    for (const part of this.schedulers) part.step();
  }
}
