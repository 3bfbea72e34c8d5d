// The compiled core, which the build packs into a file beside the bundle.
import type { Variant } from './binary.node';
import { RushlightError } from './errors';
import { importCore } from './neighbours.mjs';

export type { Variant };

export function coreBytes(): Uint8Array<ArrayBuffer> {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCoreBytes(variant: Variant): Promise<Uint8Array<ArrayBuffer>> {
  const text = atob((await importCore(variant)).default);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
