// What becomes of a trap.
import { saveDump } from '../debug/dump-file';
import { type CrashReport, dumpParts, joinParts } from '../debug/dump-writer';
import type { Core } from './core';
import { readCrashRecord } from './crash-record';
import { RushlightError } from './errors';
import { engineTrace, parseFrames } from './frames';
import { haltPool, readWorkerFault } from './pool';

/** The core trapped. Ops throw this error until `await reset()`. */
export class CrashError extends RushlightError {
  override name = 'CrashError';

  /** The op that was running, or null if none was. */
  readonly op: string | null;

  /** The file written because of `RUSHLIGHT_COREDUMP_DIR`, or null. */
  dumpPath: string | null = null;

  readonly #dump: () => Uint8Array<ArrayBuffer>;

  /** @internal */
  constructor(core: Core, report: CrashReport, cause: unknown) {
    const place = report.op === null ? '' : `${report.op}: `;
    const advice = 'coreDump() on this error gives a dump, and `await rl.reset()` starts afresh';
    super('CRASH', `${place}the core crashed (${report.reason}); ${advice}`, { cause });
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
  const error = new CrashError(core, report, cause);
  try {
    error.dumpPath = saveDump(() => dumpParts(core, report));
    if (error.dumpPath !== null) error.message += `. The dump is in ${error.dumpPath}`;
  } catch (failure) {
    error.message += `. Writing the dump failed: ${failure}`;
  }
  return error;
}
