// Fetches a model's file, and the files of its external data.
import { RushlightError } from '../index';
import { identify } from '../io/identify';
import type { Progress, SourceOptions } from '../io/options';
import { explain, readBytes } from '../io/reader';
import { asBytes, besideSource, labelOf, type Source, tagOf } from '../io/source';
import { malformed, quoted } from './errors';
import { isLinkedOutside } from './folder';
import type { ExternalFiles } from './format/stored';
import { ModelFile } from './graph/read';

export const SUBJECT = 'onnx.load';

/** Runs `fn`, and says which source is at fault if it fails. */
export function about<T>(source: Source, fn: () => T, subject = SUBJECT): T {
  try {
    return fn();
  } catch (error) {
    throw explain(subject, labelOf(subject, source), error);
  }
}

function parse(bytes: Uint8Array): ModelFile {
  try {
    return new ModelFile(bytes);
  } catch (error) {
    const kind = identify(bytes);
    const isKnown = error instanceof RushlightError && !kind.includes('not a safetensors');
    throw isKnown ? malformed(`is ${kind}`) : error;
  }
}

export async function readModelFile(source: Source, options: SourceOptions, subject = SUBJECT) {
  // Bytes are read where they lie, but browsers refuse to decode text from shared memory.
  const given = asBytes(source);
  const isUsable = given && tagOf(given.buffer) === 'ArrayBuffer';
  const bytes = isUsable ? given : await readBytes(subject, source, options);
  return { file: about(source, () => parse(bytes), subject), size: bytes.length };
}

async function locate(source: Source, location: string, options: SourceOptions) {
  const refuse = (problem: string) =>
    explain(
      SUBJECT,
      labelOf(SUBJECT, source),
      malformed(`the external data ${quoted(location)} ${problem}`),
    );
  if (!besideSource(source, 'any', options)) {
    throw refuse('can be found only if the model is loaded from a path or a URL');
  }
  const beside = /[:\0]/.test(location) ? null : besideSource(source, location, options);
  if (!beside || (await isLinkedOutside(`${source}`, beside[0]))) {
    throw refuse("lies outside the model's folder");
  }
  return beside;
}

/** The progress goes on from the `loaded` bytes of the model's own file, with an unknown total. */
export async function readExternalData(
  source: Source,
  { tensors }: ModelFile,
  options: SourceOptions,
  loaded: number,
): Promise<ExternalFiles> {
  const files = new Map<string, Uint8Array>();
  let before = loaded;
  const onProgress = (progress: Progress) =>
    options.onProgress?.({ loaded: before + progress.loaded, total: null });
  for (const { location } of tensors) {
    if (location === undefined || files.has(location)) continue;
    const [place, fetching] = await locate(source, location, options);
    const bytes = await readBytes(SUBJECT, place, { ...fetching, onProgress });
    files.set(location, bytes);
    before += bytes.length;
  }
  options.onProgress?.({ loaded: before, total: before });
  return files;
}
