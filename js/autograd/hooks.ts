// Hooks on a tensor's gradient. They run in the scope of whoever calls backward, so that a gradient
// which one of them stores is still there afterwards.
import { liveCore, provideImport } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { callSynchronous } from '../runtime/options';
import { addressOf, Tensor } from '../tensor/tensor';
import { type Context, checkNesting, contextOf, forget, remember, runCallback } from './callbacks';

declare module '../runtime/exports' {
  interface CoreExports {
    hooksOf(tensor: number, offered: number): number;
  }
}

/** Gets a tensor's gradient. A tensor that it returns replaces that. */
export type GradientHook = (grad: Tensor) => unknown;

/** What registering a hook returns. */
export interface RemovableHandle {
  /** Stops the hook from running. */
  remove(): void;
}

interface Hooks extends Context {
  boxes: Set<[GradientHook]>;
}

/** @internal Hooks are boxed, so that one function can be registered twice. */
export function addHook<T>(subject: string, hooks: Set<[T]>, hook: T): RemovableHandle {
  if (typeof hook !== 'function') throw invalid(`${subject}: ${show(hook)} is not a function`);
  const box: [T] = [hook];
  hooks.add(box);
  return { remove: () => void hooks.delete(box) };
}

const boxesByHandle = new WeakMap<Tensor, Hooks['boxes']>();

/** The hooks of a tensor. One that has none takes `boxes`. */
function boxesOf(tensor: Tensor, boxes: Hooks['boxes']): Hooks['boxes'] {
  const address = addressOf(tensor);
  const hooks: Hooks = { subject: 'registerHook', boxes };
  const offered = remember(hooks);
  let id = 0;
  try {
    id = checked((exports) => exports.hooksOf(address, offered));
    return contextOf<Hooks>(id).boxes;
  } finally {
    if (id !== offered) forget(offered);
  }
}

/** @internal */
export function registerHook(tensor: Tensor, hook: GradientHook): RemovableHandle {
  const boxes = boxesOf(tensor, new Set());
  boxesByHandle.set(tensor, boxes);
  return addHook('registerHook', boxes, hook);
}

/** @internal Gives `successor` the hooks of a handle that is about to stand for it. */
export function handOverHooks(tensor: Tensor, successor: Tensor): void {
  const boxes = boxesByHandle.get(tensor);
  if (boxes && successor.requiresGrad) boxesOf(successor, boxes);
}

/** @internal Returns `replacement` if it can stand for `grad`. */
export function checkReplacement(subject: string, grad: Tensor, replacement: Tensor): Tensor {
  const describe = ({ dtype, shape }: Tensor) => `${dtype} of shape ${show(shape)}`;
  if (String(replacement.shape) === String(grad.shape) && replacement.dtype === grad.dtype)
    return replacement;
  throw new RushlightError(
    replacement.dtype === grad.dtype ? 'SHAPE' : 'DTYPE',
    `${subject}: a hook returned ${describe(replacement)} for a gradient that is ${describe(grad)}; return nothing to leave the gradient alone`,
  );
}

provideImport('runHooks', (id: number, address: number) => {
  const hooks = contextOf<Hooks>(id);
  let grad = new Tensor(liveCore(), address);
  const succeeded = runCallback(() => {
    checkNesting(hooks);
    for (const [hook] of [...hooks.boxes]) {
      const changed = callSynchronous(hooks.subject, 'it runs inside backward', () => hook(grad));
      if (changed instanceof Tensor) grad = checkReplacement(hooks.subject, grad, changed);
    }
    addressOf(grad);
  });
  return succeeded ? grad.address : 0;
});
