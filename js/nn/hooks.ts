// Users call `forward` themselves, so each module has its own `forward` that runs the hooks.
import { isGradEnabled } from '../autograd/mode';
import { RushlightError } from '../runtime/errors';
import { Handle } from '../runtime/handle';
import { isPlainObject } from '../runtime/options';
import { forEachHandle } from '../runtime/scope';
import { warnOnce } from '../runtime/warnings';
import type { Tensor } from '../tensor/tensor';
import { type BackwardHook, withBackwardHooks } from './backward-hooks';
import { expose } from './chain';
import type { Module } from './module';
import { moduleObserver } from './observer';

/** Runs after `forward`. A tensor that it returns, or an array or plain object with tensors, replaces the output. */
// biome-ignore lint/suspicious/noExplicitAny: each module has its own inputs and output.
export type ForwardHook = (module: Module, inputs: any[], output: any) => unknown;

/** Runs before `forward`. It may return new inputs: an array of them, or a single one. */
// biome-ignore lint/suspicious/noExplicitAny: each module has its own inputs.
export type ForwardPreHook = (module: Module, inputs: any[]) => unknown;

export type { RemovableHandle } from '../autograd/hooks';

/** @internal */
export interface Hooks {
  before: Set<[ForwardPreHook]>;
  after: Set<[ForwardHook]>;
  backward: Set<[BackwardHook]>;
  /** The module's path in the model that it was last put into, with a trailing dot. */
  prefix: string;
}

type Forward = (this: Module, ...inputs: unknown[]) => unknown;

function holdsTensor(value: unknown, test: (tensor: Tensor) => boolean): boolean {
  let found = false;
  forEachHandle(value, (handle) => {
    found ||= test(handle as Tensor);
  });
  return found;
}

const hasHistory = (tensor: Tensor): boolean => tensor.address !== 0 && tensor.requiresGrad;

// An arrow function that only takes notes still returns something: a count, a shape or its Map.
function isReplacement(value: unknown, original: unknown, subject: string): boolean {
  if (
    !(value instanceof Handle || Array.isArray(value) || isPlainObject(value)) ||
    !holdsTensor(value, () => true)
  )
    return false;
  if (isGradEnabled() && holdsTensor(original, hasHistory) && !holdsTensor(value, hasHistory)) {
    warnOnce(
      `${subject}: a hook returned a replacement without history, which cuts the graph, so nothing before it gets a gradient; if it only means to look, put its body in braces`,
    );
  }
  return true;
}

const CODES_THAT_NEED_A_PLACE = ['SHAPE', 'DTYPE', 'INDEX', 'INVALID_ARGUMENT', 'DISPOSED'];
const placed = new WeakSet<Error>();

/** Adds the path of the innermost module that an error came out of. */
function place(error: unknown, module: Module, { prefix }: Hooks): void {
  if (
    !(error instanceof RushlightError) ||
    !CODES_THAT_NEED_A_PLACE.includes(error.code) ||
    !prefix ||
    placed.has(error)
  )
    return;
  placed.add(error);
  const { message, stack } = error;
  error.message = `${message} (in ${prefix.slice(0, -1)}: ${module.constructor.name})`;
  error.stack = stack?.replace(message, () => error.message);
}

function runHooked(module: Module, hooks: Hooks, forward: Forward, given: unknown[]): unknown {
  let inputs = given;
  for (const [hook] of [...hooks.before]) {
    expose(inputs);
    const changed = hook(module, inputs);
    if (isReplacement(changed, inputs, 'registerForwardPreHook'))
      inputs = Array.isArray(changed) ? changed : [changed];
  }
  return withBackwardHooks(module, hooks.backward, inputs, (passed) =>
    runForward(module, hooks, forward, passed),
  );
}

function runForward(module: Module, hooks: Hooks, forward: Forward, inputs: unknown[]): unknown {
  let output = forward.apply(module, inputs);
  for (const [hook] of [...hooks.after]) {
    expose([inputs, output]);
    const changed = hook(module, inputs, output);
    if (isReplacement(changed, output, 'registerForwardHook')) output = changed;
  }
  return output;
}

// A wrapper that a user puts around `forward` calls the one before it, and hooks run only once.
/** @internal The `forward` of `module`: `own`, or else that of its class, with the hooks around it. */
export function hookedForward(module: Module, hooks: Hooks, own?: Forward): Forward {
  const hooked = (...inputs: unknown[]): unknown => {
    const forward: Forward = own ?? Object.getPrototypeOf(module).forward;
    const isBare =
      !moduleObserver.wrap && hooks.before.size + hooks.after.size + hooks.backward.size === 0;
    try {
      if (isBare || module.forward !== hooked) return forward.apply(module, inputs);
      const run = () => runHooked(module, hooks, forward, inputs);
      return moduleObserver.wrap ? moduleObserver.wrap(module, run) : run();
    } catch (error) {
      place(error, module, hooks);
      throw error;
    }
  };
  return hooked;
}
