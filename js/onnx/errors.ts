import { type ErrorCode, RushlightError } from '../index';

export const malformed = (problem: string): RushlightError => new RushlightError('FORMAT', problem);

/** Text from a file, fit for a message. */
export const quoted = (text: string): string =>
  `'${JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text).slice(1, -1)}'`;

export const listed = (items: readonly unknown[]): string => `[${items.join(', ')}]`;

/** Checks what an operator is given as it runs. */
export function demand(holds: unknown, code: ErrorCode, problem: () => string): asserts holds {
  if (!holds) throw new RushlightError(code, problem());
}

/** Starts an error's message with where it happened. It keeps its class and its fields. */
export function located(error: unknown, place: string): unknown {
  if (!(error instanceof RushlightError)) return error;
  const { message, stack } = error;
  error.message = `${place}: ${message}`;
  error.stack = stack?.replace(message, () => error.message);
  return error;
}
