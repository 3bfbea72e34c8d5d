// Reads what src/observe/crash_record.c keeps, straight from the memory.
import type { Core } from './core';
import { DTYPES, type DType } from './dtypes';

declare module './exports' {
  interface CoreExports {
    memoryMap(): number;
  }
}

/** One of the last ops before a dump. */
export interface RecentOp {
  /** The op's JavaScript name, or that of its backward node, such as `MulBackward`. */
  name: string;
  phase: 'forward' | 'backward';
  /** The shapes of its first four tensor arguments. */
  shapes: number[][];
  /** Their dtypes. */
  dtypes: DType[];
}

/** @internal The name of an op's backward node. */
export const backwardName = (op: string): string =>
  `${op.charAt(0).toUpperCase()}${op.slice(1)}Backward`;

// The entries of memory_map in wasm/boundary/crash.c.
// biome-ignore format: grouped as in C
const RECORD_FIELDS = [
  'currentCall', 'callOp', 'callPhase', 'opName',
  'oldest', 'entries', 'entryCount', 'entryBytes', 'op', 'phase', 'inputCount', 'inputs',
  'inputBytes', 'dtype', 'ndim', 'shape',
] as const;

/** @internal The address of the list of tensors, then offsets in a tensor and in its storage. */
// biome-ignore format: grouped as in C
export const TENSOR_FIELDS = [
  'newest', 'next', 'id', 'handles', 'name', 'storage', 'dtype', 'ndim', 'isNumber', 'numel',
  'offset', 'shape', 'strides', 'storageData', 'storageBytes',
] as const;

function readMap<Name extends string>(core: Core, names: readonly Name[], skip: number) {
  const first = (core.exports.memoryMap() >>> 2) + skip;
  const entries = names.map((name, i) => [name, core.i32[first + i]]);
  return Object.fromEntries(entries) as Record<Name, number>;
}

/** @internal */
export const readTensorFields = (core: Core) => readMap(core, TENSOR_FIELDS, RECORD_FIELDS.length);

/** @internal The innermost running op and the last outermost ones. The memory may be damaged. */
export function readCrashRecord(core: Core): { op: string | null; recentOps: RecentOp[] } {
  const map = readMap(core, RECORD_FIELDS, 0);
  const word = (address: number) => core.i32[address >>> 2] >>> 0;
  const list = <T>(length: number, item: (i: number) => T): T[] =>
    Array.from({ length: Math.min(length, map.entryCount) }, (_, i) => item(i));
  const nameOf = (op: number, backward: number) => {
    const name = core.readText(word(op + map.opName)).slice(0, 64);
    return backward ? backwardName(name) : name;
  };
  const shapeOf = (input: number) =>
    list(word(input + map.ndim), (d) => {
      const size = input + map.shape + 8 * d;
      return word(size) + word(size + 4) * 2 ** 32;
    });
  const describe = (entry: number): RecentOp => {
    const backward = word(entry + map.phase);
    const inputs = list(
      word(entry + map.inputCount),
      (i) => entry + map.inputs + i * map.inputBytes,
    );
    return {
      name: nameOf(word(entry + map.op), backward),
      phase: backward ? 'backward' : 'forward',
      shapes: inputs.map(shapeOf),
      dtypes: inputs.map((input) => DTYPES[word(input + map.dtype) % DTYPES.length]),
    };
  };
  const entries = list(
    map.entryCount,
    (i) => map.entries + ((word(map.oldest) + i) % map.entryCount) * map.entryBytes,
  );
  const call = word(map.currentCall);
  return {
    op: call ? nameOf(word(call + map.callOp), word(call + map.callPhase)) : null,
    recentOps: entries.filter((entry) => word(entry + map.op)).map(describe),
  };
}
