// A reference to a tensor in the core, and the three ways in which it ends: with its scope, by
// dispose(), or by garbage collection.
import { addBallast } from './ballast';
import { type Core, onStart } from './core';
import { RushlightError } from './errors';
import { trapped } from './guard';

// Values of Handle.owner. Larger ones are the depths of scopes.
const REGISTERED = -1;
const UNREGISTERED = 0;

/** The lifetime of a tensor. */
export class Handle {
  /** @internal 0 once disposed. */
  declare address: number;
  /** @internal The instance that the address belongs to. */
  declare core: Core;
  /** @internal */
  declare owner: number;

  /** @internal */
  constructor(core: Core, address: number) {
    this.address = address;
    this.core = core;
    this.owner = depth;
    if (depth === 0) leaveToCollector(this);
    else holders[depth].push(this);
  }

  /** Frees the tensor now. Doing so twice is harmless, and any other use afterwards throws. */
  dispose(): void {
    const { address, core, owner } = this;
    if (address === 0) return;
    this.address = 0;
    if (owner === REGISTERED) registry.unregister(this);
    else if (holders[owner].at(-1) === this) holders[owner].pop();
    release(core, address);
  }

  /** Lets `using` free the tensor. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

// The handles of each open scope. Entry 0 has those outside any scope that are not yet registered.
const holders: Handle[][] = [[]];
let depth = 0;

let registry: FinalizationRegistry<number>;
let registryCore: Core;
let registrationIsQueued = false;

// Each instance has its own registry, so that an old finalizer never frees into a new heap.
onStart((core) => {
  registry = new FinalizationRegistry((address) => release(core, address));
  registryCore = core;
});

function release(core: Core, address: number): void {
  if (core.crash !== null) return;
  try {
    core.exports.release(address);
  } catch (error) {
    throw trapped(core, error);
  }
}

/** @internal */
export function registerWithCollector(): void {
  for (const handle of holders[0]) {
    if (handle.address === 0 || handle.core !== registryCore) continue;
    handle.owner = REGISTERED;
    registry.register(handle, handle.address, handle);
  }
  holders[0] = [];
  addBallast(registryCore);
}

// Registering is slow and finalizers only run between tasks, so it waits for the end of the current
// one. By then many handles have been disposed.
function leaveToCollector(handle: Handle): void {
  if (holders[0].length >= 4096) registerWithCollector();
  handle.owner = UNREGISTERED;
  holders[0].push(handle);
  if (registrationIsQueued) return;
  registrationIsQueued = true;
  Promise.resolve().then(() => {
    registrationIsQueued = false;
    registerWithCollector();
  });
}

/** @internal Takes a handle out of all scopes. */
export function unscope(handle: Handle): void {
  if (handle.owner > 0 && handle.address !== 0) leaveToCollector(handle);
}

/** @internal */
export function openScope(): void {
  holders[++depth] = [];
}

/** @internal Hands a handle of the innermost scope to the enclosing one. */
export function passOutwards(handle: Handle): void {
  if (handle.owner !== depth || handle.address === 0) return;
  if (depth === 1) leaveToCollector(handle);
  else holders[--handle.owner].push(handle);
}

/** @internal */
export function closeScope(): void {
  const handles = holders.pop() as Handle[];
  const closed = depth--;
  for (const handle of handles) {
    const { address } = handle;
    if (handle.owner !== closed || address === 0) continue;
    handle.address = 0;
    release(handle.core, address);
  }
}

/** @internal Whether the innermost scope would free the handle. */
export const isInInnermostScope = (handle: Handle): boolean => depth > 0 && handle.owner === depth;

/** @internal Ends the innermost scope and hands all its handles to the enclosing one. */
export function dissolveScope(): void {
  for (const handle of holders[depth]) passOutwards(handle);
  closeScope();
}

/** @internal Makes a handle that is in no scope refer to another tensor, whose reference it takes over. */
export function repoint(handle: Handle, address: number): void {
  registerWithCollector();
  handle.dispose();
  handle.address = address;
  leaveToCollector(handle);
}

/** @internal The address of a handle that `core` may use. */
export function addressIn(core: Core, handle: Handle): number {
  if (handle.address !== 0 && handle.core === core) return handle.address;
  throw new RushlightError(
    'DISPOSED',
    handle.core === core
      ? 'this tensor was disposed, or its scope ended; return it from the scope or use rl.keep()'
      : 'this tensor was lost in a crash; rl.keep() cannot carry tensors over a reset()',
  );
}
