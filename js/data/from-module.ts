import * as library from '../index';
import { invalid, RushlightError, show } from '../runtime/errors';
import { getRngState, type RngState } from '../runtime/random';
import { checkDataset, type Dataset, unwrapSubsets } from './datasets';
import { messageOf } from './reader';
import { importModule, resolveUrl } from './workers/platform';
import { type Packed, pack } from './workers/transport';

/** What the default export of a dataset's module is given after its `args`. */
export interface DatasetEnvironment {
  /** The library, ready to use. */
  rl: typeof library;
  /** Which worker this is, from 0. It is 0 on the calling thread. */
  id: number;
  /** How many copies share the work. It is 1 on the calling thread. */
  numWorkers: number;
}

/** @internal How a worker makes its own copy of a dataset. */
export interface Recipe {
  url: string;
  args: Packed;
  /** The default generator as the first copy found it, so that random copies are alike. */
  random: RngState;
}

const recipes = new WeakMap<object, Recipe>();

/** @internal */
export const recipeOf = (dataset: object): Recipe | undefined => recipes.get(dataset);

/** @internal */
export async function buildDataset(
  url: string,
  args: unknown,
  id: number,
  numWorkers: number,
): Promise<Dataset> {
  const { default: make } = await importModule(url).catch((cause) => {
    throw new RushlightError('IO', `fromModule: cannot import ${url}: ${messageOf(cause)}`, {
      cause,
    });
  });
  if (typeof make !== 'function') {
    throw invalid(
      `fromModule: the default export of ${url} must be a function that makes a dataset, not ${show(make)}`,
    );
  }
  return checkDataset('fromModule', await make(args, { rl: library, id, numWorkers }));
}

/**
 * A dataset that workers can load. The module's default export, `(args, {rl, id, numWorkers}) =>
 * dataset`, runs once here and once in each worker, which gets a copy of `args`.
 */
export async function fromModule<T = unknown, D extends Dataset<T> = Dataset<T>>(
  url: string | URL,
  args?: unknown,
): Promise<D> {
  const text = typeof url === 'string' ? url : url?.href;
  if (typeof text !== 'string') throw invalid(`fromModule: expected a URL, not ${show(url)}`);
  const recipe = { url: resolveUrl(text), args: pack(args, []), random: getRngState() };
  const dataset = await buildDataset(recipe.url, args, 0, 1);
  recipes.set(unwrapSubsets(dataset).base, recipe);
  return dataset as D;
}
