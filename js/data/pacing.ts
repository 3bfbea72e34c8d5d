import { owesTurn } from '../runtime/ballast';
import { LONGEST_TASK_MS, nextTask } from './workers/platform';

let lastTurn = 0;

/** @internal A turn of the event loop if finalizers, signals or the page need one, or else null. */
export function turnIfDue(): Promise<void> | null {
  if (!owesTurn() && performance.now() - lastTurn < LONGEST_TASK_MS) return null;
  return nextTask().then(() => {
    lastTurn = performance.now();
  });
}
