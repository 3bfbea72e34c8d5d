// When to ask the engine for a collection. It cannot see WebAssembly memory, so dropped tensors give
// it no reason of its own. The measure is how much the core's memory has grown since the last one.
import { currentCore, liveCore, onStart, provideImport } from './core';
import { isIdle, ledger, sweep } from './leases';
import { MINDS_PAUSES, nextTask } from './tasks';

declare module './exports' {
  interface CoreExports {
    usedBytes(): number;
  }
}

const MiB = 2 ** 20;
const LEAST_GROWTH = 32 * MiB;
const BALLAST_BYTES = 64 * MiB;

// Collecting may take the share of the time that the garbage is of this: 5% for 75 MiB.
const GARBAGE_SCALE = 1536 * MiB;

// `collect()` also looks for older tensors that were dropped since, within this allowance of time.
const SPARE_SHARE = 0.01;
const MOST_SPARE_MS = 50;

// An engine that collects in the background gets this many turns to finish, if room is short.
const MOST_TURNS = 50;

const state = {
  /** The least memory in use since the last collection that was asked for. */
  floor: 0,
  collectedAt: 0,
  collections: 0,
  /** Of the last few collections. The least is the estimate, as a busy machine only adds time. */
  costsMs: [0, 0, 0],
  spareFrom: -Infinity,
  ballast: null as ArrayBuffer | null,
  pending: null as Promise<void> | null,
};

onStart(() => {
  state.floor = 0;
});

function measure() {
  const core = currentCore();
  const used = core?.crash === null ? core.exports.usedBytes() : 0;
  const limit = core?.memoryLimit ?? Infinity;
  state.floor = Math.min(state.floor, used);
  const growth = used - state.floor;
  // With a third of the room gone, two more steps of the same size might not fit.
  const isShort = growth > Math.max((limit - state.floor) / 3, MiB);
  return { used, growth, isShort, least: Math.min(LEAST_GROWTH, limit / 16) };
}

/** @internal The bytes that have come since dropped tensors could last be freed. */
export const recentBytes = (): number => measure().growth;

function isDue(): boolean {
  const { growth, isShort, least } = measure();
  if (ledger.leases.length === 0 || (growth < least && !isShort)) return false;
  const elapsed = performance.now() - state.collectedAt;
  return isShort || growth * elapsed >= Math.min(...state.costsMs) * GARBAGE_SCALE;
}

// V8 collects at once when it is asked for a huge buffer, whether it then finds the room or not.
function collectAtOnce(): void {
  try {
    state.ballast = new ArrayBuffer(2 ** 34);
  } catch {}
  state.ballast = null;
}

// An untouched buffer costs no resident memory, and makes any engine start a collection of its own.
function collectSoon(): void {
  try {
    state.ballast = new ArrayBuffer(BALLAST_BYTES);
  } catch {}
}

function freeCollected(): void {
  ledger.job++;
  sweep();
}

/** Takes what is in use for what is needed. */
function settle(): void {
  state.floor = measure().used;
  state.collectedAt = performance.now();
}

// A collection of the engine's own may be of young objects only, so it settles nothing.
ledger.afterCollection = () => {
  state.collections++;
  freeCollected();
  measure();
};

async function runCollection(mayPause: boolean): Promise<void> {
  // A WeakRef keeps its target until the end of the task in which it was made or read.
  const witness = new WeakRef({});
  await nextTask();
  const { isShort } = measure();
  const start = performance.now();
  if (mayPause || isShort) collectAtOnce();
  if (witness.deref() === undefined) {
    freeCollected();
    settle();
    if (!MINDS_PAUSES) state.costsMs = [...state.costsMs.slice(1), state.collectedAt - start];
    return;
  }
  const { collections } = state;
  for (
    let turns = mayPause || isShort ? MOST_TURNS : 1;
    turns > 0 && state.collections === collections;
    turns--
  ) {
    collectSoon();
    await nextTask();
  }
  settle();
}

function startCollection(mayPause: boolean): Promise<void> {
  state.pending ??= runCollection(mayPause).finally(() => {
    state.pending = null;
  });
  return state.pending;
}

/** @internal A collection to wait for, if one is worth its cost, or else null. */
export const collectIfDue = (): Promise<void> | null =>
  state.pending ?? (isDue() ? startCollection(!MINDS_PAUSES) : null);

/**
 * Lets dropped tensors be freed, for a loop that has no scope and no loader. It is cheap to call in
 * each step: it turns the event loop only when there may be enough to free.
 */
export async function collect(): Promise<void> {
  liveCore();
  // Handles are given their leases when the code that made them yields.
  await undefined;
  const { used, least } = measure();
  const now = performance.now();
  const hasSpareTime = used >= least && ledger.leases.length > 0 && now >= state.spareFrom;
  if (!hasSpareTime) return collectIfDue() ?? undefined;
  await startCollection(true);
  const longAgo = now - MOST_SPARE_MS / SPARE_SHARE;
  state.spareFrom = Math.max(state.spareFrom, longAgo) + (performance.now() - now) / SPARE_SHARE;
}

// The core calls this when an allocation fails, and tries again if something was freed.
provideImport('reclaim', (bytes: number) => {
  if (bytes > liveCore().memoryLimit || !ledger.leases.some(isIdle)) return false;
  collectAtOnce();
  return sweep();
});
