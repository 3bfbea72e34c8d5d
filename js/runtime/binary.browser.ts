// The compiled core, which the build packs into a file beside the bundle.
import type { Variant } from './binary.node';
import { RushlightError } from './errors';
import { unpack } from './unpack.mjs';

export type { Variant };

interface PackedCores {
  /** Where each variant starts and ends in the decoded stream. */
  spans: Record<Variant, [start: number, end: number]>;
  /** The part of the LZMA stream, in base64, that holds the first variant. */
  head: string;
}

export function coreBytes(): Uint8Array<ArrayBuffer> {
  throw new RushlightError('INIT', 'rushlight is not started: call `await rl.init()` first');
}

export async function loadCoreBytes(variant: Variant): Promise<Uint8Array<ArrayBuffer>> {
  // @ts-expect-error Made by the build.
  const { spans, head }: PackedCores = (await import('./core.mjs')).default;
  const [start, end] = spans[variant];
  // @ts-expect-error Made by the build.
  const rest: string = start > 0 ? (await import('./core-rest.mjs')).default : '';
  const text = atob(head) + atob(rest);
  const stream = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return unpack(stream, end).bytes.slice(start, end);
}
