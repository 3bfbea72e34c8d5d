import { zerosLike } from '../generated/functions';
import { rmspropStep } from '../generated/internal';
import { bindArguments, checkBoolean } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { checkAmount } from './checks';
import { Optimizer, type ParamState, type Params } from './optimizer';

/** The options of `RMSprop`. */
export interface RMSpropOptions {
  /** The learning rate. 0.01 by default. */
  lr: number;
  /** What each step keeps of the average of the squared gradient. 0.99 by default. */
  alpha: number;
  eps: number;
  weightDecay: number;
  momentum: number;
  /** Whether to divide by the gradient's deviation and not by its root mean square. */
  centered: boolean;
  maximize: boolean;
}

interface RMSpropState {
  step?: number;
  squareAvg?: Tensor;
  momentumBuffer?: Tensor;
  gradAvg?: Tensor;
}

const DEFAULTS: RMSpropOptions = {
  lr: 1e-2,
  alpha: 0.99,
  eps: 1e-8,
  weightDecay: 0,
  momentum: 0,
  centered: false,
  maximize: false,
};

/** RMSprop, which divides each gradient by a running root mean square. */
export class RMSprop extends Optimizer<RMSpropOptions> {
  static override readonly kind: string = 'RMSprop';

  constructor(params: Params<RMSpropOptions>, options?: Partial<RMSpropOptions>);
  constructor(params: Params<RMSpropOptions>, lr: number, options?: Partial<RMSpropOptions>);
  constructor(params: Params<RMSpropOptions>, ...args: unknown[]) {
    super(params, bindArguments(new.target.kind, args, DEFAULTS, 6));
  }

  protected override checkOptions(options: RMSpropOptions): void {
    const { kind } = this;
    for (const name of ['lr', 'alpha', 'eps', 'weightDecay', 'momentum'] as const) {
      checkAmount(kind, name, options[name]);
    }
    checkBoolean(kind, 'centered', options.centered);
    checkBoolean(kind, 'maximize', options.maximize);
  }

  /** @internal */
  protected override stateNames() {
    return { needed: ['step', 'squareAvg'], optional: ['momentumBuffer', 'gradAvg'] };
  }

  protected update(param: Tensor, grad: Tensor, state: ParamState, options: RMSpropOptions): void {
    const { lr, alpha, eps, weightDecay, momentum, centered, maximize } = options;
    const previous: RMSpropState = state;
    const { step = 0, squareAvg = zerosLike(param) } = previous;
    const momentumBuffer = momentum > 0 ? (previous.momentumBuffer ?? zerosLike(param)) : null;
    const gradAvg = centered ? (previous.gradAvg ?? zerosLike(param)) : null;
    const tensors = [param, grad, squareAvg, momentumBuffer, gradAvg] as const;
    rmspropStep(...tensors, lr, alpha, eps, weightDecay, momentum, maximize);
    Object.assign(state, { step: step + 1, squareAvg });
    if (momentumBuffer) state.momentumBuffer = momentumBuffer;
    if (gradAvg) state.gradAvg = gradAvg;
  }
}
