import { isTypedArray } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { warnOnce } from '../runtime/warnings';
import { Tensor } from '../tensor/tensor';
import { type Elements, type Part, sizeOfPart, withBytes } from './elements';
import { replaceFile } from './file';
import { allocateBytes } from './input';
import { writeNpy } from './npy';
import { writeNpz } from './npz';
import { knownOptions } from './options';
import { writeSafetensors } from './safetensors';
import { tagOf } from './source';

/** A file format. Only safetensors holds checkpoints. */
export type Format = 'safetensors' | 'npy' | 'npz';

/** The options of `save`. */
export interface SaveOptions {
  /** Text for the header of a safetensors file, which `rushlight inspect` and other libraries show. */
  metadata?: Record<string, string>;
}

function checkMetadata(metadata: unknown): Record<string, string> {
  if (!isPlainObject(metadata)) throw invalid(`metadata must be an object, not ${show(metadata)}`);
  for (const [key, text] of Object.entries(metadata)) {
    if (typeof text !== 'string')
      throw invalid(`metadata ${show(key)} must be a string, not ${show(text)}`);
    if (key.startsWith('rushlight.')) throw invalid(`the metadata key ${show(key)} is reserved`);
    // Other readers refuse a header that has half of a surrogate pair.
    if (/\p{Cs}/u.test(`${key} ${text}`))
      throw invalid(`metadata ${show(key)} is not valid Unicode`);
  }
  return metadata as Record<string, string>;
}

function checkElements(rule: string, value: unknown): Elements {
  if (value instanceof Tensor || isTypedArray(value)) return value;
  throw invalid(`${rule}, not ${show(value)}; safetensors holds any nesting`);
}

function layOut(subject: string, value: unknown, format: unknown, metadata: unknown): Part[] {
  try {
    if (format === 'safetensors') return writeSafetensors(value, checkMetadata(metadata ?? {}));
    if (metadata) warnOnce(`${subject}: only safetensors holds metadata, so it is left out`);
    if (format === 'npy') return writeNpy(checkElements('an .npy holds one tensor', value));
    if (format !== 'npz') {
      throw invalid(`format must be 'safetensors', 'npy' or 'npz', not ${show(format)}`);
    }
    if (!isPlainObject(value)) throw invalid(`an .npz holds an object, not ${show(value)}`);
    return writeNpz(
      Object.entries(value).map(([key, item]) => [
        key,
        checkElements(`in an .npz, ${show(key)} must be a tensor`, item),
      ]),
    );
  } catch (error) {
    if (!(error instanceof RushlightError) || !/^(INVALID_ARGUMENT|DTYPE)$/.test(error.code))
      throw error;
    throw new RushlightError(error.code, `${subject}: ${error.message}`);
  }
}

/** The bytes that `save` would write. The default format is safetensors. */
export function encode(
  value: unknown,
  options?: Format | (SaveOptions & { format?: Format }),
): Uint8Array<ArrayBuffer> {
  const named = typeof options === 'object' ? options : { format: options };
  const { format = 'safetensors', metadata } = knownOptions('encode', named, [
    'format',
    'metadata',
  ]);
  const parts = layOut('encode', value, format, metadata);
  const file = allocateBytes(parts.reduce((size, part) => size + sizeOfPart(part), 0));
  let offset = 0;
  for (const part of parts) {
    withBytes(part, (bytes) => {
      file.set(bytes, offset);
      offset += bytes.length;
    });
  }
  return file;
}

/**
 * Writes `value`, as it is at the call, to a path that ends in .safetensors, .npy or .npz. A kill
 * leaves the old file or the new one. Node only; `io.encode` gives the bytes anywhere.
 */
export async function save(
  value: unknown,
  path: string | URL,
  options?: SaveOptions,
): Promise<void> {
  const { metadata } = knownOptions('save', options, ['metadata']);
  const isPlace = typeof path === 'string' || (tagOf(path) === 'URL' && path.protocol === 'file:');
  if (!isPlace) throw invalid(`save: expected the value and then a path, not ${show(path)}`);
  const format = `${path}`.match(/\.(safetensors|npy|npz)$/i)?.[1].toLowerCase();
  if (!format) throw invalid(`save: '${path}' must end in .safetensors, .npy or .npz`);
  const parts = layOut('save', value, format, metadata);
  await replaceFile(`${path}`, (write) => {
    for (const part of parts) withBytes(part, write);
  });
}
