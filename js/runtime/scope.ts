import { closeScope, Handle, openScope, passOutwards, unscope } from './handle';
import { callSynchronous, isPlainObject } from './options';

const isMap = (value: object): value is Map<unknown, unknown> | Set<unknown> =>
  /^(Map|Set)$/.test(String(Reflect.get(value, Symbol.toStringTag)));

/** @internal Visits each tensor in `root`, looking inside arrays, Maps, Sets and plain objects. */
export function forEachHandle(root: unknown, visit: (handle: Handle) => void): void {
  if (typeof root !== 'object' || root === null) return;
  if (root instanceof Handle) {
    visit(root);
    return;
  }
  // A Set's iterator also yields what is added on the way.
  const found = new Set<object>([root]);
  for (const value of found) {
    let items: Iterable<unknown> = [];
    if (value instanceof Handle) visit(value);
    else if (Array.isArray(value) || isPlainObject(value)) items = Object.values(value);
    else if (isMap(value)) items = value.values();
    for (const item of items) if (typeof item === 'object' && item !== null) found.add(item);
  }
}

/**
 * Runs `fn` and frees the tensors made in it, also when it throws. Those that it returns, alone or
 * inside arrays, Maps and plain objects, pass to the enclosing scope. `fn` must not be async.
 */
export function scope<T>(fn: () => T): T {
  openScope();
  try {
    const result = callSynchronous('scope', 'put a scope around each synchronous part', fn);
    forEachHandle(result, passOutwards);
    return result;
  } finally {
    closeScope();
  }
}

/** Takes a tensor, or those in a container, out of all scopes, and returns its argument. */
export function keep<T>(value: T): T {
  forEachHandle(value, unscope);
  return value;
}
