// The part of `debug` that is about crashes and core dumps.
import { crash as crashOp } from '../generated/internal';
import { currentCore, liveCore } from '../runtime/core';
import { CrashError } from '../runtime/crash';
import { readCrashRecord } from '../runtime/crash-record';
import { dumpParts, joinParts } from '../runtime/dump-writer';
import { withErrorSetting } from '../runtime/frames';
import { bindArguments } from '../runtime/options';

export type { RecentOp } from '../runtime/crash-record';
export type { DumpedTensor } from '../runtime/dump-tensors';
export type { Frame } from '../runtime/frames';
export { type CoreDump, readCoreDump } from './dump-reader';

/**
 * A fault: a trap instruction, a read outside the memory, endless recursion, or endless recursion
 * on a thread of the pool (the calling one, if there is no other).
 */
export type CrashKind = 'abort' | 'outOfBounds' | 'stackOverflow' | 'worker';

const MOST_FRAMES = 64;

/** Makes the core fault on purpose, and so throws a `CrashError`. */
export function crash(options?: CrashKind | { kind?: CrashKind }): void;
export function crash(...args: unknown[]): void {
  const { kind } = bindArguments('crash', args, { kind: 'abort' as CrashKind });
  withErrorSetting('stackTraceLimit', MOST_FRAMES, () => crashOp(kind));
}

/** The runtime in the WebAssembly Coredump format. After a crash, it gives that crash's dump. */
export function coreDump(): Uint8Array<ArrayBuffer> {
  const error = currentCore()?.crash;
  if (error instanceof CrashError) return error.coreDump();
  const core = liveCore();
  const stackPointer = core.exports.__stack_pointer.value;
  const report = { reason: 'requested', frames: [], stackPointer, ...readCrashRecord(core) };
  return joinParts(dumpParts(core, report));
}
