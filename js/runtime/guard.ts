// Every call that does work in the core goes through a guard, which turns a trap into an error.
import { type Core, liveCore } from './core';
import { reportCrash } from './crash';
import { RushlightError } from './errors';
import type { CoreExports } from './exports';
import { takeError } from './failure';

/** The error to throw for an exception that came out of the core. The instance is dead after it. */
export function trapped(core: Core, cause: unknown): unknown {
  // Imports do not throw, so one of our own errors comes from the JavaScript around the call.
  if (cause instanceof RushlightError) return cause;
  core.crash ??= reportCrash(core, cause);
  return core.crash;
}

/** Calls an export. */
export function guarded<T>(call: (exports: CoreExports) => T): T {
  const core = liveCore();
  try {
    return call(core.exports);
  } catch (error) {
    throw trapped(core, error);
  }
}

/** Calls an export that returns 0 when it fails, and throws its error. */
export function checked(call: (exports: CoreExports) => number): number {
  const result = guarded(call);
  if (result === 0) throw takeError(liveCore());
  return result >>> 0;
}
