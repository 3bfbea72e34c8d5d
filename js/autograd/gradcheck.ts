import { cat, rand, viewAsReal, zeros } from '../generated/functions';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, callSynchronous, checkBoolean, checkCallable } from '../runtime/options';
import { Generator } from '../runtime/random';
import { scope } from '../runtime/scope';
import { hasInternalOverlap } from '../tensor/overlap';
import { Tensor } from '../tensor/tensor';
import { grad, gradOfLive, listOf } from './backward';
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

// A complex number is checked as two real ones, which is also how its gradient is defined.
const partsOf = (t: Tensor): Tensor => (t.isComplex() ? viewAsReal(t) : t);

const flatten = (outputs: Tensor[]): Tensor =>
  cat(outputs.map((t) => partsOf(t).reshape(-1).double()));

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
  const jacobians = inputs.map((input) =>
    zeros([rows, partsOf(input).numel()], { dtype: 'float64' }),
  );
  for (let row = 0; row < rows && output.requiresGrad; row++) {
    scope(() => {
      const grads = grad(output.select(0, row), inputs, { retainGraph: true, allowUnused: true });
      for (const [i, g] of grads.entries()) if (g) jacobians[i].select(0, row).copy_(flatten([g]));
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
  const outputs = evaluate().map(partsOf);
  const jacobians = jacobiansByBackward(flatten(outputs), inputs);
  for (const [i, input] of inputs.entries()) {
    const elements = partsOf(input.detach());
    for (let column = 0; column < elements.numel(); column++) {
      const position = positionOf(column, elements.shape);
      const [found, expected] = scope(() =>
        [
          jacobians[i].select(1, column),
          columnByDifferences(evaluate, elements.index(...position), eps),
        ].map((t) => t.toTypedArray() as Float64Array),
      );
      const row = expected.findIndex(
        (want, k) => !(Math.abs(found[k] - want) <= atol + rtol * Math.abs(want)),
      );
      if (row < 0) continue;
      const advice =
        elements.dtype === 'float64' ? '' : '; use float64 inputs for a reliable check';
      return `the derivative of ${nameOutput(outputs, row)} by input ${args.indexOf(input)} at ${show(position)} is ${found[row]} by backward, but ${expected[row]} by finite differences${advice}`;
    }
  }
  return null;
}

const DEFAULTS = { eps: 1e-6, atol: 1e-5, rtol: 1e-3, raiseException: true };

function readCheckOptions(subject: string, options: Required<GradcheckOptions>) {
  checkBoolean(subject, 'raiseException', options.raiseException);
  for (const name of ['eps', 'atol', 'rtol'] as const) {
    const value = options[name];
    if (Number.isFinite(value) && (name === 'eps' ? value > 0 : value >= 0)) continue;
    throw invalid(`${subject}: ${name} must be a positive number, not ${show(value)}`);
  }
  return options;
}

function differentiable(subject: string, args: unknown[]): Tensor[] {
  const inputs = args.filter((arg): arg is Tensor => arg instanceof Tensor && arg.requiresGrad);
  if (inputs.length === 0) throw invalid(`${subject}: no input requires a gradient`);
  if (inputs.some((input) => hasInternalOverlap(input, { maxWork: 1e6 }))) {
    throw new RushlightError('OVERLAP', `${subject}: the elements of an input overlap; clone() it`);
  }
  return inputs;
}

function evaluator(subject: string, fn: unknown, args: unknown[]): Evaluate {
  checkCallable(subject, fn);
  return () => {
    const result = callSynchronous(subject, 'check a synchronous part', () => fn(...args));
    const outputs = [result]
      .flat()
      .filter((t) => t instanceof Tensor && (t.isFloatingPoint() || t.isComplex()));
    if (outputs.length > 0) return outputs as Tensor[];
    throw invalid(
      `${subject}: the function returned ${show(result)}, with no floating-point tensor`,
    );
  };
}

function check(
  subject: string,
  evaluate: Evaluate,
  args: unknown[],
  options: Required<GradcheckOptions>,
): boolean {
  const inputs = differentiable(subject, args);
  const mismatch = scope(() => enableGrad(() => findMismatch(evaluate, args, inputs, options)));
  if (mismatch === null || !options.raiseException) return mismatch === null;
  throw new RushlightError('AUTOGRAD', `${subject}: ${mismatch}`);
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
export function gradcheck(fn: unknown, given: unknown, ...rest: unknown[]) {
  const options = readCheckOptions('gradcheck', bindArguments('gradcheck', rest, DEFAULTS, 0));
  const args = listOf(given);
  return check('gradcheck', evaluator('gradcheck', fn, args), args, options);
}

/**
 * The same for the second derivatives: it checks the gradients of `fn` as a function of the inputs
 * and of `gradOutputs`, which are random unless they are given.
 */
export function gradgradcheck<Args extends readonly unknown[]>(
  fn: (...args: Args) => Tensor | readonly unknown[],
  inputs: Readonly<Args> | Tensor,
  gradOutputs?:
    | Tensor
    | readonly Tensor[]
    | null
    | (GradcheckOptions & { gradOutputs?: Tensor | readonly Tensor[] | null }),
  options?: GradcheckOptions,
): boolean;
export function gradgradcheck(fn: unknown, given: unknown, ...rest: unknown[]) {
  const subject = 'gradgradcheck';
  const { gradOutputs, ...bound } = bindArguments(
    subject,
    rest,
    { gradOutputs: null, ...DEFAULTS },
    1,
  );
  const options = readCheckOptions(subject, bound);
  const args = listOf(given);
  const inputs = differentiable(subject, args);
  const evaluate = evaluator(subject, fn, args);
  return scope(() => {
    const generator = new Generator();
    const seeds =
      gradOutputs === null
        ? evaluate().map(({ shape, dtype }) =>
            rand(shape, { dtype, generator }).sub_(0.5).requiresGrad_(),
          )
        : (listOf(gradOutputs) as Tensor[]);
    const gradients = () => {
      const outputs = evaluate();
      if (outputs.length !== seeds.length) {
        throw invalid(
          `${subject}: there are ${outputs.length} outputs but ${seeds.length} gradients`,
        );
      }
      const found = gradOfLive(outputs, inputs, seeds, { createGraph: true });
      return inputs.map(({ shape, dtype }, i) => found[i] ?? zeros(shape, { dtype }));
    };
    return check(subject, gradients, [...args, ...seeds], options);
  });
}
