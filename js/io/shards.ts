// A model in several files, with an index such as model.safetensors.index.json.
import { show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { Tensor } from '../tensor/tensor';
import { decodeText, type Input, malformed, type Reading } from './input';
import type { Progress, SourceOptions } from './options';
import { Pass } from './pass';
import { explain, type Parser, readWith } from './reader';
import { besideSource, labelOf, type Source } from './source';

const MOST_INDEX_BYTES = 100_000_000;

export class ShardIndex {
  constructor(
    /** Each tensor's name, and its file. */
    readonly files: [string, string][],
    readonly totalSize: number | null,
  ) {}
}

// The length at the start of a safetensors file may look like a brace, but has zeros after it.
export const mayBeIndex = (start: Uint8Array): boolean =>
  !start.subarray(0, 8).includes(0) && /^\s*\{/.test(decodeText(start.subarray(0, 100)));

/** Gives null for JSON or other text that was not meant as an index. */
export function* readIndex(input: Input): Reading<ShardIndex | null> {
  input.description = 'a JSON file';
  const text = new TextDecoder().decode(yield* input.takeRest(MOST_INDEX_BYTES));
  if (!text.includes('weight_map')) return null;
  let index: { weight_map?: unknown; metadata?: { total_size?: unknown } };
  try {
    index = JSON.parse(text);
  } catch (error) {
    throw malformed(`is an index of shards that is not valid JSON: ${(error as Error).message}`);
  }
  const files = isPlainObject(index.weight_map) ? Object.entries(index.weight_map) : null;
  if (!files?.every(([, file]) => typeof file === 'string' && !/\p{Cs}/u.test(file))) {
    throw malformed("is an index of shards whose weight_map does not give each tensor's file");
  }
  const size = Number(index.metadata?.total_size);
  return new ShardIndex(files as [string, string][], size > 0 && size < Infinity ? size : null);
}

/** Reads the shards that hold wanted tensors, one after another. */
export async function readShards(
  subject: string,
  source: Source,
  options: SourceOptions,
  { files, totalSize }: ShardIndex,
  pass: Pass,
  parserFor: (pass: Pass) => Parser<unknown>,
): Promise<Record<string, Tensor>> {
  const refuse = (problem: string) =>
    explain(subject, labelOf(subject, source), malformed(`is an index of shards ${problem}`));
  const shards = new Map<string, Set<string>>();
  for (const [name, file] of files) {
    const isWanted = pass.wants(name);
    if (!shards.has(file) && (isWanted || pass.inspects)) shards.set(file, new Set());
    if (isWanted) shards.get(file)?.add(name);
  }
  pass.checkAllWereMet(subject);
  const places = Array.from(shards, ([file, names]) => {
    const beside = besideSource(source, file, options);
    if (beside) return { file, names, beside };
    if (besideSource(source, 'any', options))
      throw refuse(`that names ${show(file)}, outside its folder`);
    throw refuse('whose folder is unknown; load it by its path or URL');
  });
  // The index's total leaves out the shards' headers, so the count waits just below it.
  let [before, loaded] = [0, 0];
  const onProgress = (progress: Progress) => {
    loaded = before + progress.loaded;
    if (loaded < (totalSize ?? Infinity)) options.onProgress?.({ loaded, total: totalSize });
  };
  const tensors = new Map<string, Tensor>();
  for (const { file, names, beside } of places) {
    const own = new Pass(
      { only: (name) => names.has(name), widen: pass.widen },
      pass.inspects,
      pass.found,
    );
    const shard = Object(
      await readWith(subject, beside[0], { ...beside[1], onProgress }, parserFor(own)),
    );
    for (const name of names) {
      if (shard[name] instanceof Tensor) tensors.set(name, shard[name]);
      else throw refuse(`that puts ${show(name)} in ${show(file)}, which lacks it`);
    }
    before = loaded;
  }
  options.onProgress?.({ loaded: totalSize ?? loaded, total: totalSize ?? loaded });
  const inOrder = files.filter(([name]) => tensors.has(name));
  return Object.fromEntries(inOrder.map(([name]) => [name, tensors.get(name) as Tensor]));
}
