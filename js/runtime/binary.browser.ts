// The compiled core, which the build packs into a file beside the bundle.
import type { Variant } from './binary.node';
import { RushlightError } from './errors';
import { decodeLzma } from './lzma';

export type { Variant };

interface PackedCores {
  /** Where each variant starts and ends in the decoded stream. */
  spans: Record<Variant, [start: number, end: number]>;
  /** Base64. */
  stream: string;
}

export function coreBytes(): Uint8Array<ArrayBuffer> {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCoreBytes(variant: Variant): Promise<Uint8Array<ArrayBuffer>> {
  // @ts-expect-error Made by the build.
  const { spans, stream }: PackedCores = (await import('./core.mjs')).default;
  const [start, end] = spans[variant];
  return decodeLzma(atob(stream), end).slice(start);
}
