import { closeScope, Handle, innermostCount, openScope, passOutwards, unscope } from './handle';
import { callSynchronous, isPlainObject, unlessRefused } from './options';

const isMap = (value: object): value is Map<unknown, unknown> | Set<unknown> =>
  /^(Map|Set)$/.test(String(Reflect.get(value, Symbol.toStringTag)));

// An instance may lead to the whole program, as `return this` does. So a scope reads only so many
// values inside instances, and more for each tensor that it has made.
const LEAST_REACH = 10_000;
const REACH_PER_HANDLE = 20;

const isHandle = (value: object): value is Handle =>
  unlessRefused(() => value instanceof Handle, false);

function readContents(value: object, most: number): unknown[] {
  if (ArrayBuffer.isView(value)) return [];
  if (Array.isArray(value)) return value.length > most ? [] : Object.values(value);
  if (isMap(value)) return value.size > most ? [] : [...value.values()];
  const keys = Reflect.ownKeys(value);
  if (keys.length > most) return [];
  return keys.map((key) => Object.getOwnPropertyDescriptor(value, key)?.value);
}

/** @internal The values in an object of any kind, or none if there are more than `most`. No getter is run. */
export function contentsOf(value: object, most = Infinity): unknown[] {
  return unlessRefused(() => readContents(value, most), []);
}

function lookInside(instances: object[], visit: (handle: Handle) => void, reach: number): void {
  const found = new Set(instances);
  let left = reach;
  for (const value of found) {
    if (isHandle(value)) visit(value);
    else {
      const items = contentsOf(value, left);
      left -= items.length;
      for (const item of items) if (typeof item === 'object' && item !== null) found.add(item);
    }
  }
}

/**
 * @internal Visits each tensor in `root`, looking inside arrays, Maps, Sets and plain objects, and
 * at up to `reach` values inside instances of other classes, the nearest first.
 */
export function forEachHandle(root: unknown, visit: (handle: Handle) => void, reach = 0): void {
  if (typeof root !== 'object' || root === null) return;
  if (root instanceof Handle) {
    visit(root);
    return;
  }
  // A Set's iterator also yields what is added on the way.
  const found = new Set<object>([root]);
  const instances: object[] = [];
  for (const value of found) {
    let items: Iterable<unknown> = [];
    if (value instanceof Handle) visit(value);
    else if (Array.isArray(value) || isPlainObject(value)) items = Object.values(value);
    else if (isMap(value)) items = value.values();
    else instances.push(value);
    for (const item of items) if (typeof item === 'object' && item !== null) found.add(item);
  }
  if (reach > 0 && instances.length > 0) lookInside(instances, visit, reach);
}

/**
 * Runs `fn` and frees the tensors made in it, also when it throws. Those that it returns, alone or
 * inside arrays, Maps and the public fields of objects, pass to the enclosing scope. `fn` must not be async.
 */
export function scope<T>(fn: () => T): T {
  openScope();
  try {
    const result = callSynchronous('scope', 'put a scope around each synchronous part', fn);
    forEachHandle(result, passOutwards, LEAST_REACH + REACH_PER_HANDLE * innermostCount());
    return result;
  } finally {
    closeScope();
  }
}

/** Takes a tensor, or those in a container, out of all scopes, and returns its argument. */
export function keep<T>(value: T): T {
  forEachHandle(value, unscope, Infinity);
  return value;
}
