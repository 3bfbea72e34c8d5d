import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import { badState, checkAmount, checkChoice } from './checks';
import type { Optimizer } from './optimizer';
import { LRScheduler, type PerGroup, type SchedulerState } from './scheduler';

/** The options of `ReduceLROnPlateau`. */
export interface PlateauOptions {
  mode: 'min' | 'max';
  factor: number;
  patience: number;
  threshold: number;
  thresholdMode: 'rel' | 'abs';
  cooldown: number;
  minLr: PerGroup;
  eps: number;
}

const DEFAULTS: PlateauOptions = {
  mode: 'min',
  factor: 0.1,
  patience: 10,
  threshold: 1e-4,
  thresholdMode: 'rel',
  cooldown: 0,
  minLr: 0,
  eps: 1e-8,
};

/** Multiplies the rate by `factor` when a metric has not improved for more than `patience` steps. */
export class ReduceLROnPlateau extends LRScheduler<PlateauOptions> {
  static override readonly kind: string = 'ReduceLROnPlateau';

  /** The best metric so far, or null before the first. */
  best: number | null = null;

  /** The steps since the metric improved or the rate fell. */
  numBadEpochs = 0;

  private cooldownCounter = 0;

  constructor(optimizer: Optimizer, options?: Partial<PlateauOptions>);
  constructor(optimizer: Optimizer, mode: 'min' | 'max', options?: Partial<PlateauOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    super(optimizer, bindArguments(ReduceLROnPlateau.kind, args, DEFAULTS));
    this.lastEpoch = 0;
  }

  protected override checkOptions(options: PlateauOptions): void {
    const { kind } = this;
    checkChoice(kind, 'mode', options.mode, ['min', 'max']);
    checkChoice(kind, 'thresholdMode', options.thresholdMode, ['rel', 'abs']);
    checkAmount(kind, 'factor', options.factor, 1);
    checkInteger(kind, 'patience', options.patience);
    checkInteger(kind, 'cooldown', options.cooldown);
    checkAmount(kind, 'threshold', options.threshold);
    checkAmount(kind, 'eps', options.eps);
    this.checkRates('minLr', options.minLr);
  }

  private improves(metric: number): boolean {
    const { mode, threshold, thresholdMode } = this.options;
    if (this.best === null) return Number.isFinite(metric);
    const margin = thresholdMode === 'rel' ? this.best * threshold : threshold;
    return mode === 'min' ? metric < this.best - margin : metric > this.best + margin;
  }

  protected getLr(lr: number, index: number): number {
    const { patience, factor, minLr, eps } = this.options;
    const lower = Math.max(lr * factor, this.perGroup('minLr', minLr)[index]);
    return this.numBadEpochs > patience && lr - lower > eps ? lower : lr;
  }

  /** Takes note of a metric, such as the validation loss. */
  override step(metric?: number | Tensor): void {
    const value = metric instanceof Tensor ? metric.item() : metric;
    if (typeof value !== 'number') {
      throw invalid(`${this.kind}.step: expected the metric to watch, not ${show(value)}`);
    }
    const improves = this.improves(value);
    if (improves) this.best = value;
    this.numBadEpochs = improves || this.cooldownCounter > 0 ? 0 : this.numBadEpochs + 1;
    if (this.cooldownCounter > 0) this.cooldownCounter--;
    super.step();
    if (this.numBadEpochs > this.options.patience) {
      this.cooldownCounter = this.options.cooldown;
      this.numBadEpochs = 0;
    }
  }

  override stateDict(): SchedulerState {
    const { best, numBadEpochs, cooldownCounter } = this;
    return { ...super.stateDict(), best, numBadEpochs, cooldownCounter };
  }

  /** @internal */
  override checkState(state: SchedulerState): void {
    super.checkState(state);
    const { best, numBadEpochs, cooldownCounter } = state;
    if ([best ?? 0, numBadEpochs, cooldownCounter].some((value) => typeof value !== 'number')) {
      throw badState(this.kind, 'best, numBadEpochs and cooldownCounter must be numbers');
    }
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    const { best = null, numBadEpochs, cooldownCounter } = state;
    Object.assign(this, { best, numBadEpochs, cooldownCounter });
  }
}
