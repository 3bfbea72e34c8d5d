import { liveCore } from '../runtime/core';
import { callSynchronous, checkBoolean } from '../runtime/options';

/** Whether ops are recorded for backward. */
export const isGradEnabled = (): boolean => liveCore().exports.isGradEnabled() !== 0;

/** Turns recording on or off until further notice. For async code, which `noGrad` refuses. */
export function setGradEnabled(flag: boolean): void {
  liveCore().exports.setGradEnabled(checkBoolean('setGradEnabled', 'the flag', flag));
}

function withGradMode<T>(subject: string, flag: boolean, fn: () => T): T {
  const core = liveCore();
  const before = isGradEnabled();
  core.exports.setGradEnabled(flag);
  try {
    return callSynchronous(subject, `use setGradEnabled(${flag}) around async code`, fn);
  } finally {
    if (core.crash === null) core.exports.setGradEnabled(before);
  }
}

/** Runs `fn` without recording for backward. `fn` must not be async. */
export const noGrad = <T>(fn: () => T): T => withGradMode('noGrad', false, fn);

/** Runs `fn` with recording on, also inside `noGrad`. `fn` must not be async. */
export const enableGrad = <T>(fn: () => T): T => withGradMode('enableGrad', true, fn);
