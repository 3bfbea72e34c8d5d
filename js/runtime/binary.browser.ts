// The compiled core, which the build embeds in a file beside the bundle. A page fetches one variant.
import type { Variant } from './binary.node';
import { RushlightError } from './errors';

export type { Variant };

export const loadCoreSync = (): WebAssembly.Module => new WebAssembly.Module(coreBytes());

export const loadCore = async (variant: Variant): Promise<WebAssembly.Module> =>
  WebAssembly.compile(await loadCoreBytes(variant));

export function coreBytes(): Uint8Array<ArrayBuffer> {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCoreBytes(variant: Variant): Promise<Uint8Array<ArrayBuffer>> {
  const { default: base64 } =
    variant === 'relaxed'
      ? // @ts-expect-error Made by the build.
        await import('./core-relaxed.mjs')
      : // @ts-expect-error Made by the build.
        await import('./core-simd128.mjs');
  const gzipped = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
