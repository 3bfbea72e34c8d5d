// Tells the formats apart, and loads them.
import { invalid, RushlightError, show } from '../runtime/errors';
import type { Tensor } from '../tensor/tensor';
import { identify } from './identify';
import { type Input, malformed, type Reading } from './input';
import { isNpy, readNpy } from './npy';
import { readNpz } from './npz';
import {
  type DecodeOptions,
  knownOptions,
  type LoadOptions,
  SOURCE_OPTIONS,
  type SourceOptions,
} from './options';
import { type Listed, Pass } from './pass';
import { decodeWith, readWith } from './reader';
import { isSafetensors, readSafetensors } from './safetensors';
import { mayBeIndex, readIndex, readShards, ShardIndex } from './shards';
import { asBytes, type Bytes, type Source } from './source';
import {
  describesTorchData,
  isLegacyTorch,
  isTorchArchive,
  readLegacyTorch,
  readTorchArchive,
} from './torch';
import { Archive } from './zip';
import { isZip } from './zip-records';

function* parse(input: Input, pass: Pass): Reading<unknown> {
  const start = new Uint8Array((yield* input.peek(100)).subarray(0, 100));
  if (isNpy(start)) {
    input.description = 'an .npy file';
    // As in NumPy, whatever follows the array is ignored.
    return yield* readNpy(input, pass, '', pass.wants('') || !pass.inspects);
  }
  if (isSafetensors(start)) return yield* readSafetensors(input, pass);
  if (isLegacyTorch(start)) return yield* readLegacyTorch(input, pass);
  if (isZip(start)) {
    const archive = yield* Archive.open(input, describesTorchData);
    return yield* ((yield* isTorchArchive(archive)) ? readTorchArchive : readNpz)(archive, pass);
  }
  if (mayBeIndex(start)) {
    const index = yield* readIndex(input);
    if (index) return index;
  }
  throw malformed(`is ${identify(start)}`);
}

async function readSource(
  subject: string,
  source: Source,
  options: SourceOptions,
  pass: Pass,
): Promise<unknown> {
  try {
    // An index is no part of the progress, which would otherwise end and start again.
    const value = await readWith(
      subject,
      source,
      options,
      (input) => parse(input, pass),
      mayBeIndex,
    );
    if (value instanceof ShardIndex) {
      return await readShards(
        subject,
        source,
        options,
        value,
        pass,
        (own) => (input) => parse(input, own),
      );
    }
    pass.checkAllWereMet(subject);
    return value;
  } catch (error) {
    pass.discard();
    throw error;
  }
}

/**
 * Reads a safetensors, .npy, .npz or `torch.save` file, or the shards that an index lists. An .npy
 * gives a tensor, a checkpoint or .pt the value that was saved, and the others an object of tensors.
 */
export function load<T = Record<string, Tensor>>(source: Source, options?: LoadOptions): Promise<T>;
export function load<T = Record<string, Tensor>>(source: Source): Promise<T>;
export async function load(source: Source, options?: LoadOptions): Promise<unknown> {
  const known = knownOptions('load', options, [...SOURCE_OPTIONS, 'only', 'widen']);
  return readSource('load', source, known, new Pass(known));
}

/** Like `load`, but synchronous and for bytes only. The tensors are copies. */
export function decode<T = Record<string, Tensor>>(bytes: Bytes, options?: DecodeOptions): T;
export function decode<T = Record<string, Tensor>>(bytes: Bytes): T;
export function decode(bytes: Bytes, options?: DecodeOptions): unknown {
  const view = asBytes(bytes);
  if (!view) throw invalid(`decode: expected bytes, not ${show(bytes)}; load reads other sources`);
  const pass = new Pass(knownOptions('decode', options, ['only', 'widen']));
  try {
    const value = decodeWith('decode', view, (input) => parse(input, pass));
    if (value instanceof ShardIndex) {
      throw new RushlightError(
        'FORMAT',
        'decode: the data is an index of shards; load it by its path or URL',
      );
    }
    pass.checkAllWereMet('decode');
    return value;
  } catch (error) {
    pass.discard();
    throw error;
  }
}

/** @internal What a weights file holds. Loads none of it. */
export async function listContents(
  source: Source,
): Promise<{ tensors: Listed[]; metadata: Record<string, unknown> }> {
  const pass = new Pass({ only: [] }, true);
  await readSource('inspect', source, {}, pass);
  return { tensors: [...pass.found.listed.values()], metadata: pass.found.metadata };
}

/** @internal Loads one of the listed tensors, even if the whole file would not fit the memory. */
export async function loadOne(source: Source, name: string): Promise<Tensor | undefined> {
  const pass = new Pass({ only: (other) => other === name, widen: false }, true);
  await readSource('inspect', source, {}, pass);
  return pass.found.made.at(-1);
}
