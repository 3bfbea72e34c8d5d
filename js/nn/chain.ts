// Runs steps one after another, and frees each result once the next step is done with it.
import { dissolveScope, Handle, isInInnermostScope, openScope } from '../runtime/handle';
import { forEachHandle } from '../runtime/scope';

// Tensors that a hook has seen or a field holds. They last as long as the caller's scope.
const exposed = new WeakSet<Handle>();

/** The object behind each module's Proxy, whose fields are many times quicker to list. */
export const targets = new WeakMap<object, object>();

// How many values to read inside a user's instances, such as a cache or a class of outputs.
const REACH = 1000;

// A tensor in no scope, such as a parameter, is never the chain's to free.
const holdsData = (field: unknown): boolean =>
  field instanceof Handle
    ? field.owner > 0
    : typeof field === 'object' && field !== null && !('forward' in field);

/** Stops `chain` from freeing the tensors in `value`. */
export function expose(value: unknown, reach = 0): void {
  forEachHandle(value, (handle) => exposed.add(handle), reach);
}

// An assignment to a field is seen as it happens, but not `this.features.push(x)`.
function exposeFields(module: object): void {
  const fields = Object.values(targets.get(module) ?? module).filter(holdsData);
  if (fields.length > 0) expose(fields, REACH);
}

function release(spent: unknown, next: unknown): void {
  const needed = next instanceof Handle ? null : new Set<Handle>();
  if (needed) forEachHandle(next, (handle) => needed.add(handle), REACH);
  forEachHandle(spent, (handle) => {
    const isNeeded = handle === next || needed?.has(handle);
    if (!isNeeded && isInInnermostScope(handle) && !exposed.has(handle)) handle.dispose();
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
      if (typeof step !== 'function') exposeFields(step);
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
