import { maximum, zerosLike } from '../generated/functions';
import { bindArguments } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { type CommonOptions, ComposedOptimizer, descentGradient, trackSquare } from './composed';
import type { ParamState, Params } from './optimizer';

type State = { step?: number; muProduct?: number } & Partial<
  Record<'expAvg' | 'expAvgSq' | 'expInf', Tensor>
>;

/** The options of `Adamax`. */
export interface AdamaxOptions extends CommonOptions {
  betas: readonly number[];
  eps: number;
}

/** Adam with the largest recent gradient in place of the root mean square. */
export class Adamax extends ComposedOptimizer<AdamaxOptions> {
  static override readonly kind: string = 'Adamax';

  constructor(params: Params<AdamaxOptions>, options?: Partial<AdamaxOptions>);
  constructor(params: Params<AdamaxOptions>, lr: number, options?: Partial<AdamaxOptions>);
  constructor(params: Params<AdamaxOptions>, ...args: unknown[]) {
    const defaults = { lr: 2e-3, betas: [0.9, 0.999], eps: 1e-8, weightDecay: 0, maximize: false };
    super(params, bindArguments(new.target.kind, args, defaults, 4));
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'expAvg', 'expInf'], optional: [] };
  }

  /** @internal */
  protected updateReal(
    param: Tensor,
    given: Tensor,
    state: ParamState,
    options: AdamaxOptions,
  ): void {
    const { lr, betas, eps } = options;
    const { step: taken = 0, expAvg = zerosLike(param), expInf = zerosLike(param) }: State = state;
    const step = taken + 1;
    const grad = descentGradient(param, given, options);
    expAvg.lerp_(grad, 1 - betas[0]);
    maximum(expInf.mul_(betas[1]), grad.abs().add_(eps), { out: expInf });
    param.addcdiv_(expAvg, expInf, { value: -lr / (1 - betas[0] ** step) });
    Object.assign(state, { step, expAvg, expInf });
  }
}

/** The options of `NAdam`. */
export interface NAdamOptions extends CommonOptions {
  betas: readonly number[];
  eps: number;
  momentumDecay: number;
  /** Shrinks the parameters directly, as AdamW does. */
  decoupledWeightDecay: boolean;
}

/** Adam with Nesterov's momentum. */
export class NAdam extends ComposedOptimizer<NAdamOptions> {
  static override readonly kind: string = 'NAdam';

  /** @internal */
  static override readonly flags = ['maximize', 'decoupledWeightDecay'];

  constructor(params: Params<NAdamOptions>, options?: Partial<NAdamOptions>);
  constructor(params: Params<NAdamOptions>, lr: number, options?: Partial<NAdamOptions>);
  constructor(params: Params<NAdamOptions>, ...args: unknown[]) {
    const defaults = {
      lr: 2e-3,
      betas: [0.9, 0.999],
      eps: 1e-8,
      weightDecay: 0,
      momentumDecay: 4e-3,
      decoupledWeightDecay: false,
      maximize: false,
    };
    super(params, bindArguments(new.target.kind, args, defaults, 6));
  }

  /** @internal */
  protected override stateNames() {
    return {
      needed: ['step', 'muProduct', 'expAvg', 'expAvgSq'],
      optional: [],
      numbers: ['muProduct'],
    };
  }

  /** @internal */
  protected updateReal(
    param: Tensor,
    given: Tensor,
    state: ParamState,
    options: NAdamOptions,
  ): void {
    const { lr, betas, eps, momentumDecay } = options;
    const previous: State = state;
    const { expAvg = zerosLike(param), expAvgSq = zerosLike(param) } = previous;
    const step = (previous.step ?? 0) + 1;
    const [mu, nextMu] = [step, step + 1].map(
      (t) => betas[0] * (1 - 0.5 * 0.96 ** (t * momentumDecay)),
    );
    const muProduct = (previous.muProduct ?? 1) * mu;
    const grad = descentGradient(param, given, options);
    expAvg.lerp_(grad, 1 - betas[0]);
    const spread = trackSquare(expAvgSq, grad, betas[1])
      .div(1 - betas[1] ** step)
      .sqrt_()
      .add_(eps);
    param.addcdiv_(grad, spread, { value: (-lr * (1 - mu)) / (1 - muProduct) });
    param.addcdiv_(expAvg, spread, { value: (-lr * nextMu) / (1 - muProduct * nextMu) });
    Object.assign(state, { step, muProduct, expAvg, expAvgSq });
  }
}

/** The options of `RAdam`. */
export interface RAdamOptions extends CommonOptions {
  betas: readonly number[];
  eps: number;
  /** Shrinks the parameters directly, as AdamW does. */
  decoupledWeightDecay: boolean;
}

/** Adam that takes plain momentum steps until it has seen enough gradients to trust their spread. */
export class RAdam extends ComposedOptimizer<RAdamOptions> {
  static override readonly kind: string = 'RAdam';

  /** @internal */
  static override readonly flags = ['maximize', 'decoupledWeightDecay'];

  constructor(params: Params<RAdamOptions>, options?: Partial<RAdamOptions>);
  constructor(params: Params<RAdamOptions>, lr: number, options?: Partial<RAdamOptions>);
  constructor(params: Params<RAdamOptions>, ...args: unknown[]) {
    const defaults = {
      lr: 1e-3,
      betas: [0.9, 0.999],
      eps: 1e-8,
      weightDecay: 0,
      decoupledWeightDecay: false,
      maximize: false,
    };
    super(params, bindArguments(new.target.kind, args, defaults, 5));
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'expAvg', 'expAvgSq'], optional: [] };
  }

  /** @internal */
  protected updateReal(
    param: Tensor,
    given: Tensor,
    state: ParamState,
    options: RAdamOptions,
  ): void {
    const { lr, betas, eps } = options;
    const {
      step: taken = 0,
      expAvg = zerosLike(param),
      expAvgSq = zerosLike(param),
    }: State = state;
    const step = taken + 1;
    const grad = descentGradient(param, given, options);
    expAvg.lerp_(grad, 1 - betas[0]);
    trackSquare(expAvgSq, grad, betas[1]);
    const rate = lr / (1 - betas[0] ** step);
    const seen = 1 - betas[1] ** step;
    // The lengths of the plain averages that the exponential one stands for: in the end, and now.
    const most = 2 / (1 - betas[1]) - 1;
    const now = most - (2 * step * betas[1] ** step) / seen;
    if (now > 5) {
      const trust = ((now - 4) * (now - 2) * most) / ((most - 4) * (most - 2) * now);
      param.addcdiv_(expAvg, expAvgSq.sqrt().add_(eps), { value: -rate * Math.sqrt(trust * seen) });
    } else param.sub_(expAvg, { alpha: rate });
    Object.assign(state, { step, expAvg, expAvgSq });
  }
}
