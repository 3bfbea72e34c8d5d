import { viewAsComplex, viewAsReal } from '../generated/functions';
import { checkBoolean } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import { checkAmount, checkBetas } from './checks';
import { Optimizer, type ParamState } from './optimizer';

/** The options that most optimizers have. */
export interface CommonOptions {
  lr: number;
  weightDecay: number;
  maximize: boolean;
}

/** An optimizer whose update is a few ordinary ops. */
export abstract class ComposedOptimizer<Options extends { lr: number }> extends Optimizer<Options> {
  /** @internal The options that are true or false. */
  static readonly flags: readonly string[] = ['maximize'];

  protected override checkOptions(options: Options): void {
    const { kind } = this;
    const { flags } = this.constructor as typeof ComposedOptimizer;
    for (const name of Object.keys(this.defaults)) {
      const value: unknown = Reflect.get(options, name);
      if (flags.includes(name)) checkBoolean(kind, name, value);
      else if (name === 'betas') checkBetas(kind, value);
      else checkAmount(kind, name, value);
    }
  }

  /** @internal `update` for a real parameter. It changes the tensors of the state in place. */
  protected abstract updateReal(
    param: Tensor,
    grad: Tensor,
    state: ParamState,
    options: Options,
  ): void;

  // The parts of a complex parameter move as real ones would. Its state is complex.
  protected update(param: Tensor, grad: Tensor, state: ParamState, options: Options): void {
    if (!param.isComplex()) {
      this.updateReal(param, grad, state, options);
      return;
    }
    const parts = { ...state };
    for (const [name, value] of Object.entries(state))
      if (value instanceof Tensor) parts[name] = viewAsReal(value);
    this.updateReal(viewAsReal(param), viewAsReal(grad), parts, options);
    for (const [name, value] of Object.entries(parts)) {
      if (value instanceof Tensor) state[name] ??= viewAsComplex(value);
      else state[name] = value;
    }
  }
}

/** @internal The gradient to descend, with weight decay added to it or, if it is decoupled, applied. */
export function descentGradient(
  param: Tensor,
  grad: Tensor,
  options: CommonOptions & { decoupledWeightDecay?: boolean },
): Tensor {
  const { lr, weightDecay, maximize, decoupledWeightDecay } = options;
  const signed = maximize ? grad.neg() : grad;
  if (weightDecay === 0) return signed;
  if (!decoupledWeightDecay) return signed.add(param, { alpha: weightDecay });
  param.mul_(1 - lr * weightDecay);
  return signed;
}

/** @internal Moves `average` towards the square of `values`, keeping the share `kept`. */
export const trackSquare = (average: Tensor, values: Tensor, kept: number): Tensor =>
  average.mul_(kept).addcmul_(values, values, { value: 1 - kept });
