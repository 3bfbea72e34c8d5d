// V8 can pair 128-bit operations into 256-bit ones, but only under a flag and on a CPU with AVX2.
// The core has tiles that are faster if it does, and slower if not, so the truth is found by trial.
import type { Core } from './core';
import { pairingPatienceMs } from './host';

declare module './exports' {
  interface CoreExports {
    runPairedTile(results: number): void;
    usePairedVectors(): void;
  }
}

/** Where the tile traps when only `room` bytes of its results lie inside the memory. */
function trapSite({ exports, u8, stackTop }: Core, room: number): string | undefined {
  try {
    exports.runPairedTile(u8.length - room);
  } catch (trap) {
    exports.__stack_pointer.value = stackTop;
    return (trap as Error).stack;
  }
}

/** Whether the tile's first two stores are one instruction. The third shows that sites can differ. */
function storesInPairs(core: Core): boolean {
  const [first, second, third] = [0, 16, 32].map((room) => trapSite(core, room));
  return first === second && second !== third;
}

/** Turns the paired tiles on in a new instance, if its engine pairs them. */
export function chooseVectorBits(core: Core): 128 | 256 {
  // Only optimised code is paired, and the engine makes that in the background once the tile is hot.
  const deadline = performance.now() + pairingPatienceMs(core.settings.wideVectors);
  while (performance.now() < deadline) {
    if (!storesInPairs(core)) continue;
    core.exports.usePairedVectors();
    return 256;
  }
  return 128;
}
