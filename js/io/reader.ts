// Runs a parser over bytes, or over a source that has to be waited for.
import { RushlightError } from '../runtime/errors';
import { printable } from '../runtime/printable';
import { Input, joinBytes, type Reading, type Request } from './input';
import type { SourceOptions } from './options';
import {
  asBytes,
  type Bytes,
  labelOf,
  mayHoldSecrets,
  openSource,
  type Source,
  type Stream,
} from './source';

/** Its `malformed` errors are completed with the name of the source. */
export type Parser<T> = (input: Input) => Reading<T>;

// A small archive can inflate to gigabytes. Held whole, its directory shows that before any work.
const SMALL_DOWNLOAD_BYTES = 2 ** 23;

/** Makes the failure's message start with what was asked for. */
export function explain(subject: string, label: string, error: unknown): unknown {
  if (
    !(error instanceof RushlightError) ||
    !/^(FORMAT|OUT_OF_MEMORY|DTYPE|SHAPE)$/.test(error.code)
  ) {
    return error;
  }
  const problem = printable(error.message).replace(/^(empty|decodeElements|asStrided): /, '');
  const joined = `${label}${problem.startsWith('is ') ? '' : ':'} ${problem}`;
  const code = error.code === 'OUT_OF_MEMORY' ? error.code : 'FORMAT';
  return new RushlightError(code, `${subject}: ${joined}`);
}

function cannotRead(subject: string, source: Source, error: unknown): RushlightError {
  const { message = error, cause } = Object(error);
  const reason = cause?.message ? `${message} (${cause.message})` : `${message}`;
  const start = `${subject}: cannot read ${labelOf(subject, source)}`;
  if (!mayHoldSecrets(source))
    return new RushlightError('IO', `${start}: ${reason}`, { cause: error });
  const rest = reason.replaceAll(`${source}`, '…').replace(/\S*(:\/\/|\?\S)\S*/g, '…');
  return new RushlightError('IO', `${start}: ${rest}`);
}

const parseBytes = <T>(bytes: Uint8Array, parse: Parser<T>): T =>
  parse(Input.of(bytes)).next().value as T;

export function decodeWith<T>(subject: string, bytes: Uint8Array, parse: Parser<T>): T {
  try {
    return parseBytes(bytes, parse);
  } catch (error) {
    throw explain(subject, 'the data', error);
  }
}

type Read = (request: Request) => Promise<Uint8Array>;

async function parseStream<T>(stream: Stream, read: Read, parse: Parser<T>): Promise<T> {
  const { size, canSeek } = stream;
  if (!canSeek && size <= SMALL_DOWNLOAD_BYTES) {
    const pieces = [];
    for (let at = 0; pieces.at(-1)?.length !== 0; at += pieces[pieces.length - 1].length) {
      pieces.push(new Uint8Array(await read({ at })));
    }
    return parseBytes(joinBytes(pieces), parse);
  }
  const ask = function* (request: Request): Reading<Uint8Array> {
    return yield request;
  };
  const parser = parse(new Input(ask, size, canSeek));
  try {
    let step = parser.next();
    while (!step.done) step = parser.next(await read(step.value));
    return step.value;
  } finally {
    // This runs the parser's own `finally` blocks, if a read failed.
    parser.return(undefined as T);
  }
}

/**
 * Parses any source. An abort, or an error from `onProgress`, is thrown as it is. No progress is
 * reported for a source whose first bytes pass `isUncounted`.
 */
export async function readWith<T>(
  subject: string,
  source: Source,
  options: SourceOptions,
  parse: Parser<T>,
  isUncounted?: (start: Uint8Array) => boolean,
): Promise<T> {
  let { signal, onProgress } = options;
  const label = labelOf(subject, source);
  signal?.throwIfAborted();
  const bytes = asBytes(source);
  if (bytes) {
    const value = decodeWith(subject, bytes, parse);
    onProgress?.({ loaded: bytes.length, total: bytes.length });
    return value;
  }
  const fail = (error: unknown): never => {
    signal?.throwIfAborted();
    throw cannotRead(subject, source, error);
  };
  const stream = await openSource(source as Exclude<Source, Bytes>, options).catch(fail);
  const expected = stream.likelySize ?? stream.size;
  let loaded = 0;
  const read: Read = async (request) => {
    signal?.throwIfAborted();
    const answer = await stream.read(request).catch(fail);
    signal?.throwIfAborted();
    if (loaded === 0 && isUncounted?.(answer)) onProgress = undefined;
    // A source that seeks may give some bytes twice.
    const before = loaded;
    loaded = Math.min(loaded + answer.length, stream.canSeek ? stream.size : Infinity);
    const total = expected < Infinity && loaded <= expected ? expected : null;
    if (loaded > before && loaded !== total) onProgress?.({ loaded, total });
    return answer;
  };
  try {
    const value = await parseStream(stream, read, parse).catch((error) => {
      throw error === signal?.reason ? error : explain(subject, label, error);
    });
    signal?.throwIfAborted();
    const total = stream.size < Infinity ? Math.max(stream.size, loaded) : loaded;
    onProgress?.({ loaded: total, total });
    return value;
  } finally {
    await stream.close().catch(() => {});
  }
}

/** All the bytes of a source, in an array of their own. */
export const readBytes = (
  subject: string,
  source: Source,
  options: SourceOptions,
): Promise<Uint8Array> => readWith(subject, source, options, (input) => input.takeRest());
