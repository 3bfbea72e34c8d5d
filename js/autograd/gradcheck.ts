import { cat, zeros } from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, callSynchronous, checkBoolean } from '../runtime/options';
import { scope } from '../runtime/scope';
import { hasInternalOverlap } from '../tensor/overlap';
import { Tensor } from '../tensor/tensor';
import { grad } from './backward';
import { enableGrad } from './mode';

/** The options of `autograd.gradcheck`. */
export interface GradcheckOptions {
  /** How far each element is moved, to either side. 1e-6 by default. */
  eps?: number;
  /** The absolute tolerance, 1e-5 by default. */
  atol?: number;
  /** The tolerance relative to the numerical derivative, 1e-3 by default. */
  rtol?: number;
  /** With false, a mismatch gives false instead of an error. */
  raiseException?: boolean;
}

type Evaluate = () => Tensor[];

const flatten = (outputs: Tensor[]): Tensor => cat(outputs.map((t) => t.reshape(-1).double()));

function positionOf(flatIndex: number, shape: number[]): number[] {
  let rest = flatIndex;
  const position = shape.map(() => 0);
  for (let dim = shape.length - 1; dim >= 0; dim--) {
    position[dim] = rest % shape[dim];
    rest = Math.floor(rest / shape[dim]);
  }
  return position;
}

// One matrix for each input, with a row for each output element.
function jacobiansByBackward(output: Tensor, inputs: Tensor[]): Tensor[] {
  const rows = output.numel();
  const jacobians = inputs.map((input) => zeros([rows, input.numel()], { dtype: 'float64' }));
  for (let row = 0; row < rows && output.requiresGrad; row++) {
    scope(() => {
      const grads = grad(output.select(0, row), inputs, { retainGraph: true, allowUnused: true });
      for (const [i, g] of grads.entries()) if (g) jacobians[i].select(0, row).copy_(g.flatten());
    });
  }
  return jacobians;
}

// The input itself moves, so that the function may also reach it in other ways, as a module does.
function columnByDifferences(evaluate: Evaluate, element: Tensor, eps: number): Tensor {
  const value = element.item();
  try {
    const [above, below] = [eps, -eps].map((step) => {
      element.fill_(value + step);
      return flatten(evaluate()).detach();
    });
    return above.sub(below).div(2 * eps);
  } finally {
    element.fill_(value);
  }
}

function nameOutput(outputs: Tensor[], row: number): string {
  let rest = row;
  let which = 0;
  while (rest >= outputs[which].numel()) rest -= outputs[which++].numel();
  return `floating-point output ${which} at ${show(positionOf(rest, outputs[which].shape))}`;
}

function findMismatch(
  evaluate: Evaluate,
  args: unknown[],
  inputs: Tensor[],
  { eps, atol, rtol }: Required<GradcheckOptions>,
): string | null {
  const outputs = evaluate();
  const jacobians = jacobiansByBackward(flatten(outputs), inputs);
  for (const [i, input] of inputs.entries()) {
    for (let column = 0; column < input.numel(); column++) {
      const position = positionOf(column, input.shape);
      const [found, expected] = scope(() =>
        [
          jacobians[i].select(1, column),
          columnByDifferences(evaluate, input.detach().index(...position), eps),
        ].map((t) => t.toTypedArray() as Float64Array),
      );
      const row = expected.findIndex(
        (want, k) => !(Math.abs(found[k] - want) <= atol + rtol * Math.abs(want)),
      );
      if (row < 0) continue;
      const advice = input.dtype === 'float64' ? '' : '; use float64 inputs for a reliable check';
      return `the derivative of ${nameOutput(outputs, row)} by input ${args.indexOf(input)} at ${show(position)} is ${found[row]} by backward, but ${expected[row]} by finite differences${advice}`;
    }
  }
  return null;
}

/**
 * Compares the gradients of `fn(...inputs)` with finite differences, for each input that requires a
 * gradient. Those should be float64. Returns true, or throws an `AUTOGRAD` error with the first mismatch.
 */
export function gradcheck<Args extends readonly unknown[]>(
  fn: (...args: Args) => Tensor | readonly unknown[],
  inputs: Readonly<Args> | Tensor,
  options?: GradcheckOptions,
): boolean;
export function gradcheck(fn: (...args: unknown[]) => unknown, given: unknown, ...rest: unknown[]) {
  const defaults = { eps: 1e-6, atol: 1e-5, rtol: 1e-3, raiseException: true };
  const options = bindArguments('gradcheck', rest, defaults, 0);
  checkBoolean('gradcheck', 'raiseException', options.raiseException);
  for (const name of ['eps', 'atol', 'rtol'] as const) {
    const value = options[name];
    if (Number.isFinite(value) && (name === 'eps' ? value > 0 : value >= 0)) continue;
    throw invalid(`gradcheck: ${name} must be a positive number, not ${show(value)}`);
  }
  if (typeof fn !== 'function') throw invalid(`gradcheck: expected a function, not ${show(fn)}`);
  const args: unknown[] = Array.isArray(given) ? given : [given];
  const inputs = args.filter((arg): arg is Tensor => arg instanceof Tensor && arg.requiresGrad);
  if (inputs.length === 0) throw invalid('gradcheck: no input requires a gradient');
  if (inputs.some((input) => hasInternalOverlap(input, { maxWork: 1e6 }))) {
    throw new RushlightError('OVERLAP', 'gradcheck: the elements of an input overlap; clone() it');
  }
  const evaluate = () => {
    const result = callSynchronous('gradcheck', 'check a synchronous part', () => fn(...args));
    const outputs = [result].flat().filter((t) => t instanceof Tensor && t.isFloatingPoint());
    if (outputs.length > 0) return outputs as Tensor[];
    throw invalid(
      `gradcheck: the function returned ${show(result)}, with no floating-point tensor`,
    );
  };
  const mismatch = scope(() => enableGrad(() => findMismatch(evaluate, args, inputs, options)));
  if (mismatch === null || !options.raiseException) return mismatch === null;
  throw new RushlightError('AUTOGRAD', `gradcheck: ${mismatch}`);
}
