// The compiled core, which the build packs into a file beside the bundle.
// lzma1's entry would bring its encoder along, which is 11 kB gzipped, so its version is pinned.
// @ts-expect-error Its files have no declarations.
import { Decoder } from '../../node_modules/lzma1/lib/decoder.js';
// @ts-expect-error As above.
import { InputBuffer, OutputBuffer } from '../../node_modules/lzma1/lib/streams.js';
import type { Variant } from './binary.node';
import { RushlightError } from './errors';

export type { Variant };

interface PackedCores {
  /** Where each variant starts and ends in the decoded stream. */
  spans: Record<Variant, [start: number, end: number]>;
  /** LZMA, in base64. */
  stream: string;
}

export function coreBytes(): Uint8Array<ArrayBuffer> {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCoreBytes(variant: Variant): Promise<Uint8Array<ArrayBuffer>> {
  // @ts-expect-error Made by the build.
  const { spans, stream }: PackedCores = (await import('./core.mjs')).default;
  const text = atob(stream);
  const packed = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const output = new OutputBuffer();
  new Decoder().decompress(new InputBuffer(packed), output);
  return output.toArray().slice(...spans[variant]);
}
