// The compiled core, which the build embeds in a file beside the bundle. A page fetches one variant.
import type { Variant } from './binary.node';
import { RushlightError } from './errors';

export type { Variant };

export function loadCoreSync(): WebAssembly.Module {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCore(variant: Variant): Promise<WebAssembly.Module> {
  const { default: base64 } =
    variant === 'relaxed'
      ? // @ts-expect-error Made by the build.
        await import('./core-relaxed.mjs')
      : // @ts-expect-error Made by the build.
        await import('./core-simd128.mjs');
  const gzipped = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}
