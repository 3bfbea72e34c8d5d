// The references into the core that only the garbage collector can end: those of handles outside
// any scope, and of live views. Each lasts as long as a token, which is watched through a WeakRef.
// Unlike a finalizer, that can be read in the middle of an op, when memory runs out.
import { currentCore, onStart } from './core';
import { trapped } from './guard';

export interface Lease {
  /** Of a tensor, or of a live view's storage. 0 once the lease has ended. */
  address: number;
  isView: boolean;
  /** The last job that passed the address to the core, which may still be working on it. */
  usedIn: number;
  token: WeakRef<Token>;
}

/** Whoever holds this keeps the lease. */
export interface Token {
  lease: Lease;
}

export const ledger = {
  leases: [] as Lease[],
  /** Counts stretches of synchronous code. */
  job: 0,
  /** Runs between tasks, once the engine has collected. */
  afterCollection: (): void => {},
};

// One finalizer for each of the engine's collections costs far less than one for each tensor.
let canary: FinalizationRegistry<null> | undefined;
let canaryIsOut = false;

onStart(() => {
  ledger.leases = [];
});

function watchForCollection(): void {
  if (canaryIsOut || ledger.leases.length === 0) return;
  canaryIsOut = true;
  canary ??= new FinalizationRegistry(() => {
    canaryIsOut = false;
    ledger.afterCollection();
    watchForCollection();
  });
  canary.register({}, null);
}

/** Takes over a reference, until the token is collected or the lease's address is set to 0. */
export function lease(address: number, isView: boolean): Token {
  const token = {} as Token;
  token.lease = { address, isView, usedIn: ledger.job, token: new WeakRef(token) };
  ledger.leases.push(token.lease);
  watchForCollection();
  return token;
}

/** Whether a collection in the middle of this job could end the lease. */
export const isIdle = ({ address, usedIn }: Lease): boolean =>
  address !== 0 && usedIn !== ledger.job;

/** Releases what belongs to tokens that the engine has collected. Returns whether there were any. */
export function sweep(): boolean {
  const core = currentCore();
  if (core === null || core.crash !== null) return false;
  const { exports } = core;
  let released = false;
  try {
    for (const item of ledger.leases) {
      if (!isIdle(item) || item.token.deref() !== undefined) continue;
      const { address, isView } = item;
      item.address = 0;
      released = true;
      if (isView) exports.releaseStorage(address);
      else exports.release(address);
    }
  } catch (error) {
    throw trapped(core, error);
  }
  ledger.leases = ledger.leases.filter(({ address }) => address !== 0);
  return released;
}
