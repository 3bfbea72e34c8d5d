// The running instance of the compiled core.
import { coreBytes, type Variant } from './binary';
import { RushlightError } from './errors';
import type { CoreExports } from './exports';
import { bestVariant } from './features';
import { reserveMemory } from './memory';
import { chooseVectorBits } from './wide-vectors';

export interface CoreSettings {
  module: WebAssembly.Module;
  /** What the module was compiled from, if known. Core dumps find functions in it. */
  bytes: Uint8Array | null;
  variant: Variant;
  maxMemory: number | null;
  /** These options as they were given. */
  wideVectors?: boolean;
  winograd?: boolean;
}

type Import = (...args: never[]) => unknown;

const hostImports: Record<string, Import> = {};
const startHooks: ((core: Core) => void)[] = [];

/** Supplies a function that C declares with RL_IMPORT. It must not throw. */
export function provideImport(name: string, fn: Import): void {
  hostImports[name] = fn;
}

/** Runs `hook` for each new instance. */
export function onStart(hook: (core: Core) => void): void {
  startHooks.push(hook);
}

export class Core {
  readonly exports: CoreExports;
  readonly memory: WebAssembly.Memory;

  /** The most that the memory can grow to, in bytes. */
  readonly memoryLimit: number;

  /** Where the stack starts. It grows down from there to address 0. */
  readonly stackTop: number;

  /** How wide the vectors of products are. */
  readonly vectorBits: 128 | 256;

  /** Set by a trap or a reset. Nothing may run in the instance after it. */
  crash: Error | null = null;

  /** Every buffer object that the memory has had. */
  readonly buffers = new WeakSet<ArrayBufferLike>();

  // Views of the whole memory, renewed when it grows.
  u8!: Uint8Array;
  i32!: Int32Array;
  f64!: Float64Array;

  constructor(readonly settings: CoreSettings) {
    ({ memory: this.memory, limit: this.memoryLimit } = reserveMemory(settings.maxMemory));
    this.renewViews();
    const env = { memory: this.memory, emscripten_notify_memory_growth: () => this.renewViews() };
    const instance = new WebAssembly.Instance(settings.module, { env, host: this.bindImports() });
    this.exports = instance.exports as unknown as CoreExports;
    this.stackTop = this.exports.__stack_pointer.value;
    this.exports._initialize();
    this.exports.allowWinograd(settings.winograd ?? true);
    this.vectorBits = chooseVectorBits(this);
  }

  // A bundle without some feature, such as the command's, lacks its imports and never needs them.
  private bindImports(): Record<string, Import> {
    const bound: Record<string, Import> = {};
    for (const { name } of WebAssembly.Module.imports(this.settings.module)) {
      const fn = hostImports[name];
      bound[name] = (...args) => {
        const result = fn(...args);
        // The import may have called back into the core and crashed it. The C must not go on.
        if (this.crash !== null) throw this.crash;
        return result;
      };
    }
    return bound;
  }

  private renewViews(): void {
    const { buffer } = this.memory;
    this.buffers.add(buffer);
    // One byte short of a full memory, since Node 20 allows no longer typed array.
    this.u8 = new Uint8Array(buffer, 0, Math.min(buffer.byteLength, 2 ** 32 - 1));
    this.i32 = new Int32Array(buffer);
    this.f64 = new Float64Array(buffer);
  }

  /** The NUL-terminated text at `address`. */
  readText(address: number): string {
    const start = address >>> 0;
    return new TextDecoder().decode(this.u8.slice(start, this.u8.indexOf(0, start)));
  }
}

let running: Core | null = null;

/** The current instance, crashed or not, or null before the first has started. */
export const currentCore = (): Core | null => running;

/** Starts a new instance, which replaces any earlier one. */
export function startCore(settings: CoreSettings): Core {
  let core: Core;
  try {
    core = new Core(settings);
  } catch (cause) {
    if (cause instanceof RushlightError) throw cause;
    throw new RushlightError('INIT', `init: cannot start the core: ${cause}`, { cause });
  }
  running = core;
  for (const hook of startHooks) hook(core);
  return core;
}

/** The instance to call. In Node the first use starts it. */
export function liveCore(): Core {
  if (running === null) {
    const variant = bestVariant();
    const bytes = coreBytes(variant);
    return startCore({ module: new WebAssembly.Module(bytes), bytes, variant, maxMemory: null });
  }
  if (running.crash !== null) throw running.crash;
  return running;
}
