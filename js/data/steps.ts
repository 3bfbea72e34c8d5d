// Loading is written once, as generators that yield each promise that they meet. It then stays
// synchronous until a dataset is not, which `for…of` needs and which is also much faster.
import { invalid } from '../runtime/errors';
import { isThenable } from '../runtime/options';

/** @internal */
export type Steps<T> = Generator<PromiseLike<unknown>, T, unknown>;

/** @internal `yield* wait(value)` is `await value`. */
export function* wait<T>(value: T | PromiseLike<T>): Steps<T> {
  return (isThenable(value) ? yield value : value) as T;
}

/** @internal */
export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  while (!step.done) {
    let result: unknown;
    try {
      result = await step.value;
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(result);
  }
  return step.value;
}

/** @internal */
export const needsForAwait = (why: string): Error =>
  invalid(`DataLoader: ${why}, so iterate with \`for await\``);

/** @internal */
export function runSync<T>(steps: Steps<T>): T {
  const step = steps.next();
  if (step.done) return step.value;
  // The refusal is the error to report, not whatever the orphaned work runs into afterwards.
  step.value.then(undefined, () => {});
  steps.return(undefined as T);
  throw needsForAwait('loading is asynchronous');
}
