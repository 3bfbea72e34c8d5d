// Turns the sanitizer on and off. src/sanitizer does the checking.
import { currentCore, onStart } from '../runtime/core';
import { checkCallable, isThenable } from '../runtime/options';
import './sanitize-report';

declare module '../runtime/exports' {
  interface CoreExports {
    setSanitizer(on: boolean): void;
  }
}

// Calls may nest, and async ones may overlap.
let users = globalThis.process?.env?.RUSHLIGHT_SANITIZE === '1' ? 1 : 0;

onStart((core) => core.exports.setSanitizer(users > 0));

function count(change: 1 | -1): void {
  const wasOn = users > 0;
  users += change;
  const core = currentCore();
  if (users > 0 !== wasOn && core?.crash === null) core.exports.setSanitizer(!wasOn);
}

/**
 * Runs `fn` and returns its result. Until it returns, or its promise settles, an op in which a NaN or
 * an infinity is born, or a cast overflows, throws a `NumericsError`, forward or backward.
 */
export function sanitize<T>(fn: () => T): T {
  checkCallable('sanitize', fn);
  count(1);
  let pending = false;
  try {
    const result = fn();
    if (!isThenable(result)) return result;
    pending = true;
    return Promise.resolve(result).finally(() => count(-1)) as T;
  } finally {
    if (!pending) count(-1);
  }
}
