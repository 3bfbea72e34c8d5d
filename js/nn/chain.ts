// Runs steps one after another, and frees each result once the next step is done with it.
import type { Handle } from '../runtime/handle';
import { forEachHandle, scope } from '../runtime/scope';

// Tensors that a hook has seen or a field holds. They last as long as the caller's scope.
const exposed = new WeakSet<Handle>();

/** Stops `chain` from freeing the tensors in `value`. */
export function expose(value: unknown): void {
  forEachHandle(value, (handle) => exposed.add(handle));
}

export function chain<T>(input: T, steps: Iterable<{ forward(input: T): T }>): T {
  return scope(() => {
    let value = input;
    for (const step of steps) value = step.forward(value);
    return value;
  });
}
