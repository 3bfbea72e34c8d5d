// Schedules that repeat.
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { badState, checkAmount, checkChoice } from './checks';
import { checkCycleMomentum, setMomenta } from './momentum';
import type { Optimizer } from './optimizer';
import { type Given, LRScheduler, type PerGroup, type SchedulerState } from './scheduler';

type RestartOptions = { t0: number; tMult: number; etaMin: number };

/** Half cosines down to `etaMin`. The first has `t0` steps, and each has `tMult` times the last one's. */
export class CosineAnnealingWarmRestarts extends LRScheduler<RestartOptions> {
  static override readonly kind: string = 'CosineAnnealingWarmRestarts';

  /** How far past `lastEpoch` the last `step(epoch)` went. */
  private fraction = 0;

  constructor(optimizer: Optimizer, options: Given<RestartOptions, 't0'>);
  constructor(
    optimizer: Optimizer,
    t0: number,
    tMult?: number | Given<RestartOptions>,
    etaMin?: number | Given<RestartOptions>,
  );
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const defaults = { t0: REQUIRED, tMult: 1, etaMin: 0, lastEpoch: -1 };
    super(optimizer, bindArguments(CosineAnnealingWarmRestarts.kind, args, defaults));
    this.step();
  }

  protected override checkOptions({ t0, tMult, etaMin }: RestartOptions): void {
    checkInteger(this.kind, 't0', t0, 1);
    checkInteger(this.kind, 'tMult', tMult, 1);
    checkAmount(this.kind, 'etaMin', etaMin);
  }

  protected getLr(_lr: number, index: number): number {
    const { t0, tMult, etaMin } = this.options;
    let [done, length] = [this.lastEpoch + this.fraction, t0];
    if (tMult === 1) done %= length;
    for (; done >= length; length *= tMult) done -= length;
    return (
      etaMin + ((this.baseLrs[index] - etaMin) * (1 + Math.cos((Math.PI * done) / length))) / 2
    );
  }

  /** Moves on by one step, or to `epoch`, which need not be whole. */
  override step(epoch?: number): void {
    if (epoch !== undefined) {
      checkAmount(this.kind, 'epoch', epoch);
      this.lastEpoch = Math.floor(epoch) - 1;
      this.fraction = epoch % 1;
    }
    super.step();
  }

  override stateDict(): SchedulerState {
    return { ...super.stateDict(), fraction: this.fraction };
  }

  /** @internal */
  override checkState(state: SchedulerState): void {
    super.checkState(state);
    if (!Number.isFinite(state.fraction)) throw badState(this.kind, 'the state lacks fraction');
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    this.fraction = state.fraction as number;
  }
}

/** The options of `CyclicLR`. */
export interface CyclicOptions {
  baseLr: PerGroup;
  maxLr: PerGroup;
  stepSizeUp: number;
  /** Null is `stepSizeUp`. */
  stepSizeDown: number | null;
  mode: 'triangular' | 'triangular2' | 'exp_range';
  gamma: number;
  /** Scales the height in place of `mode`. It is not saved. */
  scaleFn: ((count: number) => number) | null;
  /** What `scaleFn` gets: the number of the cycle from 1, or of the step. */
  scaleMode: 'cycle' | 'iterations';
  cycleMomentum: boolean;
  baseMomentum: PerGroup;
  maxMomentum: PerGroup;
}

type SavedOptions = Omit<CyclicOptions, 'scaleFn'>;

const DEFAULTS: CyclicOptions & { lastEpoch: number } = {
  baseLr: REQUIRED,
  maxLr: REQUIRED,
  stepSizeUp: 2000,
  stepSizeDown: null,
  mode: 'triangular',
  gamma: 1,
  scaleFn: null,
  scaleMode: 'cycle',
  cycleMomentum: true,
  baseMomentum: 0.8,
  maxMomentum: 0.9,
  lastEpoch: -1,
};

/** Takes the rate from `baseLr` to `maxLr` and back along straight lines. Momentum does the opposite. */
export class CyclicLR extends LRScheduler<SavedOptions> {
  static override readonly kind: string = 'CyclicLR';

  private readonly scaleFn: CyclicOptions['scaleFn'];

  constructor(optimizer: Optimizer, options: Given<CyclicOptions, 'baseLr' | 'maxLr'>);
  constructor(
    optimizer: Optimizer,
    baseLr: PerGroup,
    maxLr: PerGroup,
    options?: number | Given<CyclicOptions>,
  );
  constructor(optimizer: Optimizer, ...args: unknown[]) {
    const { scaleFn, ...options } = bindArguments(CyclicLR.kind, args, DEFAULTS);
    if (scaleFn !== null && typeof scaleFn !== 'function')
      throw invalid(`${CyclicLR.kind}: scaleFn must be a function, not ${show(scaleFn)}`);
    super(optimizer, options);
    this.scaleFn = scaleFn;
    this.baseLrs = this.perGroup('baseLr', options.baseLr).slice();
    for (const [index, lr] of this.baseLrs.entries()) optimizer.paramGroups[index].initialLr = lr;
    this.step();
  }

  protected override checkOptions(options: SavedOptions): void {
    const { kind } = this;
    for (const name of ['baseLr', 'maxLr', 'baseMomentum', 'maxMomentum'] as const)
      this.checkRates(name, options[name]);
    checkInteger(kind, 'stepSizeUp', options.stepSizeUp, 1);
    if (options.stepSizeDown !== null) checkInteger(kind, 'stepSizeDown', options.stepSizeDown);
    checkChoice(kind, 'mode', options.mode, ['triangular', 'triangular2', 'exp_range']);
    checkChoice(kind, 'scaleMode', options.scaleMode, ['cycle', 'iterations']);
    checkAmount(kind, 'gamma', options.gamma);
    checkCycleMomentum(kind, options.cycleMomentum, this.optimizer);
  }

  /** From 0 at the base to at most 1 at the peak. */
  private height(): number {
    const { stepSizeUp: up, stepSizeDown, mode, gamma, scaleMode } = this.options;
    const down = stepSizeDown ?? up;
    const step = this.lastEpoch;
    const [cycle, within] = [Math.floor(step / (up + down)), step % (up + down)];
    const triangle = within <= up ? within / up : (up + down - within) / down;
    if (this.scaleFn) return triangle * this.scaleFn(scaleMode === 'cycle' ? cycle + 1 : step);
    return triangle * { triangular: 1, triangular2: 0.5 ** cycle, exp_range: gamma ** step }[mode];
  }

  protected getLr(_lr: number, index: number): number {
    const base = this.baseLrs[index];
    return base + (this.perGroup('maxLr', this.options.maxLr)[index] - base) * this.height();
  }

  private moveMomenta(): void {
    const { cycleMomentum, baseMomentum, maxMomentum } = this.options;
    if (!cycleMomentum) return;
    const [lows, highs] = [
      this.perGroup('baseMomentum', baseMomentum),
      this.perGroup('maxMomentum', maxMomentum),
    ];
    setMomenta(
      this.optimizer,
      (index) => highs[index] - (highs[index] - lows[index]) * this.height(),
    );
  }

  override step(): void {
    super.step();
    this.moveMomenta();
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    this.moveMomenta();
  }
}
