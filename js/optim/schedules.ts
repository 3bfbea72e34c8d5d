// Schedules that depend on the step alone. As in PyTorch, most scale the current rate, so that
// several can act on one optimizer.
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { checkAmount, checkMilestones } from './checks';
import type { Optimizer } from './optimizer';
import { type Given, LRScheduler, type PerGroup } from './scheduler';

type StepOptions = { stepSize: number; gamma: number };

/** Multiplies the rate by `gamma` every `stepSize` steps. */
export class StepLR extends LRScheduler<StepOptions> {
  static override readonly kind: string = 'StepLR';

  constructor(optimizer: Optimizer, options: Given<StepOptions, 'stepSize'>);
  constructor(optimizer: Optimizer, stepSize: number, gamma?: number | Given<StepOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { stepSize: REQUIRED, gamma: 0.1, lastEpoch: -1 };
    super(optimizer, bindArguments(StepLR.kind, args, defaults));
    this.step();
  }

  protected override checkOptions({ stepSize, gamma }: StepOptions): void {
    checkInteger(this.kind, 'stepSize', stepSize, 1);
    checkAmount(this.kind, 'gamma', gamma);
  }

  protected getLr(lr: number): number {
    const { stepSize, gamma } = this.options;
    return this.lastEpoch > 0 && this.lastEpoch % stepSize === 0 ? lr * gamma : lr;
  }
}

type MultiStepOptions = { milestones: readonly number[]; gamma: number };

/** Multiplies the rate by `gamma` at each of the `milestones`. */
export class MultiStepLR extends LRScheduler<MultiStepOptions> {
  static override readonly kind: string = 'MultiStepLR';

  constructor(optimizer: Optimizer, options: Given<MultiStepOptions, 'milestones'>);
  constructor(optimizer: Optimizer, milestones: number[], gamma?: number | Given<MultiStepOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { milestones: REQUIRED, gamma: 0.1, lastEpoch: -1 };
    super(optimizer, bindArguments(MultiStepLR.kind, args, defaults));
    this.step();
  }

  protected override checkOptions({ milestones, gamma }: MultiStepOptions): void {
    checkMilestones(this.kind, milestones);
    checkAmount(this.kind, 'gamma', gamma);
  }

  protected getLr(lr: number): number {
    const { milestones, gamma } = this.options;
    return lr * gamma ** milestones.filter((step) => step === this.lastEpoch).length;
  }
}

type ExponentialOptions = { gamma: number };

/** Multiplies the rate by `gamma` at every step. */
export class ExponentialLR extends LRScheduler<ExponentialOptions> {
  static override readonly kind: string = 'ExponentialLR';

  constructor(optimizer: Optimizer, gamma: number | Given<ExponentialOptions, 'gamma'>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    super(optimizer, bindArguments(ExponentialLR.kind, args, { gamma: REQUIRED, lastEpoch: -1 }));
    this.step();
  }

  protected override checkOptions({ gamma }: ExponentialOptions): void {
    checkAmount(this.kind, 'gamma', gamma);
  }

  protected getLr(lr: number): number {
    return this.lastEpoch === 0 ? lr : lr * this.options.gamma;
  }
}

type LinearOptions = { startFactor: number; endFactor: number; totalIters: number };

/** Scales the rate by a factor that goes from `startFactor` to `endFactor` in `totalIters` steps. */
export class LinearLR extends LRScheduler<LinearOptions> {
  static override readonly kind: string = 'LinearLR';

  constructor(optimizer: Optimizer, options?: Given<LinearOptions>);
  constructor(optimizer: Optimizer, startFactor: number, endFactor?: number, totalIters?: number);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { startFactor: 1 / 3, endFactor: 1, totalIters: 5, lastEpoch: -1 };
    super(optimizer, bindArguments(LinearLR.kind, args, defaults));
    this.step();
  }

  protected override checkOptions({ startFactor, endFactor, totalIters }: LinearOptions): void {
    checkAmount(this.kind, 'startFactor', startFactor);
    if (startFactor === 0) throw invalid(`${this.kind}: startFactor must be above 0`);
    checkAmount(this.kind, 'endFactor', endFactor);
    checkInteger(this.kind, 'totalIters', totalIters);
  }

  protected getLr(lr: number): number {
    const { startFactor, endFactor, totalIters } = this.options;
    if (this.lastEpoch === 0) return lr * startFactor;
    if (this.lastEpoch > totalIters) return lr;
    const factor = (step: number) => startFactor * (totalIters - step) + endFactor * step;
    return (lr * factor(this.lastEpoch)) / factor(this.lastEpoch - 1);
  }
}

type ConstantOptions = { factor: number; totalIters: number };

/** Scales the rate by `factor` for the first `totalIters` steps. */
export class ConstantLR extends LRScheduler<ConstantOptions> {
  static override readonly kind: string = 'ConstantLR';

