// Runs the parsers over bytes, or over a source that has to be waited for.
import { invalid, RushlightError, show } from '../runtime/errors';
import { printable } from '../runtime/printable';
import type { Tensor } from '../tensor/tensor';
import { Pass } from './elements';
import { identify } from './identify';
import { Input, malformed, NO_BYTES, type Reading } from './input';
import { isNpy, readNpy } from './npy';
import { readNpz } from './npz';
import { isSafetensors, readSafetensors } from './safetensors';
import { asBytes, type Bytes, labelOf, openSource, type Source, type Stream } from './source';
import { isZip } from './zip';

function* parse(size: number, canSeek: boolean, pass: Pass): Reading<unknown> {
  const input = new Input(function* () {
    return yield null;
  }, size);
  const start = yield* input.peek(100);
  if (isNpy(start)) {
    input.description = 'an .npy file';
    const tensor = yield* readNpy(input, pass, '');
    // Like NumPy, take the first of several arrays that were saved to one open file.
    if (!isNpy(yield* input.peek(6))) yield* input.expectEnd();
    return tensor;
  }
  if (isSafetensors(start)) return yield* readSafetensors(input, pass);
  if (isZip(start)) return yield* readNpz(input, pass, canSeek);
  throw malformed(`is ${identify(start)}`);
}

// Makes the failure's message start with what was asked for.
function explain(subject: string, label: string, error: unknown): unknown {
  if (!(error instanceof RushlightError)) {
    const { message, cause } = error as Error;
    const reason = cause ? `${message} (${(cause as Error).message})` : message;
    return new RushlightError('IO', `${subject}: cannot read ${label}: ${reason}`, {
      cause: error,
    });
  }
  if (/^(FORMAT|OUT_OF_MEMORY|DTYPE|SHAPE)$/.test(error.code)) {
    const problem = printable(error.message).replace(/^(empty|decodeElements): /, '');
    const joined = `${label}${problem.startsWith('is ') ? '' : ':'} ${problem}`;
    const code = error.code === 'OUT_OF_MEMORY' ? error.code : 'FORMAT';
    return new RushlightError(code, `${subject}: ${joined}`);
  }
  return error;
}

function decodeBytes(subject: string, bytes: Uint8Array, pass: Pass): unknown {
  const parser = parse(bytes.length, true, pass);
  let rest = bytes;
  try {
    let step = parser.next();
    while (!step.done) {
      const answer = step.value ? bytes.subarray(...step.value) : rest;
      if (!step.value) rest = NO_BYTES;
      step = parser.next(answer);
    }
    return step.value;
  } catch (error) {
    pass.discard();
    throw explain(subject, 'the data', error);
  }
}

async function readSource(subject: string, source: Source, pass: Pass): Promise<unknown> {
  const bytes = asBytes(source);
  if (bytes) return decodeBytes(subject, bytes, pass);
  const label = labelOf(subject, source);
  let stream: Stream | undefined;
  try {
    stream = await openSource(source as Exclude<Source, Bytes>);
    const { size, next, slice } = stream;
    const parser = parse(size, slice !== undefined, pass);
    let step = parser.next();
    while (!step.done)
      step = parser.next(await (step.value && slice ? slice(...step.value) : next()));
    return step.value;
  } catch (error) {
    pass.discard();
    throw explain(subject, label, error);
  } finally {
    await stream?.close().catch(() => {});
  }
}

/**
 * Reads a safetensors, .npy or .npz file from a path, URL, Blob or bytes. An .npy gives a tensor,
 * a checkpoint gives the value that was saved, and the others give an object of tensors.
 */
export const load = <T = Record<string, Tensor>>(source: Source): Promise<T> =>
  readSource('load', source, new Pass(true)) as Promise<T>;

/** Like `load`, but synchronous and for bytes only. The tensors are copies. */
export function decode<T = Record<string, Tensor>>(bytes: Bytes): T {
  const view = asBytes(bytes);
  if (!view) throw invalid(`decode: expected bytes, not ${show(bytes)}; load reads other sources`);
  return decodeBytes('decode', view, new Pass(true)) as T;
}

/** @internal The tensors of a weights file, with the dtypes that it stores. Loads none of them. */
export async function listTensors(
  source: Source,
): Promise<{ name: string; dtype: string; shape: readonly number[] }[]> {
  const pass = new Pass(false);
  await readSource('inspect', source, pass);
  // Of two arrays with one name in an archive, the last counts.
  const entries = new Map(pass.entries.map((entry) => [entry.name, entry]));
  return Array.from(entries.values(), ({ name, type, shape }) => ({
    name,
    dtype: type.name,
    shape,
  }));
}

/** @internal Loads one of the listed tensors, even if the whole file would not fit the memory. */
export async function loadOne(source: Source, name: string): Promise<Tensor | undefined> {
  const pass = new Pass(false, name);
  await readSource('inspect', source, pass);
  return pass.made.at(-1);
}
