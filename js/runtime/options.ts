// The calling convention, for functions and constructors that are not ops.
import { invalid, OWN_COPY, show } from './errors';
import { warnOnce } from './warnings';

/** Whether `value` is an object literal, from any realm. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export const unknownName = (subject: string, name: string, known: readonly string[]): Error =>
  invalid(
    `${subject}: unknown name '${name}'; ${known.length ? `the known ones are ${known.join(', ')}` : 'it takes none'}`,
  );

/** Marks a parameter without a default in the `defaults` of bindArguments. */
export const REQUIRED = Symbol('required') as never;

/**
 * Binds arguments that come by position, in the order of the keys of `defaults`, or by name in one
 * trailing object. Only the first `positional` keys may come by position.
 */
export function bindArguments<T extends object>(
  subject: string,
  args: readonly unknown[],
  defaults: T,
  positional = Object.keys(defaults).length,
): T {
  const names = Object.keys(defaults);
  const bound = { ...defaults } as Record<string, unknown>;
  let count = args.length;
  while (count > 0 && args[count - 1] === undefined) count--;
  const last = args[count - 1];
  const named = isPlainObject(last) ? last : {};
  if (named === last) count--;
  for (let i = 0; i < count; i++) {
    if (args[i] === undefined) continue;
    if (i >= positional) {
      throw invalid(`${subject}: ${show(args[i])} is one argument too many; pass options by name`);
    }
    bound[names[i]] = args[i];
  }
  for (const [name, value] of Object.entries(named)) {
    const place = names.indexOf(name);
    if (place < 0) throw unknownName(subject, name, names);
    if (value === undefined) continue;
    if (place < count && args[place] !== undefined) {
      throw invalid(`${subject}: ${name} is given twice`);
    }
    bound[name] = value;
  }
  const missing = names.find((name) => bound[name] === REQUIRED);
  if (missing) throw invalid(`${subject}: ${missing} is missing`);
  return bound as T;
}

/** Reads an object of options, all of which come by name. */
export const readOptions = <T extends object>(subject: string, options: unknown, defaults: T): T =>
  bindArguments(subject, [options], defaults, 0);

export function checkInteger(subject: string, name: string, value: unknown, least = 0): number {
  if (Number.isSafeInteger(value) && (value as number) >= least) return value as number;
  throw invalid(`${subject}: ${name} must be an integer of at least ${least}, not ${show(value)}`);
}

export function checkBoolean(subject: string, name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(`${subject}: ${name} must be true or false, not ${show(value)}`);
}

export function checkCallable(
  subject: string,
  fn: unknown,
): asserts fn is (...args: unknown[]) => unknown {
  if (typeof fn !== 'function') throw invalid(`${subject}: expected a function, not ${show(fn)}`);
}

// A Proxy may throw at any look: one that is revoked, or settings that refuse unknown names.
export function unlessRefused<T>(look: () => T, otherwise: T): T {
  try {
    return look();
  } catch {
    return otherwise;
  }
}

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | null)?.then === 'function';

const isOwnTensor = (value: unknown): boolean =>
  (value as { [OWN_COPY]?: true } | null)?.[OWN_COPY] === true;

const isGenerator = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  'throw' in value &&
  /Generator$/.test(String(Reflect.get(value, Symbol.toStringTag)));

/** Calls `fn`, and refuses one that is async, since its work would outlive the caller's set-up. */
export function callSynchronous<T>(subject: string, advice: string, fn: () => T): T {
  checkCallable(subject, fn);
  const refusal = () => invalid(`${subject}: the function must not be async; ${advice}`);
  if (Reflect.get(fn, Symbol.toStringTag) === 'AsyncFunction') throw refusal();
  const result = fn();
  // A tensor is slow to say which names it lacks.
  if (unlessRefused(() => isOwnTensor(result), false)) return result;
  if (unlessRefused(() => isGenerator(result), false)) {
    warnOnce(
      `${subject}: a generator's body runs after ${subject} has returned, and so outside it; call ${subject} inside the generator, between its yields`,
    );
  }
  if (!isThenable(result)) return result;
  // The refusal is the error to report, not whatever the orphaned work runs into afterwards.
  result.then(undefined, () => {});
  throw refusal();
}
