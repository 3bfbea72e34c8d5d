import { zerosLike } from '../generated/functions';
import { adamStep } from '../generated/internal';
import { bindArguments, checkBoolean } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { checkAmount, checkBetas } from './checks';
import { Optimizer, type ParamState, type Params } from './optimizer';

/** The options of `Adam` and `AdamW`. */
export interface AdamOptions {
  /** The learning rate. 0.001 by default. */
  lr: number;
  /** What each step keeps of the averages of the gradient and its square. [0.9, 0.999] by default. */
  betas: readonly number[];
  eps: number;
  /** By default 0 for Adam and 0.01 for AdamW. */
  weightDecay: number;
  amsgrad: boolean;
  maximize: boolean;
}

interface AdamState {
  step?: number;
  expAvg?: Tensor;
  expAvgSq?: Tensor;
  maxExpAvgSq?: Tensor;
}

/** Adam. Weight decay is added to the gradient. */
export class Adam extends Optimizer<AdamOptions> {
  static override readonly kind: string = 'Adam';

  /** @internal */
  static readonly decouplesDecay: boolean = false;

  constructor(params: Params<AdamOptions>, options?: Partial<AdamOptions>);
  constructor(params: Params<AdamOptions>, lr: number, options?: Partial<AdamOptions>);
  constructor(params: Params<AdamOptions>, ...args: unknown[]) {
    const defaults: AdamOptions = {
      lr: 1e-3,
      betas: [0.9, 0.999],
      eps: 1e-8,
      weightDecay: new.target.decouplesDecay ? 1e-2 : 0,
      amsgrad: false,
      maximize: false,
    };
    super(params, bindArguments(new.target.kind, args, defaults, 5));
  }

  protected override checkOptions(options: AdamOptions): void {
    const { kind } = this;
    for (const name of ['lr', 'eps', 'weightDecay'] as const) {
      checkAmount(kind, name, options[name]);
    }
    checkBetas(kind, options.betas);
    checkBoolean(kind, 'amsgrad', options.amsgrad);
    checkBoolean(kind, 'maximize', options.maximize);
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'expAvg', 'expAvgSq'], optional: ['maxExpAvgSq'] };
  }

  protected update(param: Tensor, grad: Tensor, state: ParamState, options: AdamOptions): void {
    const { lr, betas, eps, weightDecay, amsgrad, maximize } = options;
    const previous: AdamState = state;
    const { expAvg = zerosLike(param), expAvgSq = zerosLike(param) } = previous;
    const maxExpAvgSq = amsgrad ? (previous.maxExpAvgSq ?? zerosLike(param)) : null;
    const step = (previous.step ?? 0) + 1;
    const decoupled = (this.constructor as typeof Adam).decouplesDecay;
    const tensors = [param, grad, expAvg, expAvgSq, maxExpAvgSq] as const;
    adamStep(...tensors, step, lr, betas[0], betas[1], eps, weightDecay, decoupled, maximize);
    Object.assign(state, { step, expAvg, expAvgSq }, maxExpAvgSq && { maxExpAvgSq });
  }
}

/** Adam with weight decay that shrinks the parameters directly. */
export class AdamW extends Adam {
  static override readonly kind: string = 'AdamW';

  /** @internal */
  static override readonly decouplesDecay: boolean = true;
}
