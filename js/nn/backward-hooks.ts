// A module's backward hooks see the gradients at two Functions that change nothing: one on its
// inputs and one on its outputs.
import { applyFunction, type Definition, IN_CALLERS_SCOPE } from '../autograd/function';
import { checkReplacement } from '../autograd/hooks';
import { isGradEnabled } from '../autograd/mode';
import { RushlightError } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import type { Module } from './module';

/**
 * Runs once the gradients of a module's inputs are known. Both lists have null for an item that has no
 * gradient. An array that it returns replaces `gradInput`.
 */
export type BackwardHook = (
  module: Module,
  gradInput: (Tensor | null)[],
  gradOutput: (Tensor | null)[],
) => unknown;

type Grads = (Tensor | null)[];

const SUBJECT = 'registerFullBackwardHook';

const isTracked = (value: unknown): value is Tensor =>
  value instanceof Tensor && value.requiresGrad;

// The node must not hold the items themselves, whose history leads back to it.
function observer(tracked: boolean[], observe: (grads: Grads) => Grads): Definition {
  return {
    name: 'BackwardHookFunction',
    [IN_CALLERS_SCOPE]: true,
    forward: (_, ...tensors) => tensors,
    backward: (_, ...grads) =>
      observe(tracked.map((has) => (has ? (grads.shift() as Tensor) : null))).filter(
        (_, i) => tracked[i],
      ),
  };
}

function observed(items: unknown[], observe: (grads: Grads) => Grads): unknown[] {
  const tracked = items.map(isTracked);
  if (!tracked.includes(true)) return items;
  const passed = applyFunction(observer(tracked, observe), items.filter(isTracked)) as Tensor[];
  return items.map((item, i) => (tracked[i] ? passed.shift() : item));
}

function runHooks(
  module: Module,
  hooks: Set<[BackwardHook]>,
  given: Grads,
  gradOutput: Grads,
): Grads {
  let gradInput = given;
  for (const [hook] of [...hooks]) {
    const changed = hook(module, gradInput, gradOutput);
    if (!Array.isArray(changed) || !changed.some((item) => item instanceof Tensor)) continue;
    if (changed.length !== given.length) {
      throw new RushlightError(
        'AUTOGRAD',
        `${SUBJECT}: a hook returned ${changed.length} gradients for ${given.length} inputs`,
      );
    }
    gradInput = given.map((grad, i) =>
      grad && changed[i] instanceof Tensor ? checkReplacement(SUBJECT, grad, changed[i]) : null,
    );
  }
  return gradInput;
}

function observers(module: Module, hooks: Set<[BackwardHook]>, tracked: boolean[]) {
  let gradOutput: Grads | null = null;
  const atInputs = (grads: Grads): Grads => {
    const seen = gradOutput;
    gradOutput = null;
    return seen ? runHooks(module, hooks, grads, seen) : grads;
  };
  const atOutputs = (grads: Grads): Grads => {
    gradOutput = grads;
    if (!tracked.includes(true)) atInputs(tracked.map(() => null));
    return grads;
  };
  return { atInputs, atOutputs };
}

/** @internal Calls `forward` on the inputs, so that backward will run the hooks. */
export function withBackwardHooks(
  module: Module,
  hooks: Set<[BackwardHook]>,
  inputs: unknown[],
  forward: (inputs: unknown[]) => unknown,
): unknown {
  if (hooks.size === 0 || !isGradEnabled()) return forward(inputs);
  const { atInputs, atOutputs } = observers(module, hooks, inputs.map(isTracked));
  const output = forward(observed(inputs, atInputs));
  if (Array.isArray(output)) return observed(output, atOutputs);
  if (!isPlainObject(output)) return observed([output], atOutputs)[0];
  const values = observed(Object.values(output), atOutputs);
  return Object.fromEntries(Object.keys(output).map((key, i) => [key, values[i]]));
}
