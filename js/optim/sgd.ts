import { zerosLike } from '../generated/functions';
import { sgdStep } from '../generated/internal';
import { invalid } from '../runtime/errors';
import { bindArguments, checkBoolean } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { checkAmount } from './checks';
import { Optimizer, type ParamState, type Params } from './optimizer';

/** The options of `SGD`. */
export interface SGDOptions {
  /** The learning rate. 0.001 by default. */
  lr: number;
  momentum: number;
  dampening: number;
  weightDecay: number;
  nesterov: boolean;
  maximize: boolean;
}

const DEFAULTS: SGDOptions = {
  lr: 1e-3,
  momentum: 0,
  dampening: 0,
  weightDecay: 0,
  nesterov: false,
  maximize: false,
};

/** Stochastic gradient descent, with optional momentum. */
export class SGD extends Optimizer<SGDOptions> {
  static override readonly kind: string = 'SGD';

  constructor(params: Params<SGDOptions>, options?: Partial<SGDOptions>);
  constructor(params: Params<SGDOptions>, lr: number, options?: number | Partial<SGDOptions>);
  constructor(params: Params<SGDOptions>, ...args: unknown[]) {
    super(params, bindArguments(new.target.kind, args, DEFAULTS, 5));
  }

  protected override checkOptions(options: SGDOptions): void {
    const { kind } = this;
    for (const name of ['lr', 'momentum', 'dampening', 'weightDecay'] as const) {
      checkAmount(kind, name, options[name]);
    }
    checkBoolean(kind, 'maximize', options.maximize);
    const nesterov = checkBoolean(kind, 'nesterov', options.nesterov);
    if (nesterov && (options.momentum === 0 || options.dampening !== 0)) {
      throw invalid(`${kind}: nesterov needs a momentum and no dampening`);
    }
  }

  /** @internal */
  protected override stateNames() {
    return { needed: [], optional: ['momentumBuffer'] };
  }

  protected update(param: Tensor, grad: Tensor, state: ParamState, options: SGDOptions): void {
    const { lr, momentum, weightDecay, nesterov, maximize } = options;
    const previous = state.momentumBuffer as Tensor | undefined;
    const buffer = momentum === 0 ? null : (previous ?? zerosLike(param));
    // The first gradient enters the buffer whole.
    const dampening = previous ? options.dampening : 0;
    sgdStep(param, grad, buffer, lr, momentum, dampening, weightDecay, nesterov, maximize);
    if (buffer) state.momentumBuffer = buffer;
  }
}