  constructor(optimizer: Optimizer, options?: Given<ConstantOptions>);
  constructor(optimizer: Optimizer, factor: number, totalIters?: number | Given<ConstantOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    super(
      optimizer,
      bindArguments(ConstantLR.kind, args, { factor: 1 / 3, totalIters: 5, lastEpoch: -1 }),
    );
    this.step();
  }

  protected override checkOptions({ factor, totalIters }: ConstantOptions): void {
    if (!(typeof factor === 'number' && factor > 0 && factor <= 1))
      throw invalid(`${this.kind}: factor must be above 0 and at most 1, not ${show(factor)}`);
    checkInteger(this.kind, 'totalIters', totalIters);
  }

  protected getLr(lr: number): number {
    const { factor, totalIters } = this.options;
    if (this.lastEpoch === 0) return lr * factor;
    return this.lastEpoch === totalIters ? lr / factor : lr;
  }
}

type PolynomialOptions = { totalIters: number; power: number };

/** Scales the rate by `(1 - step / totalIters) ** power`, down to 0. */
export class PolynomialLR extends LRScheduler<PolynomialOptions> {
  static override readonly kind: string = 'PolynomialLR';

  constructor(optimizer: Optimizer, options?: Given<PolynomialOptions>);
  constructor(optimizer: Optimizer, totalIters: number, power?: number | Given<PolynomialOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    super(
      optimizer,
      bindArguments(PolynomialLR.kind, args, { totalIters: 5, power: 1, lastEpoch: -1 }),
    );
    this.step();
  }

  protected override checkOptions({ totalIters, power }: PolynomialOptions): void {
    checkInteger(this.kind, 'totalIters', totalIters);
    checkAmount(this.kind, 'power', power);
  }

  protected getLr(lr: number): number {
    const left = this.options.totalIters - this.lastEpoch;
    return this.lastEpoch === 0 || left < 0 ? lr : lr * (left / (left + 1)) ** this.options.power;
  }
}

type CosineOptions = { tMax: number; etaMin: number };

/** Lowers the rate to `etaMin` along half a cosine of `tMax` steps. */
export class CosineAnnealingLR extends LRScheduler<CosineOptions> {
  static override readonly kind: string = 'CosineAnnealingLR';

  constructor(optimizer: Optimizer, options: Given<CosineOptions, 'tMax'>);
  constructor(optimizer: Optimizer, tMax: number, etaMin?: number | Given<CosineOptions>);
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { tMax: REQUIRED, etaMin: 0, lastEpoch: -1 };
    super(optimizer, bindArguments(CosineAnnealingLR.kind, args, defaults));
    if (this.lastEpoch >= 0) {
      const { etaMin } = this.options;
      for (const [index, group] of optimizer.paramGroups.entries()) {
        group.lr = etaMin + (this.baseLrs[index] - etaMin) * this.height(this.lastEpoch);
      }
    }
    this.step();
  }

  protected override checkOptions({ tMax, etaMin }: CosineOptions): void {
    checkInteger(this.kind, 'tMax', tMax, 1);
    checkAmount(this.kind, 'etaMin', etaMin);
  }

  private height(step: number): number {
    return (1 + Math.cos((Math.PI * step) / this.options.tMax)) / 2;
  }

  protected getLr(lr: number, index: number): number {
    const { tMax, etaMin } = this.options;
    const step = this.lastEpoch;
    if (step === 0) return lr;
    const leavesBottom = (step - 1 - tMax) % (2 * tMax) === 0;
    if (leavesBottom) return lr + (this.baseLrs[index] - etaMin) * this.height(step);
    return etaMin + ((lr - etaMin) * this.height(step)) / this.height(step - 1);
  }
}

type LrLambda = PerGroup<(epoch: number) => number>;

/** Sets the rate to the initial one times `lrLambda(step)`. */
export class LambdaLR extends LRScheduler {
  static override readonly kind: string = 'LambdaLR';

  private readonly lrLambda: LrLambda;

  constructor(
    optimizer: Optimizer,
    lrLambda: LrLambda | { lrLambda: LrLambda; lastEpoch?: number },
  );
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { lrLambda: REQUIRED as LrLambda, lastEpoch: -1 };
    const { lrLambda, lastEpoch } = bindArguments(LambdaLR.kind, args, defaults);
    super(optimizer, { lastEpoch });
    if (!this.perGroup('lrLambda', lrLambda).every((item) => typeof item === 'function')) {
      throw invalid(`${this.kind}: lrLambda must be a function, not ${show(lrLambda)}`);
    }
    this.lrLambda = lrLambda;
    this.step();
  }

  protected getLr(_lr: number, index: number): number {
    const factor = this.perGroup('lrLambda', this.lrLambda)[index](this.lastEpoch);
    checkAmount(this.kind, `lrLambda(${this.lastEpoch})`, factor);
    return this.baseLrs[index] * factor;
  }
}
