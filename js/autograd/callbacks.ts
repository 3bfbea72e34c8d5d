// The user's code that the core calls: custom Functions, hooks and checkpointed functions. The core
// knows each piece by a number, and says when it has no more use for it.
import { liveCore, onStart, provideImport } from '../runtime/core';
import { RushlightError } from '../runtime/errors';
import { explainStatus } from '../runtime/failure';

export interface Context {
  /** What starts an error message. */
  subject: string;
  onForget?(): void;
}

// The core's stack is small, and running out of it is a crash.
const MOST_NESTED_CALLS = 100;

const contexts = new Map<number, Context>();
let lastId = 0;
let nestedCalls = 0;
let thrown: unknown;

onStart(() => contexts.clear());

explainStatus('CALLBACK', () => {
  const error = thrown;
  thrown = undefined;
  return error;
});

export function remember(context: Context): number {
  do lastId = (lastId % 0x7fffffff) + 1;
  while (contexts.has(lastId));
  contexts.set(lastId, context);
  return lastId;
}

export const contextOf = <T extends Context>(id: number): T => contexts.get(id) as T;

export function forget(id: number): void {
  contexts.get(id)?.onForget?.();
  contexts.delete(id);
}

provideImport('forgetContext', forget);

/** For a callback to call once it has taken over the tensors that the core handed to it. */
export function checkNesting({ subject }: Context): void {
  if (nestedCalls <= MOST_NESTED_CALLS) return;
  throw new RushlightError(
    'AUTOGRAD',
    `${subject}: custom Functions, hooks and checkpoints nest more than ${MOST_NESTED_CALLS} deep`,
  );
}

/**
 * Returns whether `callback` succeeded. An exception travels through the core as a status, but after
 * a crash there is no core to return to.
 */
export function runCallback(callback: () => void): boolean {
  const core = liveCore();
  nestedCalls++;
  try {
    callback();
    return core.crash === null;
  } catch (error) {
    thrown = error;
    return false;
  } finally {
    nestedCalls--;
    // biome-ignore lint/correctness/noUnsafeFinally: also when the user's code caught the crash.
    if (core.crash !== null) throw core.crash;
  }
}
