// Where the bytes of a load come from.
import { invalid, show } from '../runtime/errors';
import { openFile } from './file';
import { NO_BYTES } from './input';

/** Bytes in memory, at any offset. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

/** What `load` reads: a path, a URL, a Blob or bytes. In a browser every string is a URL. */
export type Source = string | URL | Blob | Bytes;

/** @internal */
export interface Stream {
  /** Infinity where it is unknown. */
  size: number;
  /** The next bytes, valid until the next call, and empty at the end. */
  next(): Promise<Uint8Array>;
  /** Bytes from anywhere, where the source allows. */
  slice?(start: number, end: number): Promise<Uint8Array>;
  close(): Promise<void>;
}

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

/** @internal How messages name a source. A URL's query may be secret, and is left out. */
export function labelOf(subject: string, source: unknown): string {
  if (isBlob(source)) return 'name' in source ? show(source.name) : 'the Blob';
  if (typeof source === 'string' || tagOf(source) === 'URL') {
    const place = `${source}`.replace(/^(https?:\/\/)([^/@]*@)?([^?]*).*/is, '$1$3');
    return `'${place.slice(0, 300)}'`;
  }
  throw invalid(`${subject}: expected a path, URL, Blob or bytes, not ${show(source)}`);
}

function streamOf(body: ReadableStream<Uint8Array>, size: number): Stream {
  const reader = body.getReader();
  const next = async (): Promise<Uint8Array> => {
    const { value = NO_BYTES, done } = await reader.read();
    return done || value.length > 0 ? value : next();
  };
  return { size, next, close: () => reader.cancel() };
}

// A small archive can inflate to gigabytes. Held whole, its directory shows that before any work.
const SMALL_DOWNLOAD_BYTES = 2 ** 23;

async function download(url: string): Promise<Stream> {
  const response = await fetch(url);
  const { ok, status, statusText, body, headers, type } = response;
  if (!ok || !body) {
    await body?.cancel();
    throw new Error(`the server answered ${status} ${statusText}`.trim());
  }
  // The length counts bytes as they were sent, and another origin may hide that they were encoded.
  const isPlain = !headers.has('content-encoding') && type !== 'cors';
  const size = (isPlain && Number(headers.get('content-length'))) || Infinity;
  return size <= SMALL_DOWNLOAD_BYTES ? openSource(await response.blob()) : streamOf(body, size);
}

/** @internal */
export async function openSource(source: string | URL | Blob): Promise<Stream> {
  if (isBlob(source)) {
    const slice = async (start: number, end: number) =>
      new Uint8Array(await source.slice(start, end).arrayBuffer());
    return { ...streamOf(source.stream(), source.size), slice };
  }
  const place = `${source}`;
  return openFile && !/^(https?|data|blob):/i.test(place) ? openFile(place) : download(place);
}
