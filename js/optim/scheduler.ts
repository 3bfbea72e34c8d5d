import { invalid, show } from '../runtime/errors';
import { checkInteger, isPlainObject } from '../runtime/options';
import { badState, checkAmount, checkStateHeader, copyOptions, STATE_VERSION } from './checks';
import { Optimizer } from './optimizer';

/** What a scheduler's `stateDict` returns. */
export interface SchedulerState {
  version: number;
  kind: string;
  lastEpoch: number;
  baseLrs: number[];
  lrs: number[];
  [name: string]: unknown;
}

/** One number for all the parameter groups, or one for each. */
export type PerGroup<T = number> = T | readonly T[];

/** Options as a constructor takes them, with the `Needed` ones required. */
export type Given<Options, Needed extends keyof Options = never> = Partial<Options> &
  Pick<Options, Needed> & { lastEpoch?: number };

/** The base of the schedulers. A subclass defines `getLr` and calls `step()` once to begin. */
export abstract class LRScheduler<Options extends object = object> {
  /** The name in messages and saved states. A subclass may set its own. */
  static readonly kind: string = 'LRScheduler';

  /** The optimizer whose groups get the rates. */
  readonly optimizer: Optimizer;

  /** How many steps have been taken. */
  lastEpoch: number;

  /** Each group's learning rate before any scheduler changed it. */
  baseLrs: number[];

  /** The constructor's options. They are saved with the state. */
  options: Options;

  constructor(optimizer: Optimizer, given?: Options & { lastEpoch?: number }) {
    const { kind } = this;
    const { lastEpoch = -1, ...options } = given ?? {};
    if (!(optimizer instanceof Optimizer)) {
      throw invalid(`${kind}: expected an optimizer, not ${show(optimizer)}`);
    }
    this.optimizer = optimizer;
    this.lastEpoch = checkInteger(kind, 'lastEpoch', lastEpoch, -1);
    this.checkOptions(options as Options);
    this.options = copyOptions(options as Options);
    this.baseLrs = optimizer.paramGroups.map((group) => {
      if (lastEpoch === -1) group.initialLr ??= group.lr;
      if (group.initialLr !== undefined) return group.initialLr;
      throw invalid(`${kind}: with lastEpoch, each group needs an initialLr; or use loadStateDict`);
    });
  }

  /** @internal */
  get kind(): string {
    return (this.constructor as typeof LRScheduler).kind;
  }

  /** The rate at `lastEpoch` for the group at `index`, whose rate so far is `lr`. */
  protected abstract getLr(lr: number, index: number): number;

  /** Throws if the options are out of range. */
  protected checkOptions(_options: Options): void {}

  /** @internal Spreads an option over the groups. */
  protected perGroup<T>(name: string, value: PerGroup<T>): T[] {
    const { length } = this.optimizer.paramGroups;
    if (!Array.isArray(value)) return Array(length).fill(value);
    if (value.length === length) return value;
    throw invalid(`${this.kind}: ${name} has ${value.length} items for ${length} groups`);
  }

  /** @internal */
  protected checkRates(name: string, value: PerGroup): void {
    for (const rate of this.perGroup(name, value)) checkAmount(this.kind, name, rate);
  }

  /** @internal Goes back to before the first step. */
  rewind(): void {
    this.lastEpoch = -1;
  }

  /** Moves on by one step. Call it after the optimizer's. */
  step(): void {
    const groups = this.optimizer.paramGroups;
    // A group that was added since starts from its own rate.
    for (const group of groups.slice(this.baseLrs.length)) {
      group.initialLr ??= group.lr;
      this.baseLrs.push(group.initialLr);
    }
    this.lastEpoch++;
    for (const [index, group] of groups.entries()) group.lr = this.getLr(group.lr, index);
  }

  /** The learning rate of each group. */
  getLastLr(): number[] {
    return this.optimizer.paramGroups.map((group) => group.lr);
  }

  /** A copy of the state, the options and the current rates. Functions are left out. */
  stateDict(): SchedulerState {
    return {
      version: STATE_VERSION,
      kind: this.kind,
      lastEpoch: this.lastEpoch,
      baseLrs: this.baseLrs.slice(),
      lrs: this.getLastLr(),
      options: copyOptions(this.options),
    };
  }

  /** @internal Throws unless loadStateDict can take `state`. */
  checkState(state: SchedulerState): void {
    const { kind } = this;
    const { length } = this.optimizer.paramGroups;
    checkStateHeader(kind, state);
    for (const rates of [state.lrs, state.baseLrs]) {
      if (!Array.isArray(rates) || rates.length > length || !rates.every(Number.isFinite)) {
        throw badState(kind, `${show(rates)} are not the rates of ${length} groups`);
      }
    }
    if (state.lrs.length !== length) {
      throw badState(kind, `the state has ${state.lrs.length} groups, not ${length}`);
    }
    if (!Number.isSafeInteger(state.lastEpoch) || !isPlainObject(state.options)) {
      throw badState(kind, 'the state lacks lastEpoch or options');
    }
    this.checkOptions(state.options as Options);
  }

  /** Restores a saved state, and the optimizer's rates with it. Nothing changes if it does not fit. */
  loadStateDict(state: SchedulerState): void {
    this.checkState(state);
    this.lastEpoch = state.lastEpoch;
    this.baseLrs = state.baseLrs.slice();
    this.options = copyOptions(state.options as Options);
    for (const [index, group] of this.optimizer.paramGroups.entries()) group.lr = state.lrs[index];
  }
}
