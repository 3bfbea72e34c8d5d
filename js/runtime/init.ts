import { loadCore } from './binary';
import { currentCore, liveCore, startCore } from './core';
import { RushlightError } from './errors';
import { bestVariant } from './features';
import { LEAST_MEMORY } from './memory';
import { checkInteger, readOptions } from './options';

declare const RUSHLIGHT_VERSION: string;

/** How to start the runtime. */
export interface InitOptions {
  /** Whether to use the build with fused multiply-add. By default it is used where it runs. */
  relaxedSimd?: boolean;
  /** The most memory to use, in bytes. The default is WebAssembly's limit of 4 GiB. */
  maxMemory?: number;
}

/** Starts the runtime. Browsers need this; in Node the first use does it. */
export async function init(options?: InitOptions): Promise<void> {
  const defaults: InitOptions = { relaxedSimd: undefined, maxMemory: undefined };
  const { relaxedSimd, maxMemory } = readOptions('init', options, defaults);
  if (maxMemory !== undefined) checkInteger('init', 'maxMemory', maxMemory, LEAST_MEMORY);
  const variant = relaxedSimd === false ? 'simd128' : bestVariant();
  const module = currentCore()?.settings.module ?? (await loadCore(variant));
  const { settings } =
    currentCore() ?? startCore({ module, variant, maxMemory: maxMemory ?? null });
  if (relaxedSimd !== undefined && variant !== settings.variant) {
    throw new RushlightError('INIT', 'init: relaxedSimd cannot change once the runtime is running');
  }
  if (maxMemory !== undefined && maxMemory !== settings.maxMemory) {
    throw new RushlightError('INIT', 'init: maxMemory cannot change once the runtime is running');
  }
}

/** The version, the build in use and the number of threads. */
export function info(): { version: string; simd: 'simd128' | 'relaxed'; threads: number } {
  return { version: RUSHLIGHT_VERSION, simd: liveCore().settings.variant, threads: 1 };
}
