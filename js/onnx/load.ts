import { knownOptions, type Progress, SOURCE_OPTIONS, type SourceOptions } from '../io/options';
import type { Source } from '../io/source';
import { invalid } from '../runtime/errors';
import { buildModel, type Freezer } from './build';
import { quoted } from './errors';
import type { Model } from './model';
import { checkSupported } from './operators/index';
import { about, readExternalData, readModelFile, SUBJECT } from './sources';

/** The options of `load`. */
export interface LoadOptions extends SourceOptions {
  /** Weights to leave out of `parameters()`: their names, patterns that match them, or a test. */
  freeze?: string | RegExp | readonly (string | RegExp)[] | ((name: string) => boolean);
}

function freezerOf(freeze: LoadOptions['freeze']): Freezer {
  if (typeof freeze === 'function') return (weights) => weights.map(([name]) => freeze(name));
  const items = [freeze ?? []].flat();
  const isPattern = (item: unknown) => Object.prototype.toString.call(item) === '[object RegExp]';
  if (!items.every((item) => typeof item === 'string' || isPattern(item))) {
    throw invalid(`${SUBJECT}: freeze takes names, regular expressions or a function`);
  }
  const matches = (name: string, item: string | RegExp) =>
    typeof item === 'string' ? name === item : name.search(item) >= 0;
  return (weights, known) => {
    const unknown = items.find((item) => typeof item === 'string' && !known.has(item));
    if (unknown !== undefined)
      throw invalid(`${SUBJECT}: there is no weight ${quoted(`${unknown}`)} to freeze`);
    return weights.map((names) => names.some((name) => items.some((item) => matches(name, item))));
  };
}

/** Reads an ONNX model from any source that `load` takes. It comes in eval mode, and frozen. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  const { freeze, ...fetching } = knownOptions(SUBJECT, options, [...SOURCE_OPTIONS, 'freeze']);
  const freezer = freezerOf(freeze);
  // External data may follow, so the end of the model's own file is not yet reported as the end.
  const onProgress = (progress: Progress) => {
    if (progress.loaded !== progress.total) fetching.onProgress?.(progress);
  };
  const { file, size } = await readModelFile(source, { ...fetching, onProgress });
  about(source, () => checkSupported(file.graph));
  const external = await readExternalData(source, file, fetching, size);
  fetching.signal?.throwIfAborted();
  return about(source, () => buildModel(file, external, freezer));
}
