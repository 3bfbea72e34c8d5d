// A reference to a tensor in the core, and the three ways in which it ends: with its scope, by
// dispose(), or by garbage collection. It holds numbers and never the core itself, so that it also
// works from inside a framework's deep Proxy.
import { type Core, currentCore, onStart } from './core';
import { DTYPES } from './dtypes';
import { OWN_COPY, RushlightError, show } from './errors';
import { trapped } from './guard';
import { lease, ledger, type Token } from './leases';
import { collectIfDue } from './pacing';

/** The lifetime of a tensor. */
export class Handle {
  /** @internal 0 once disposed. */
  declare address: number;
  /** @internal The number of the core's instance that the address belongs to. */
  declare instance: number;
  /** @internal The depth of the scope that will free it, or 0. */
  declare owner: number;
  /** @internal Set once it is left to the garbage collector. */
  declare token: Token | null;
  /** @internal What it was, for the error after it is freed: its name, or a key to its shape. */
  declare epitaph: number | string;

  /** @internal */
  constructor(address: number) {
    this.address = address;
    this.instance = instance;
    this.owner = depth;
    this.token = null;
    this.epitaph = 0;
    if (depth === 0) leaveToCollector(this);
    else holders[depth].push(this);
  }

  /** Frees the tensor now. Doing so twice is harmless, and any other use afterwards throws. */
  dispose(): void {
    if (this.address === 0) return;
    const list = holders[this.owner];
    if (list.at(-1) === this) list.pop();
    release(this);
  }

  /** Lets `using` free the tensor. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

Object.defineProperty(Handle.prototype, OWN_COPY, { value: true });

// The handles of each open scope. Entry 0 has those outside any scope that have no lease yet.
const holders: Handle[][] = [[]];
let depth = 0;
let instance = 0;
let endOfJobIsQueued = false;

onStart(() => {
  instance++;
});

/** @internal Whether the handle's instance of the core has crashed or been replaced. */
export const isLost = (handle: Handle): boolean =>
  handle.instance !== instance || currentCore()?.crash !== null;

function release(handle: Handle): void {
  const { address, token } = handle;
  handle.address = 0;
  if (token !== null) token.lease.address = 0;
  if (isLost(handle)) return;
  const core = currentCore() as Core;
  try {
    const key = core.exports.release(address);
    if (typeof handle.epitaph === 'number') handle.epitaph = key;
  } catch (error) {
    throw trapped(core, error);
  }
}

function giveLeases(): void {
  for (const handle of holders[0]) {
    if (handle.address !== 0 && handle.token === null && !isLost(handle))
      handle.token = lease(handle.address, false);
  }
  holders[0] = [];
}

// A lease is slow to make and cannot end before the job does. By then many handles are disposed.
function queueEndOfJob(): void {
  if (endOfJobIsQueued) return;
  endOfJobIsQueued = true;
  Promise.resolve().then(() => {
    endOfJobIsQueued = false;
    giveLeases();
    ledger.job++;
    collectIfDue();
  });
}

function leaveToCollector(handle: Handle): void {
  if (holders[0].length >= 4096) giveLeases();
  handle.owner = 0;
  holders[0].push(handle);
  queueEndOfJob();
}

/** @internal Takes over a reference to a storage, until the token that it returns is collected. */
export function leaseStorage(storage: number): object {
  queueEndOfJob();
  return lease(storage, true);
}

/** @internal How many live handles the open scopes have. */
export const scopedHandles = (): number =>
  holders
    .slice(1)
    .reduce(
      (sum, list, i) => sum + list.filter((h) => h.address !== 0 && h.owner === i + 1).length,
      0,
    );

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
  for (const handle of handles)
    if (handle.owner === closed && handle.address !== 0) release(handle);
}

/** @internal Whether the innermost scope would free the handle. */
export const isInInnermostScope = (handle: Handle): boolean => depth > 0 && handle.owner === depth;

/** @internal How many handles the innermost scope has been given. */
export const innermostCount = (): number => holders[depth].length;

/** @internal Ends the innermost scope and hands all its handles to the enclosing one. */
export function dissolveScope(): void {
  for (const handle of holders[depth]) passOutwards(handle);
  closeScope();
}

/** @internal Makes a handle that is in no scope refer to another tensor, whose reference it takes over. */
export function repoint(handle: Handle, address: number): void {
  handle.dispose();
  handle.address = address;
  handle.token = null;
  leaveToCollector(handle);
}

function describeFreed({ epitaph }: Handle): string {
  if (typeof epitaph === 'string') return ` (${show(epitaph)})`;
  const core = currentCore() as Core;
  const dtype = core.exports.freedDtype(epitaph);
  return dtype < 0
    ? ''
    : ` (${DTYPES[dtype]} of shape ${core.readText(core.exports.freedShape(epitaph))})`;
}

/** @internal Whether the running core may be given the handle's address. */
export const isUsable = (handle: Handle): boolean =>
  handle.address !== 0 && handle.instance === instance;

/** @internal The error for using a handle that is not usable. `what` names it in the call. */
export const unusable = (handle: Handle, what = 'this tensor'): RushlightError =>
  new RushlightError(
    'DISPOSED',
    isLost(handle)
      ? `${what} was lost in a crash; rl.keep() cannot carry tensors over a reset()`
      : `${what}${describeFreed(handle)} was disposed, or its scope ended; return it from the scope or use rl.keep()`,
  );

/** @internal The address of a handle, for the running core. */
export function addressIn(handle: Handle): number {
  if (!isUsable(handle)) throw unusable(handle);
  if (handle.token !== null) handle.token.lease.usedIn = ledger.job;
  return handle.address;
}
