// Users call `forward` themselves, so each module has its own `forward` that runs the hooks.
import { invalid, show } from '../runtime/errors';
import { Handle } from '../runtime/handle';
import { isPlainObject } from '../runtime/options';
import { forEachHandle } from '../runtime/scope';
import { expose } from './chain';
import type { Module } from './module';
import { moduleObserver } from './observer';

/** Runs after `forward`. A tensor that it returns, or an array or plain object with tensors, replaces the output. */
// biome-ignore lint/suspicious/noExplicitAny: each module has its own inputs and output.
export type ForwardHook = (module: Module, inputs: any[], output: any) => unknown;

/** Runs before `forward`. It may return new inputs: an array of them, or a single one. */
// biome-ignore lint/suspicious/noExplicitAny: each module has its own inputs.
export type ForwardPreHook = (module: Module, inputs: any[]) => unknown;

/** What registering a hook returns. */
export interface RemovableHandle {
  /** Stops the hook from running. */
  remove(): void;
}

/** @internal Hooks are boxed, so that one function can be registered twice. */
export interface Hooks {
  before: Set<[ForwardPreHook]>;
  after: Set<[ForwardHook]>;
}

type Forward = (this: Module, ...inputs: unknown[]) => unknown;

/** @internal */
export function addHook<T>(subject: string, hooks: Set<[T]>, hook: T): RemovableHandle {
  if (typeof hook !== 'function') throw invalid(`${subject}: ${show(hook)} is not a function`);
  const box: [T] = [hook];
  hooks.add(box);
  return { remove: () => void hooks.delete(box) };
}

// An arrow function that only takes notes still returns something: a count, a shape or its Map.
function isReplacement(value: unknown): boolean {
  let holdsTensor = false;
  forEachHandle(value, () => {
    holdsTensor = true;
  });
  return holdsTensor && (value instanceof Handle || Array.isArray(value) || isPlainObject(value));
}

function runHooked(module: Module, hooks: Hooks, forward: Forward, given: unknown[]): unknown {
  let inputs = given;
  for (const [hook] of [...hooks.before]) {
    expose(inputs);
    const changed = hook(module, inputs);
    if (isReplacement(changed)) inputs = Array.isArray(changed) ? changed : [changed];
  }
  let output = forward.apply(module, inputs);
  for (const [hook] of [...hooks.after]) {
    expose([inputs, output]);
    const changed = hook(module, inputs, output);
    if (isReplacement(changed)) output = changed;
  }
  return output;
}

// A wrapper that a user puts around `forward` calls the one before it, and hooks run only once.
/** @internal The `forward` of `module`: `own`, or else that of its class, with the hooks around it. */
export function hookedForward(module: Module, hooks: Hooks, own?: Forward): Forward {
  const hooked = (...inputs: unknown[]): unknown => {
    const forward: Forward = own ?? Object.getPrototypeOf(module).forward;
    const isBare = !moduleObserver.wrap && hooks.before.size + hooks.after.size === 0;
    if (isBare || module.forward !== hooked) return forward.apply(module, inputs);
    const run = () => runHooked(module, hooks, forward, inputs);
    return moduleObserver.wrap ? moduleObserver.wrap(module, run) : run();
  };
  return hooked;
}
