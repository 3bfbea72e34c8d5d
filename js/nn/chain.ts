// Runs steps one after another, and frees each result once the next step is done with it.
import { dissolveScope, type Handle, isInInnermostScope, openScope } from '../runtime/handle';
import { forEachHandle } from '../runtime/scope';

// Tensors that a hook has seen or a field holds. They last as long as the caller's scope.
const exposed = new WeakSet<Handle>();

/** Stops `chain` from freeing the tensors in `value`. */
export function expose(value: unknown): void {
  forEachHandle(value, (handle) => exposed.add(handle));
}

function release(spent: unknown, next: unknown): void {
  const needed = new Set<Handle>();
  forEachHandle(next, (handle) => needed.add(handle));
  forEachHandle(spent, (handle) => {
    if (isInInnermostScope(handle) && !exposed.has(handle) && !needed.has(handle)) handle.dispose();
  });
}

/**
 * The scope only tells new tensors from the caller's and from kept ones. Whatever else a user's
 * module or hook makes is theirs, and lasts as it would without the chain.
 */
export function chain<T>(input: T, steps: (((input: T) => T) | { forward(input: T): T })[]): T {
  openScope();
  let value = input;
  try {
    for (const step of steps) {
      const spent = value;
      value = typeof step === 'function' ? step(spent) : step.forward(spent);
      // An assignment to a field is seen as it happens, but not `this.features.push(x)`.
      if (typeof step !== 'function') expose(Object.values(step));
      release(spent, value);
    }
    return value;
  } catch (error) {
    release(value, null);
    throw error;
  } finally {
    dissolveScope();
  }
}
