// Datasets that are made by a module, so that each worker can make its own copy.
import { invalid, RushlightError, show } from '../runtime/errors';
import { getRngState, type RngState } from '../runtime/random';
import { checkDataset, type Dataset, unwrapSubsets } from './datasets';
import { messageOf } from './reader';
import { importModule, resolveUrl } from './workers/platform';
import { type Packed, pack } from './workers/transport';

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
  library: object,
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

/** @internal `data.fromModule`. */
export async function datasetFromModule(
  library: object,
  url: string | URL,
  args: unknown,
): Promise<Dataset> {
  const text = typeof url === 'string' ? url : url?.href;
  if (typeof text !== 'string') throw invalid(`fromModule: expected a URL, not ${show(url)}`);
  const recipe = { url: resolveUrl(text), args: pack(args, []), random: getRngState() };
  const dataset = await buildDataset(library, recipe.url, args, 0, 1);
  recipes.set(unwrapSubsets(dataset).base, recipe);
  return dataset;
}
