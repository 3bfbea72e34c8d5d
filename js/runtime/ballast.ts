// The collector cannot see Wasm bytes, so a loop that drops large tensors gives it no reason to run.
// An untouched buffer of the same size does, at no cost in resident memory.
import type { Core } from './core';

const STEP_BYTES = 32 * 2 ** 20;
const BALLAST_BYTES = 64 * 2 ** 20;

const state = {
  lowestBytes: 0,
  ballast: null as ArrayBuffer | null,
  turnsOwed: 0,
};

/** Adds ballast if tensors have grown by a step since the last time. */
export function addBallast(core: Core): void {
  if (core.crash !== null) return;
  const bytes = core.exports.allocatedBytes() >>> 0;
  if (bytes < state.lowestBytes) state.lowestBytes = bytes;
  // Collection lags by a few steps, and a small memory must have room for them.
  if (bytes - state.lowestBytes < Math.min(STEP_BYTES, core.memoryLimit / 16)) return;
  state.lowestBytes = bytes;
  state.ballast = new ArrayBuffer(BALLAST_BYTES);
  // The collection and then its finalizers each take a turn or two to come round.
  state.turnsOwed = 4;
}

/** Whether the event loop should turn so that finalizers can run. Asking uses up one such turn. */
export function owesTurn(): boolean {
  if (state.turnsOwed === 0) return false;
  state.turnsOwed--;
  return true;
}
