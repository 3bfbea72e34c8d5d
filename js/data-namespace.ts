// `rl.data`. It is put together here because `fromModule` hands the whole library to a dataset.
import type { Dataset } from './data/datasets';
import { datasetFromModule } from './data/recipe';
import { serveLoader } from './data/workers/serve';
import * as library from './index';

export * from './data/index';

/** What the default export of a dataset's module is given after its `args`. */
export interface DatasetEnvironment {
  /** The library, ready to use. */
  rl: typeof library;
  /** Which worker this is, from 0. It is 0 on the calling thread. */
  id: number;
  /** How many copies share the work. It is 1 on the calling thread. */
  numWorkers: number;
}

/**
 * A dataset that workers can load. The module's default export, `(args, {rl, id, numWorkers}) =>
 * dataset`, runs once here and once in each worker, which gets a copy of `args`.
 */
export const fromModule = /* @__PURE__ */ withWorkerEntry(async function fromModule<
  T = unknown,
  D extends Dataset<T> = Dataset<T>,
>(url: string | URL, args?: unknown): Promise<D> {
  return (await datasetFromModule(library, url, args)) as D;
});

// This hidden way in lets a loader's worker run the same file as the calling thread, which is also
// the one that a dataset's module gets if it imports the package.
function withWorkerEntry<F extends object>(fn: F): F {
  const value = () => serveLoader(library);
  return Object.defineProperty(fn, Symbol.for('rushlight.serveLoader'), { value });
}
