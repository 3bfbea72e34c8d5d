// Turns the core's status and message into an exception.
import type { Core } from './core';
import { type ErrorCode, RushlightError, STATUSES, TooHardError } from './errors';

type Status = (typeof STATUSES)[number];
type ErrorMaker = (message: string, core: Core) => unknown;

const makers: Partial<Record<Status, ErrorMaker>> = {
  TOO_HARD: (message) => new TooHardError(message),
};

/** Lets the module that causes a status say what to throw for it. */
export function explainStatus(status: Status, maker: ErrorMaker): void {
  makers[status] = maker;
}

/** Clears the pending failure and returns what to throw, or null if there is none. */
export function takeError(core: Core): unknown {
  const status = STATUSES[core.exports.takeStatus()];
  if (status === 'OK') return null;
  const message = core.readText(core.exports.errorMessage());
  const maker = makers[status];
  return maker ? maker(message, core) : new RushlightError(status as ErrorCode, message);
}
