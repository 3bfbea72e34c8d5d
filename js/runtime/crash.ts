// What becomes of a trap.

import type { Core } from './core';
import { readCrashRecord } from './crash-record';
import { saveDump } from './dump-file';
import { type CrashReport, dumpParts, joinParts } from './dump-writer';
import { RushlightError } from './errors';
import { engineTrace, parseFrames } from './frames';
import { haltPool, readWorkerFault } from './pool';

function trySavingDump(core: Core, report: CrashReport): { path: string | null; note: string } {
  try {
    const path = saveDump(() => dumpParts(core, report));
    return { path, note: path === null ? '' : `. The dump is in ${path}` };
  } catch (failure) {
    return { path: null, note: `. Writing the dump failed: ${failure}` };
  }
}

/** The core trapped. Ops throw this error until `await reset()`. */
export class CrashError extends RushlightError {
  override name = 'CrashError';

  /** The op that was running, or null if none was. */
  readonly op: string | null;

  /** The file written because of `RUSHLIGHT_COREDUMP_DIR`, or null. */
  readonly dumpPath: string | null;

  readonly #dump: () => Uint8Array<ArrayBuffer>;

  /** @internal */
  constructor(core: Core, report: CrashReport, cause: unknown) {
    const place = report.op === null ? '' : `${report.op}: `;
    const advice = 'coreDump() on this error gives a dump, and `await rl.reset()` starts afresh';
    // An uncaught error shows its stack, which keeps the message as it is now.
    const { path, note } = trySavingDump(core, report);
    super('CRASH', `${place}the core crashed (${report.reason}); ${advice}${note}`, { cause });
    this.dumpPath = path;
    this.op = report.op;
    this.#dump = () => joinParts(dumpParts(core, report));
  }

  /** The crashed runtime in the WebAssembly Coredump format. It still works after `reset()`. */
  coreDump(): Uint8Array<ArrayBuffer> {
    return this.#dump();
  }
}

// Enough for the few exports that are called after a trap.
const SPARE_STACK_BYTES = 4096;

/** @internal Stops the instance's workers, and describes the trap. */
export function reportCrash(core: Core, cause: unknown): CrashError {
  const stack = core.exports.__stack_pointer;
  const stackPointer = stack.value;
  stack.value = Math.max(stackPointer, SPARE_STACK_BYTES);
  haltPool(core);

  const { module } = core.settings;
  const frames = parseFrames(engineTrace(cause), 'main', module);
  let reason = stackPointer < 0 ? 'stack overflow' : String((cause as Error)?.message ?? cause);
  const fault = readWorkerFault(core);
  if (fault !== null) {
    const thread = `worker ${fault.thread}`;
    reason = `${fault.overflowed ? 'stack overflow' : fault.message} on ${thread}`;
    frames.unshift(...parseFrames(fault.trace, thread, module));
  }

  const report = { reason, frames, stackPointer, ...readCrashRecord(core) };
  return new CrashError(core, report, cause);
}
