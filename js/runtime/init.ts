import { type Core, currentCore, liveCore, startCore } from './core';
import { invalid, RushlightError, show } from './errors';
import { bestVariant } from './features';
import { askForPairing, coreCount } from './host';
import { LEAST_MEMORY } from './memory';
import { compileCore, locationOf, type WasmSource } from './module';
import { checkBoolean, checkInteger, readOptions } from './options';
import { haltPool, MOST_THREADS, resizePool, threadCount } from './pool';
import { setWorkerUrl, workerUrl } from './worker-url';

declare const RUSHLIGHT_VERSION: string;

/** How to start the runtime. Only `threads` can change once it runs. */
export interface InitOptions {
  /**
   * How many threads compute, the calling one included, up to 32. The default is the number of
   * cores, at most 8. Where workers cannot share memory there is one.
   */
  threads?: number;
  /** Whether to use the build with fused multiply-add. By default it is used where it runs. */
  relaxedSimd?: boolean;
  /**
   * Whether to ask for 256-bit vectors, which speed products up. In Node it sets an experimental V8
   * flag for the whole process. Where that cannot work it changes nothing.
   */
  wideVectors?: boolean;
  /**
   * Whether 3x3 convolutions may use Winograd's transform, as they do by default. With `false` they
   * are slower, and a pixel under a weight of zero has no effect at all.
   */
  winograd?: boolean;
  /** The most memory to use, in bytes. The default is WebAssembly's limit of 4 GiB. */
  maxMemory?: number;
  /** A core of this release to run in place of the embedded one. In Node a path also works. */
  wasm?: WasmSource;
  /** The URL of `dist/browser/worker.mjs`, for pages whose CSP forbids workers made from blobs. */
  workerUrl?: string | URL;
}

const MOST_DEFAULT_THREADS = 8;

const state = {
  /** What `init` last settled on, whether or not the host could provide it. */
  threads: null as number | null,
  wasm: undefined as unknown,
  hasWarned: false,
  lastChange: Promise.resolve(),
};

/** Runs changes to the runtime one after another. */
function inTurn(change: () => Promise<void>): Promise<void> {
  const done = state.lastChange.then(change);
  state.lastChange = done.catch(() => {});
  return done;
}

function checkOptions(given: InitOptions | undefined): InitOptions {
  const options = readOptions<InitOptions>('init', given, {
    threads: undefined,
    relaxedSimd: undefined,
    wideVectors: undefined,
    winograd: undefined,
    maxMemory: undefined,
    wasm: undefined,
    workerUrl: undefined,
  });
  const { threads, relaxedSimd, wideVectors, winograd, maxMemory, workerUrl: url } = options;
  if (threads !== undefined) checkInteger('init', 'threads', threads, 1);
  if (relaxedSimd !== undefined) checkBoolean('init', 'relaxedSimd', relaxedSimd);
  if (wideVectors !== undefined) checkBoolean('init', 'wideVectors', wideVectors);
  if (winograd !== undefined) checkBoolean('init', 'winograd', winograd);
  if (maxMemory !== undefined) checkInteger('init', 'maxMemory', maxMemory, LEAST_MEMORY);
  if (url !== undefined && locationOf(url) === null) {
    throw invalid(`init: workerUrl must be a string or a URL, not ${show(url)}`);
  }
  return options;
}

const variantFor = ({ relaxedSimd }: InitOptions) =>
  relaxedSimd === false ? 'simd128' : bestVariant();

const identityOf = (wasm: unknown): unknown => locationOf(wasm) ?? wasm;

async function start(options: InitOptions): Promise<void> {
  const { wideVectors, winograd } = options;
  if (wideVectors) askForPairing();
  const compiled = await compileCore(options.wasm, variantFor(options));
  if (options.relaxedSimd !== undefined && compiled.variant !== variantFor(options)) {
    throw invalid(`init: relaxedSimd does not agree with wasm, a ${compiled.variant} build`);
  }
  // In Node an op may have started the runtime in the meantime.
  if (currentCore() !== null) return;
  startCore({ ...compiled, wideVectors, winograd, maxMemory: options.maxMemory ?? null });
  state.wasm = identityOf(options.wasm);
  setWorkerUrl(locationOf(options.workerUrl));
}

function checkUnchanged({ settings, vectorBits }: Core, options: InitOptions): void {
  const unchanged = {
    relaxedSimd: variantFor(options) === settings.variant,
    wideVectors: options.wideVectors === (settings.wideVectors ?? vectorBits === 256),
    winograd: options.winograd === (settings.winograd ?? true),
    maxMemory: options.maxMemory === settings.maxMemory,
    wasm: identityOf(options.wasm) === state.wasm,
    workerUrl: locationOf(options.workerUrl) === workerUrl(),
  };
  for (const [name, same] of Object.entries(unchanged)) {
    if (same || options[name as keyof InitOptions] === undefined) continue;
    throw new RushlightError('INIT', `init: ${name} cannot change once the runtime is running`);
  }
}

async function setThreads(asked: number | undefined): Promise<void> {
  if (asked === undefined && state.threads !== null) return;
  state.threads = Math.min(asked ?? Math.min(coreCount(), MOST_DEFAULT_THREADS), MOST_THREADS);
  const obstacle = await resizePool(liveCore(), state.threads);
  if (obstacle === null || asked === undefined || state.hasWarned) return;
  state.hasWarned = true;
  console.warn(`rushlight: running on 1 thread, not ${asked}, because ${obstacle}`);
}

/**
 * Starts the runtime and its threads. Browsers need this; in Node the first use starts a runtime
 * with one thread. It may be called again, to change `threads`.
 */
export async function init(options?: InitOptions): Promise<void> {
  const checked = checkOptions(options);
  return inTurn(async () => {
    if (currentCore() === null) await start(checked);
    checkUnchanged(liveCore(), checked);
    await setThreads(checked.threads);
  });
}

/**
 * Replaces the runtime, crashed or not, by a fresh one with the same settings and threads. Tensors
 * made before it are lost.
 */
export function reset(): Promise<void> {
  return inTurn(async () => {
    const old = currentCore();
    if (old === null) return;
    if (old.crash === null) {
      haltPool(old);
      old.crash = new RushlightError('STATE', 'the runtime was stopped by reset()');
    }
    await resizePool(startCore(old.settings), state.threads ?? 1);
  });
}

/** The version, the build in use, the width of its vectors and the number of threads. */
export function info(): {
  version: string;
  simd: 'simd128' | 'relaxed';
  vectorBits: 128 | 256;
  threads: number;
} {
  const { settings, vectorBits } = currentCore() ?? liveCore();
  return { version: RUSHLIGHT_VERSION, simd: settings.variant, vectorBits, threads: threadCount() };
}
