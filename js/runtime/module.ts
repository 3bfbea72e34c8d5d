// Compiles the core: the embedded one, or the one that `init` was given.
import { loadCoreBytes, type Variant } from './binary';
import type { CoreSettings } from './core';
import { invalid, RushlightError, show } from './errors';
import { readLocation } from './host';

/** A core to run in place of the embedded one. */
export type WasmSource = ArrayBuffer | ArrayBufferView | WebAssembly.Module | URL | string;

// A data: URL holds the whole core.
const LONGEST_LOCATION = 300;

const WITHOUT_IMPORTS =
  "Where import() or compiling from bytes is forbidden, as in service workers and on Cloudflare, pass the package's rushlight/core.wasm as init({wasm})";

// Tags work across realms, unlike instanceof.
const hasTag = (value: unknown, tag: string): boolean =>
  Object.prototype.toString.call(value) === `[object ${tag}]`;

/** @internal The text of a string or URL, or null for anything else. */
export const locationOf = (value: unknown): string | null =>
  typeof value === 'string' || hasTag(value, 'URL') ? String(value) : null;

async function readBytes(source: WasmSource): Promise<Uint8Array<ArrayBuffer>> {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  }
  if (hasTag(source, 'ArrayBuffer')) return new Uint8Array(source as ArrayBuffer).slice();
  const location = locationOf(source);
  if (location === null) {
    throw invalid(`init: wasm must be bytes, a WebAssembly.Module or a URL, not ${show(source)}`);
  }
  const found = await readLocation(location);
  if (ArrayBuffer.isView(found)) return found;
  if (!found.ok) throw new Error(`the server gave status ${found.status}`);
  return new Uint8Array(await found.arrayBuffer());
}

/** @internal */
export async function compileCore(
  source: WasmSource | undefined,
  variant: Variant,
): Promise<Omit<CoreSettings, 'maxMemory'>> {
  try {
    let bytes: Uint8Array<ArrayBuffer> | null = null;
    if (source === undefined) bytes = await loadCoreBytes(variant);
    else if (!hasTag(source, 'WebAssembly.Module')) bytes = await readBytes(source);
    const module = bytes ? await WebAssembly.compile(bytes) : (source as WebAssembly.Module);
    const names = WebAssembly.Module.exports(module).map(({ name }) => name);
    if (!names.includes('memoryMap')) throw new Error('the module is not a rushlight core');
    return { module, bytes, variant: names.includes('usesRelaxedSimd') ? 'relaxed' : 'simd128' };
  } catch (cause) {
    if (cause instanceof RushlightError) throw cause;
    const place = locationOf(source)?.slice(0, LONGEST_LOCATION);
    const problem = `init: cannot load the core${place ? ` from ${place}` : ''}: ${cause}`;
    const advice = source === undefined ? `. ${WITHOUT_IMPORTS}` : '';
    throw new RushlightError('INIT', problem + advice, { cause });
  }
}
