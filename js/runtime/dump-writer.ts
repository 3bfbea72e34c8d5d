// Writes the WebAssembly Coredump format, with one more section that docs/crashes.md describes.
// https://github.com/WebAssembly/tool-conventions/blob/main/Coredump.md
import type { Core } from './core';
import { type RecentOp, readTensorFields } from './crash-record';
import { DTYPES, type DType } from './dtypes';
import { type TensorFields, walkTensors } from './dump-tensors';
import { RushlightError } from './errors';
import type { Frame } from './frames';
import { HEADER, OPCODE, PAGE_BYTES, readSections, SECTION, sourceOf } from './wasm-format';

declare const RUSHLIGHT_VERSION: string;

/** What is known at the moment of a crash or dump. */
export interface CrashReport {
  reason: string;
  op: string | null;
  frames: Frame[];
  recentOps: RecentOp[];
  stackPointer: number;
}

/** The JSON in the custom section "rushlight". */
export interface DumpNotes extends Omit<CrashReport, 'stackPointer'> {
  version: number;
  release: string;
  tensors: { fields: TensorFields; dtypes: readonly DType[]; count: number; complete: boolean };
}

export const DUMP_VERSION = 1;

function unsigned(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...unsigned(Math.floor(value / 128))];
}

function signed(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) + 128, ...signed(value >> 7)];
}

const utf8 = (value: string) => [...new TextEncoder().encode(value)];
const sized = (bytes: number[]) => [...unsigned(bytes.length), ...bytes];
const text = (value: string) => sized(utf8(value));
const list = (items: number[][]) => [...unsigned(items.length), ...items.flat()];
const constant = (value: number) => [OPCODE.i32Const, ...signed(value | 0), OPCODE.end];
const section = (id: number, body: number[]) => [id, ...sized(body)];
const custom = (name: string, body: number[]) => section(SECTION.custom, [...text(name), ...body]);

/** Where each function's body starts in the module's file. */
function functionStarts(bytes: Uint8Array | null): number[] {
  const code = bytes && readSections(sourceOf(bytes)).find(({ key }) => key === SECTION.code);
  return code ? code.body.list(() => code.body.sized().position) : [];
}

function stackSections(core: Core, frames: Frame[]): number[] {
  const starts = functionStarts(core.settings.bytes);
  const encode = ({ functionIndex, moduleOffset }: Frame) => {
    const start = starts.findLast((position) => position <= moduleOffset) ?? moduleOffset;
    return [0, 0, ...unsigned(functionIndex), ...unsigned(moduleOffset - start), 0, 0];
  };
  return [...new Set([...frames.map(({ thread }) => thread), 'main'])].flatMap((thread) => {
    const own = frames.filter((frame) => frame.thread === thread);
    return custom('corestack', [0, ...text(thread), ...list(own.map(encode))]);
  });
}

// The crash may have damaged the list. Saying how much of it is sound keeps that part readable,
// and lets the reader blame any other damage on the file.
function describeTensors(core: Core): DumpNotes['tensors'] {
  const fields = readTensorFields(core);
  let count = 0;
  try {
    for (const _ of walkTensors(sourceOf(core.u8), fields, DTYPES)) count++;
    return { fields, dtypes: DTYPES, count, complete: true };
  } catch {
    return { fields, dtypes: DTYPES, count, complete: false };
  }
}

// One segment suits the most readers. Sections and files are limited to 4 GiB, so a heap near that
// size leaves out the far end of the stack.
function usedMemory({ i32, u8, stackTop }: Core): { start: number; bytes: Uint8Array } {
  let words = i32.length;
  while (i32[words - 1] === 0) words--;
  const start = words * 4 > 2 ** 32 - stackTop ? stackTop / 2 : 0;
  return { start, bytes: u8.subarray(start, words * 4) };
}

/** A dump in two parts, of which the second is a view of the instance's memory. */
export function dumpParts(core: Core, { stackPointer, ...report }: CrashReport): Uint8Array[] {
  const notes: DumpNotes = {
    version: DUMP_VERSION,
    release: RUSHLIGHT_VERSION,
    ...report,
    tensors: describeTensors(core),
  };
  const { start, bytes } = usedMemory(core);
  const segment = [1, 0, ...constant(start), ...unsigned(bytes.length)];
  const head = [
    HEADER,
    custom('core', [0, ...text('rushlight')]),
    custom('rushlight', utf8(JSON.stringify(notes))),
    custom('coremodules', list([[0, ...text(`core-${core.settings.variant}.wasm`)]])),
    custom('coreinstances', list([[0, 0, ...list([[0]]), ...list([[0]])]])),
    stackSections(core, report.frames),
    section(SECTION.memory, list([[0, ...unsigned(Math.ceil(core.u8.length / PAGE_BYTES))]])),
    section(SECTION.global, list([[OPCODE.i32, 0, ...constant(stackPointer)]])),
    [SECTION.data, ...unsigned(segment.length + bytes.length), ...segment],
  ];
  return [Uint8Array.from(head.flat()), bytes];
}

export function joinParts([head, memory]: Uint8Array[]): Uint8Array<ArrayBuffer> {
  let dump: Uint8Array<ArrayBuffer>;
  try {
    dump = new Uint8Array(head.length + memory.length);
  } catch (cause) {
    const message = `coreDump: no room for a copy of ${memory.length} bytes; in Node, RUSHLIGHT_COREDUMP_DIR needs none`;
    throw new RushlightError('OUT_OF_MEMORY', message, { cause });
  }
  dump.set(head);
  dump.set(memory, head.length);
  return dump;
}
