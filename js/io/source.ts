// Where the bytes of a load come from.
import { invalid, show } from '../runtime/errors';
import { download, parseUrl } from './download';
import { openFile } from './file';
import { NO_BYTES, type Request } from './input';
import type { SourceOptions } from './options';

/** Bytes in memory, at any offset. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

/** What `load` reads. In a browser every string is a URL. */
export type Source = string | URL | Blob | Response | ReadableStream<Uint8Array> | Bytes;

/** @internal */
export interface Stream {
  /** Infinity where it is unknown. */
  size: number;
  /** What a server says the size is, where that may be wrong. */
  likelySize?: number;
  canSeek: boolean;
  /** Some bytes, valid until the next call, and empty at the end. */
  read(request: Request): Promise<Uint8Array>;
  close(): Promise<void>;
}

const SLICE_BYTES = 2 ** 22;

/** @internal Works across realms, unlike instanceof. */
export const tagOf = (value: unknown): string => Object(value)[Symbol.toStringTag] ?? '';

/** @internal */
export function asBytes(value: unknown): Uint8Array | null {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !tagOf(value).endsWith('ArrayBuffer')) return null;
  // A detached buffer has no length, and cannot be viewed.
  if ((value as Bytes).byteLength === 0) return NO_BYTES;
  if (isView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return new Uint8Array(value as ArrayBufferLike);
}

const isBlob = (value: unknown): value is Blob => /^(Blob|File)$/.test(tagOf(value));

const isResponse = (value: unknown): value is Response => tagOf(value) === 'Response';

const isStream = (value: unknown): value is ReadableStream<Uint8Array> =>
  typeof Object(value).getReader === 'function';

const isPlace = (value: unknown): value is string | URL =>
  typeof value === 'string' || tagOf(value) === 'URL';

const isPath = (place: string): boolean =>
  openFile !== null && !/^\s*(https?|data|blob):/i.test(place);

const isUrl = (place: string): boolean => !isPath(place) || /^\w\w+:\/\//.test(place);

// A URL's password, query and fragment may be secret.
function withoutSecrets(place: string): string {
  if (!isUrl(place) || !/[@?#]|^data:/i.test(place)) return place;
  const url = parseUrl(place);
  if (!url) return place.replace(/\/\/.*@/s, '//').replace(/[?#].*/s, '');
  if (url.protocol === 'data:') return 'data:…';
  Object.assign(url, { username: '', password: '', search: '', hash: '' });
  return url.href;
}

/** @internal How messages name a source. */
export function labelOf(subject: string, source: unknown): string {
  if (asBytes(source)) return 'the data';
  if (isBlob(source)) return 'name' in source ? show(source.name) : 'the Blob';
  if (isResponse(source)) return source.url ? labelOf(subject, source.url) : 'the Response';
  if (isStream(source)) return 'the stream';
  if (isPlace(source)) return `'${withoutSecrets(`${source}`).slice(0, 300)}'`;
  throw invalid(
    `${subject}: expected a path, URL, Blob or bytes, or a Response or ReadableStream, not ${show(source)}`,
  );
}

/** @internal Whether the host's own errors about the source could quote a secret. */
export const mayHoldSecrets = (source: unknown): boolean =>
  isPlace(source) && isUrl(`${source}`) && /[@?#]/.test(`${source}`);

/**
 * @internal The file that another one names, such as a shard, and the options to fetch it with.
 * Null if `source` has no folder. A name that leads out of that folder is refused.
 */
export function besideSource(
  source: Source,
  name: string,
  options: SourceOptions,
): [string, SourceOptions] | null {
  const place = isResponse(source) ? source.url : isPlace(source) ? `${source}` : '';
  const steps = name.split(/[/\\]/);
  if (!place || steps.some((step) => step === '' || step === '..')) return null;
  if (isPath(place) && !/^file:/i.test(place))
    return [place.replace(/[^/\\]*$/, () => steps.join('/')), options];
  const url = parseUrl(place);
  if (!url?.pathname.startsWith('/')) return null;
  // The query stays, since it may be what grants access to the folder.
  url.pathname = url.pathname.replace(/[^/]*$/, () => steps.map(encodeURIComponent).join('/'));
  const mayHaveLeftOrigin = isResponse(source) && source.redirected;
  return [url.href, mayHaveLeftOrigin ? { ...options, headers: undefined } : options];
}

function openStream(body: ReadableStream<Uint8Array>, signal?: AbortSignal): Stream {
  if (body.locked) throw new Error('something else has read it, or is reading it');
  const reader = body.getReader();
  // Cancelling ends a read that is waiting. It is not awaited: a branch of a tee waits for the other.
  const close = async () => {
    signal?.removeEventListener('abort', close);
    reader.cancel(signal?.reason).catch(() => {});
  };
  signal?.addEventListener('abort', close);
  const read = async (): Promise<Uint8Array> => {
    for (;;) {
      const { value, done } = await reader.read();
      const bytes = done ? NO_BYTES : asBytes(value);
      if (!bytes) throw new Error(`it gives a ${typeof value}, not bytes`);
      if (done || bytes.length > 0) return bytes;
    }
  };
  return { size: Infinity, canSeek: false, read, close };
}

function openResponse(response: Response, signal?: AbortSignal): Stream {
  const { ok, status, statusText, body, bodyUsed, headers, type } = response;
  if (!ok) {
    body?.cancel().catch(() => {});
    throw new Error(`the server answered ${status} ${statusText}`.trim());
  }
  if (bodyUsed) throw new Error('its body has already been read');
  const stream = openStream(body ?? new Blob([]).stream(), signal);
  // The length counts bytes as they were sent, and another origin may hide that they were encoded.
  // A Response that a program made, as for a cache, may have the headers of any other.
  const length = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
  if (!(length > 0)) return stream;
  return { ...stream, likelySize: length, size: type === 'basic' ? length : Infinity };
}

function openBlob(blob: Blob): Stream {
  const read = async ({ at }: Request) =>
    new Uint8Array(await blob.slice(at, at + SLICE_BYTES).arrayBuffer());
  return { size: blob.size, canSeek: true, read, close: async () => {} };
}

/** @internal */
export async function openSource(
  source: Exclude<Source, Bytes>,
  options: SourceOptions,
): Promise<Stream> {
  if (isBlob(source)) return openBlob(source);
  if (isResponse(source)) return openResponse(source, options.signal);
  if (isStream(source)) return openStream(source, options.signal);
  const place = `${source}`;
  if (openFile && isPath(place)) return openFile(place);
  return openResponse(await download(place, options), options.signal);
}
