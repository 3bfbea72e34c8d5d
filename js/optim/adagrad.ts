// Optimizers that scale each step by the squares of past gradients, and have no momentum.
import { fullLike, zerosLike } from '../generated/functions';
import { invalid } from '../runtime/errors';
import { bindArguments } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { type CommonOptions, ComposedOptimizer, descentGradient, trackSquare } from './composed';
import type { ParamState, Params } from './optimizer';

type State<Names extends string> = { step?: number } & Partial<Record<Names, Tensor>>;

/** The options of `Adagrad`. */
export interface AdagradOptions extends CommonOptions {
  lrDecay: number;
  initialAccumulatorValue: number;
  eps: number;
}

/** Divides by the root of the sum of all squared gradients so far. */
export class Adagrad extends ComposedOptimizer<AdagradOptions> {
  static override readonly kind: string = 'Adagrad';

  constructor(params: Params<AdagradOptions>, options?: Partial<AdagradOptions>);
  constructor(params: Params<AdagradOptions>, lr: number, options?: Partial<AdagradOptions>);
  constructor(params: Params<AdagradOptions>, ...args: unknown[]) {
    const defaults = {
      lr: 1e-2,
      lrDecay: 0,
      weightDecay: 0,
      initialAccumulatorValue: 0,
      eps: 1e-10,
      maximize: false,
    };
    super(params, bindArguments(new.target.kind, args, defaults, 5));
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'sum'], optional: [] };
  }

  /** @internal */
  protected updateReal(
    param: Tensor,
    given: Tensor,
    state: ParamState,
    options: AdagradOptions,
  ): void {
    const { lr, lrDecay, initialAccumulatorValue, eps } = options;
    const { step = 0, sum = fullLike(param, initialAccumulatorValue) }: State<'sum'> = state;
    const grad = descentGradient(param, given, options);
    sum.addcmul_(grad, grad);
    param.addcdiv_(grad, sum.sqrt().add_(eps), { value: -lr / (1 + step * lrDecay) });
    Object.assign(state, { step: step + 1, sum });
  }
}

/** The options of `Adadelta`. */
export interface AdadeltaOptions extends CommonOptions {
  /** What each step keeps of the two averages. 0.9 by default. */
  rho: number;
  eps: number;
}

/** Scales each step by the size of recent steps over that of recent gradients. */
export class Adadelta extends ComposedOptimizer<AdadeltaOptions> {
  static override readonly kind: string = 'Adadelta';

  protected override checkOptions(options: AdadeltaOptions): void {
    super.checkOptions(options);
    if (options.rho > 1) throw invalid(`${this.kind}: rho must be at most 1, not ${options.rho}`);
  }

  constructor(params: Params<AdadeltaOptions>, options?: Partial<AdadeltaOptions>);
  constructor(params: Params<AdadeltaOptions>, lr: number, options?: Partial<AdadeltaOptions>);
  constructor(params: Params<AdadeltaOptions>, ...args: unknown[]) {
    const defaults = { lr: 1, rho: 0.9, eps: 1e-6, weightDecay: 0, maximize: false };
    super(params, bindArguments(new.target.kind, args, defaults, 4));
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'squareAvg', 'accDelta'], optional: [] };
  }

  /** @internal */
  protected updateReal(
    param: Tensor,
    given: Tensor,
    state: ParamState,
    options: AdadeltaOptions,
  ): void {
    const { lr, rho, eps } = options;
    const previous: State<'squareAvg' | 'accDelta'> = state;
    const { step = 0, squareAvg = zerosLike(param), accDelta = zerosLike(param) } = previous;
    const grad = descentGradient(param, given, options);
    const spread = trackSquare(squareAvg, grad, rho).add(eps).sqrt_();
    const delta = accDelta.add(eps).sqrt_().div_(spread).mul_(grad);
    trackSquare(accDelta, delta, rho);
    param.sub_(delta, { alpha: lr });
    Object.assign(state, { step: step + 1, squareAvg, accDelta });
  }
}
