import { invalid, RushlightError } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger, REQUIRED } from '../runtime/options';
import { checkAmount, checkChoice } from './checks';
import { checkCycleMomentum, setMomenta } from './momentum';
import type { Optimizer } from './optimizer';
import { type Given, LRScheduler, type PerGroup, type SchedulerState } from './scheduler';

/** The options of `OneCycleLR`. Give `totalSteps`, or `epochs` and `stepsPerEpoch`. */
export interface OneCycleOptions {
  maxLr: PerGroup;
  totalSteps: number | null;
  epochs: number | null;
  stepsPerEpoch: number | null;
  pctStart: number;
  annealStrategy: 'cos' | 'linear';
  cycleMomentum: boolean;
  baseMomentum: PerGroup;
  maxMomentum: PerGroup;
  divFactor: number;
  finalDivFactor: number;
  threePhase: boolean;
}

const DEFAULTS: OneCycleOptions & { lastEpoch: number } = {
  maxLr: REQUIRED,
  totalSteps: null,
  epochs: null,
  stepsPerEpoch: null,
  pctStart: 0.3,
  annealStrategy: 'cos',
  cycleMomentum: true,
  baseMomentum: 0.85,
  maxMomentum: 0.95,
  divFactor: 25,
  finalDivFactor: 1e4,
  threePhase: false,
  lastEpoch: -1,
};

/** Raises the rate to `maxLr` and then lowers it to almost nothing. Momentum does the opposite. */
export class OneCycleLR extends LRScheduler<OneCycleOptions> {
  static override readonly kind: string = 'OneCycleLR';

  constructor(optimizer: Optimizer, options: Given<OneCycleOptions, 'maxLr'>);
  constructor(optimizer: Optimizer, maxLr: PerGroup, options: number | Given<OneCycleOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    super(optimizer, bindArguments(OneCycleLR.kind, args, DEFAULTS));
    const { maxLr, divFactor } = this.options;
    this.baseLrs = this.perGroup('maxLr', maxLr).map((lr) => lr / divFactor);
    for (const [index, lr] of this.baseLrs.entries()) optimizer.paramGroups[index].initialLr = lr;
    this.step();
  }

  protected override checkOptions(options: OneCycleOptions): void {
    const { kind } = this;
    if (options.totalSteps !== null) checkInteger(kind, 'totalSteps', options.totalSteps, 1);
    else if (options.epochs === null) {
      throw invalid(`${kind}: give totalSteps, or epochs and stepsPerEpoch`);
    } else {
      checkInteger(kind, 'epochs', options.epochs, 1);
      checkInteger(kind, 'stepsPerEpoch', options.stepsPerEpoch, 1);
    }
    for (const name of ['maxLr', 'baseMomentum', 'maxMomentum'] as const) {
      this.checkRates(name, options[name]);
    }
    for (const name of ['pctStart', 'divFactor', 'finalDivFactor'] as const) {
      checkAmount(kind, name, options[name]);
    }
    if (options.pctStart > 1 || options.divFactor * options.finalDivFactor === 0) {
      throw invalid(`${kind}: pctStart must be at most 1, and the two divFactors above 0`);
    }
    checkChoice(kind, 'annealStrategy', options.annealStrategy, ['cos', 'linear']);
    checkBoolean(kind, 'threePhase', options.threePhase);
    checkCycleMomentum(kind, options.cycleMomentum, this.optimizer);
  }

  private get totalSteps(): number {
    const { totalSteps, epochs, stepsPerEpoch } = this.options;
    return totalSteps ?? Number(epochs) * Number(stepsPerEpoch);
  }

  // The value now, on a path from `start` to `peak`, back to `start` if there are three phases, and
  // on to `end`.
  private along(start: number, peak: number, end: number): number {
    const { pctStart, threePhase, annealStrategy } = this.options;
    const peakStep = pctStart * this.totalSteps - 1;
    const steps = [0, peakStep, ...(threePhase ? [2 * peakStep] : []), this.totalSteps - 1];
    const values = [start, peak, ...(threePhase ? [start] : []), end];
    let next = 1;
    while (next < steps.length - 1 && this.lastEpoch > steps[next]) next++;
    const length = steps[next] - steps[next - 1];
    const done = length === 0 ? 1 : (this.lastEpoch - steps[next - 1]) / length;
    const left = annealStrategy === 'cos' ? (1 + Math.cos(Math.PI * done)) / 2 : 1 - done;
    return values[next] + (values[next - 1] - values[next]) * left;
  }

  protected getLr(_lr: number, index: number): number {
    const start = this.baseLrs[index];
    const peak = this.perGroup('maxLr', this.options.maxLr)[index];
    return this.along(start, peak, start / this.options.finalDivFactor);
  }

  private setMomenta(): void {
    const { cycleMomentum, baseMomentum, maxMomentum } = this.options;
    if (!cycleMomentum) return;
    const lows = this.perGroup('baseMomentum', baseMomentum);
    const highs = this.perGroup('maxMomentum', maxMomentum);
    setMomenta(this.optimizer, (index) => this.along(highs[index], lows[index], highs[index]));
  }

  override step(): void {
    if (this.lastEpoch >= this.totalSteps) {
      throw new RushlightError('STATE', `${this.kind}: all ${this.totalSteps} steps are taken`);
    }
    super.step();
    this.setMomenta();
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    this.setMomenta();
  }
}
