import { enableGrad, noGrad } from '../autograd/mode';
import { cat, viewAsReal, zerosLike } from '../generated/functions';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { Tensor } from '../tensor/tensor';
import { badState, checkAmount, checkChoice } from './checks';
import { advance, isMemory } from './lbfgs-memory';
import { strongWolfe } from './line-search';
import { Optimizer, type ParamState, type Params } from './optimizer';

/** The options of `LBFGS`. */
export interface LBFGSOptions {
  lr: number;
  /** The most iterations in one `step`. 20 by default. */
  maxIter: number;
  /** The most calls of the closure in one `step`. Null is a quarter more than `maxIter`. */
  maxEval: number | null;
  toleranceGrad: number;
  toleranceChange: number;
  historySize: number;
  lineSearchFn: 'strong_wolfe' | null;
  maximize: boolean;
}

const DEFAULTS: LBFGSOptions = {
  lr: 1,
  maxIter: 20,
  maxEval: null,
  toleranceGrad: 1e-7,
  toleranceChange: 1e-9,
  historySize: 100,
  lineSearchFn: null,
  maximize: false,
};

interface Point {
  loss: number;
  gradient: Tensor;
}

/** One call of `step`. */
interface Run extends Point {
  closure: () => unknown;
  evaluations: number;
}

// A complex parameter counts as its two parts.
const partsOf = (t: Tensor): Tensor => (t.isComplex() ? viewAsReal(t) : t);

const largestOf = (t: Tensor): number => t.abs().max().item();

/** A quasi-Newton method for smooth, deterministic losses. Its `step` needs a closure. */
export class LBFGS extends Optimizer<LBFGSOptions> {
  static override readonly kind: string = 'LBFGS';

  constructor(params: Params<LBFGSOptions>, options?: Partial<LBFGSOptions>);
  constructor(params: Params<LBFGSOptions>, lr: number, options?: Partial<LBFGSOptions>);
  constructor(params: Params<LBFGSOptions>, ...args: unknown[]) {
    super(params, bindArguments(new.target.kind, args, DEFAULTS, 7));
  }

  protected override checkOptions(options: LBFGSOptions): void {
    const { kind } = this;
    const { maxEval, lineSearchFn } = options;
    for (const name of ['lr', 'toleranceGrad', 'toleranceChange'] as const)
      checkAmount(kind, name, options[name]);
    for (const name of ['maxIter', 'historySize'] as const)
      checkInteger(kind, name, options[name], 1);
    if (maxEval !== null) checkInteger(kind, 'maxEval', maxEval, 1);
    if (lineSearchFn !== null) checkChoice(kind, 'lineSearchFn', lineSearchFn, ['strong_wolfe']);
    checkBoolean(kind, 'maximize', options.maximize);
  }

  /** @internal */
  protected override checkParams(params: Tensor[]): void {
    if (this.paramGroups.length > 0 || params.length === 0)
      throw invalid(`${this.kind}: there must be one group of parameters`);
  }

  /** @internal */
  protected override checkParamState(owner: string, param: Tensor, state: ParamState): void {
    const { params } = this.paramGroups[0];
    const length = params.reduce((sum, item) => sum + item.numel() * (item.isComplex() ? 2 : 1), 0);
    if (param === params[0] && isMemory(Object(state), length)) return;
    throw badState(this.kind, `the state of ${owner} is not a history of ${length} numbers`);
  }

  // All the parameters move together, in `step`.
  protected update(): void {}

  /**
   * Takes up to `maxIter` steps, and returns the first loss. `closure` clears the gradients, works
   * out the loss, calls backward and returns the loss.
   */
  override step(): never;
  override step<T>(closure: () => T): T;
  override step<T>(closure?: () => T): T {
    if (typeof closure !== 'function')
      throw invalid(`${this.kind}: step needs a closure that works out the loss and its gradients`);
    const options = this.paramGroups[0];
    this.checkOptions(options);
    const first = enableGrad(closure);
    scope(() =>
      noGrad(() => {
        const run: Run = { ...this.pointAt(first), closure, evaluations: 1 };
        let goesOn = !(largestOf(run.gradient) <= options.toleranceGrad);
        for (let left = options.maxIter; left > 0 && goesOn; left--)
          goesOn = scope(() => this.iterate(run, left === 1));
      }),
    );
    return first;
  }

  private pointAt(returned: unknown): Point {
    const { params, maximize } = this.paramGroups[0];
    const loss = returned instanceof Tensor ? returned.item() : returned;
    if (typeof loss !== 'number')
      throw invalid(`${this.kind}: the closure must return the loss, not ${show(returned)}`);
    const gradient = cat(params.map((param) => partsOf(param.grad ?? zerosLike(param)).flatten()));
    return maximize ? { loss: -loss, gradient: gradient.neg_() } : { loss, gradient };
  }

  private evaluate(run: Run): Point {
    run.evaluations++;
    return scope(() => this.pointAt(enableGrad(run.closure)));
  }

  private move(direction: Tensor, step: number): void {
    const params = this.paramGroups[0].params.map(partsOf);
    const parts = direction.split(params.map((param) => param.numel()));
    for (const [i, param] of params.entries())
      param.add_(parts[i].view(param.shape), { alpha: step });
  }

  private search(run: Run, direction: Tensor, slope: number, first: number, budget: number) {
    const { params, toleranceChange } = this.paramGroups[0];
    const origins = params.map((param) => param.clone());
    const probe = (step: number) => {
      try {
        this.move(direction, step);
        const point = this.evaluate(run);
        return { ...point, step, slope: point.gradient.dot(direction).item() };
      } finally {
        for (const [i, param] of params.entries()) param.copy_(origins[i]);
      }
    };
    const start = { loss: run.loss, gradient: run.gradient, step: 0, slope };
    return strongWolfe(probe, start, first, budget, toleranceChange / largestOf(direction));
  }

  /** Returns whether to go on. */
  private iterate(run: Run, isLast: boolean): boolean {
    const {
      params,
      lr,
      maxIter,
      maxEval,
      toleranceGrad,
      toleranceChange,
      historySize,
      lineSearchFn,
    } = this.paramGroups[0];
    const mostEvaluations = maxEval ?? Math.floor((maxIter * 5) / 4);
    const previous = this.state.get(params[0]);
    let step = previous ? lr : lr * Math.min(1, 1 / run.gradient.abs().sum().item());
    const memory = advance(previous ?? {}, run.gradient, step, historySize);
    this.state.set(params[0], memory);
    const direction = memory.direction as Tensor;
    const slope = run.gradient.dot(direction).item();
    if (slope > -toleranceChange) return false;

    const found =
      lineSearchFn && this.search(run, direction, slope, step, mostEvaluations - run.evaluations);
    if (found) memory.stepSize = step = found.step;
    this.move(direction, step);
    if (isLast) return false;
    const { loss, gradient } = found ?? this.evaluate(run);
    const change = Math.abs(loss - run.loss);
    run.loss = loss;
    run.gradient.copy_(gradient);
    const isSettled =
      largestOf(gradient) <= toleranceGrad ||
      largestOf(direction) * step <= toleranceChange ||
      change < toleranceChange;
    return run.evaluations < mostEvaluations && !isSettled;
  }
}
