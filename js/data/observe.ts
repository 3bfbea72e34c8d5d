/**
 * @internal While `begin` is set, a loader calls it when it is asked for a batch, and calls what it
 * returned once the batch is ready or has failed. `isAsync` is true under `for await`.
 */
export const batchWait: { begin: ((isAsync: boolean) => (() => void) | undefined) | null } = {
  begin: null,
};
