import { collectIfDue } from '../runtime/pacing';
import { nextTask } from '../runtime/tasks';
import { LONGEST_TASK_MS } from './workers/platform';

let lastTurn = 0;

/** @internal A turn of the event loop if dropped tensors, signals or the page need one, or else null. */
export function turnIfDue(): Promise<void> | null {
  const isOverdue = performance.now() - lastTurn >= LONGEST_TASK_MS;
  const turn = collectIfDue() ?? (isOverdue ? nextTask() : null);
  return (
    turn?.then(() => {
      lastTurn = performance.now();
    }) ?? null
  );
}
