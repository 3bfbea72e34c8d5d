// Reads a core dump, which is untrusted. Nothing in it is run, and no runtime is needed.

import { type RecentOp, TENSOR_FIELDS } from '../runtime/crash-record';
import { DTYPES, type DType } from '../runtime/dtypes';
import { type DumpedTensor, walkTensors } from '../runtime/dump-tensors';
import { DUMP_VERSION, type DumpNotes } from '../runtime/dump-writer';
import { invalid, RushlightError, show } from '../runtime/errors';
import type { Frame } from '../runtime/frames';
import { decodeText } from '../runtime/text';
import {
  type ByteSource,
  type Cursor,
  corrupt,
  OPCODE,
  PAGE_BYTES,
  readSections,
  SECTION,
  sourceOf,
} from '../runtime/wasm-format';

/** What a core dump holds. */
export interface CoreDump {
  /** Why the runtime stopped, or `'requested'` for a dump of a healthy one. */
  reason: string;
  /** The op that was running. */
  op: string | null;
  /** The stack, youngest first. Those of a worker that faulted come before the main thread's. */
  frames: Frame[];
  /** The last 32 ops, oldest first. */
  recentOps: RecentOp[];
  /** The live tensors, oldest first. */
  tensors: DumpedTensor[];
  /** False if the crash damaged the list of tensors, so that older ones are missing. */
  complete: boolean;
  /** The version of rushlight that wrote it, or null if another tool did. */
  release: string | null;
}

const MOST_NOTES_BYTES = 2 ** 22;
const MOST_FRAMES = 2 ** 16;
const MOST_SEGMENTS = 2 ** 20;
// No tensor's record is smaller, which bounds their number by the size of the file.
const LEAST_TENSOR_BYTES = 32;

/** The dumped memory. What no segment covers is zeros. */
function readHeap(memory: Cursor, data: Cursor): ByteSource {
  memory.expect(1);
  memory.byte();
  const size = memory.number() * PAGE_BYTES;
  if (size > 2 ** 32) throw corrupt('its memory is larger than 4 GiB');
  const segments = data.list(() => {
    const kind = data.byte();
    if (kind === 2) data.expect(0);
    else if (kind !== 0) throw corrupt('a data segment has no address');
    data.expect(OPCODE.i32Const);
    const start = data.number(true);
    data.expect(OPCODE.end);
    const { position, remaining } = data.sized();
    return { start, end: start + remaining, position };
  }, MOST_SEGMENTS);
  segments.sort((a, b) => a.start - b.start);
  if (data.remaining || segments.some(({ end }, i) => end > (segments[i + 1]?.start ?? size))) {
    throw corrupt('its data segments do not fit');
  }

  const read = (address: number, length: number) => {
    let first = 0;
    for (let last = segments.length; first < last; ) {
      const middle = (first + last) >>> 1;
      if (segments[middle].end > address) last = middle;
      else first = middle + 1;
    }
    let bytes: Uint8Array | undefined;
    for (let i = first; segments[i]?.start < address + length; i++) {
      const { start, end, position } = segments[i];
      const from = Math.max(start, address);
      const part = data.source.read(
        position + from - start,
        Math.min(end, address + length) - from,
      );
      if (part.length === length) return part;
      bytes ??= new Uint8Array(length);
      bytes.set(part, from - address);
    }
    return bytes ?? new Uint8Array(length);
  };
  return { size, read };
}

function skipValue(stack: Cursor): void {
  const tag = stack.byte();
  if (tag === 0x7f || tag === 0x7e) stack.number(true, 10);
  else if (tag === 0x7d || tag === 0x7c) stack.skip(tag === 0x7d ? 4 : 8);
  else if (tag !== 1) throw corrupt(`a frame has a value with the unknown tag ${tag}`);
}

function readStack(stack: Cursor, hasInstances: boolean): Frame[] {
  stack.expect(0);
  const thread = stack.text(1024);
  return stack.list(() => {
    stack.expect(0);
    if (hasInstances) stack.number();
    const functionIndex = stack.number();
    stack.number();
    for (const _ of ['locals', 'operands']) stack.list(() => skipValue(stack), MOST_FRAMES);
    return { name: `wasm-function[${functionIndex}]`, thread, functionIndex, moduleOffset: 0 };
  }, MOST_FRAMES);
}

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === 'string';
const isCount: Check = (value) => Number.isInteger(value) && (value as number) >= 0;
const isDtype: Check = (value) => DTYPES.includes(value as DType);
const listOf = (item: Check) => (value: unknown) => Array.isArray(value) && value.every(item);
const objectOf = (checks: Record<string, Check>) => (value: unknown) =>
  Object.entries(checks).every(([name, check]) => check(Object(value)[name]));

const areNotes = (notes: unknown): notes is DumpNotes =>
  objectOf({
    release: isText,
    reason: isText,
    op: (op) => op === null || isText(op),
    frames: listOf(
      objectOf({
        name: isText,
        thread: isText,
        functionIndex: isCount,
        moduleOffset: isCount,
        file: (file) => file === undefined || isText(file),
        line: (line) => line === undefined || isCount(line),
      }),
    ),
    recentOps: listOf(
      objectOf({
        name: isText,
        phase: (phase) => phase === 'forward' || phase === 'backward',
        shapes: listOf(listOf(isCount)),
        dtypes: listOf(isDtype),
      }),
    ),
    tensors: objectOf({
      fields: objectOf(Object.fromEntries(TENSOR_FIELDS.map((name) => [name, isCount]))),
      dtypes: listOf(isDtype),
      count: isCount,
      complete: (complete) => typeof complete === 'boolean',
    }),
  })(notes);

function readNotes(section: Cursor): DumpNotes {
  if (section.remaining > MOST_NOTES_BYTES) throw corrupt('its rushlight section is too large');
  const text = decodeText(section.bytes(section.remaining));
  let notes: { version?: unknown } | null;
  try {
    notes = JSON.parse(text);
  } catch {
    throw corrupt('its rushlight section is not JSON');
  }
  if (notes?.version !== DUMP_VERSION) {
    const message = `the core dump has format version ${show(notes?.version)}; this release reads version ${DUMP_VERSION}`;
    throw new RushlightError('FORMAT', message);
  }
  if (!areNotes(notes)) throw corrupt('its rushlight section has a bad field');
  return notes;
}

function readTensors(heap: ByteSource, notes: DumpNotes, fileSize: number): DumpedTensor[] {
  const { fields, dtypes, count, complete } = notes.tensors;
  if (count * LEAST_TENSOR_BYTES > fileSize) throw corrupt('it is too small for its tensors');
  const walk = walkTensors(heap, fields, dtypes);
  const tensors = [];
  for (let i = 0; i < count; i++) {
    const { done, value } = walk.next();
    if (done) throw corrupt('the list of tensors ends early');
    if (value) tensors.push(value);
  }
  if (complete && !walk.next().done) throw corrupt('the list of tensors does not end');
  return tensors.reverse();
}

/** @internal */
export function parseDump(source: ByteSource): CoreDump {
  const sections = readSections(source);
  const all = (wanted: number | string) =>
    sections.filter(({ key }) => key === wanted).map(({ body }) => body);
  const needed = (name: string, key: number | string = name) => {
    if (all(key).length === 0) throw corrupt(`it has no ${name} section`);
    return all(key);
  };
  needed('core')[0].expect(0);
  const hasInstances = all('coreinstances').length > 0;
  const stacks = needed('corestack').flatMap((stack) => readStack(stack, hasInstances));
  const heap = readHeap(needed('memory', SECTION.memory)[0], needed('data', SECTION.data)[0]);

  const [ours] = all('rushlight');
  if (!ours) {
    const nothing = { op: null, recentOps: [], tensors: [], complete: true, release: null };
    return { reason: 'unknown', frames: stacks, ...nothing };
  }
  const notes = readNotes(ours);
  const { reason, op, frames, recentOps, release } = notes;
  const tensors = readTensors(heap, notes, source.size);
  return { reason, op, frames, recentOps, tensors, complete: notes.tensors.complete, release };
}

/**
 * Reads a core dump. It needs no runtime and runs nothing from the dump. A truncated or corrupt one
 * gives a `FORMAT` error. The tensors read their elements from `bytes` when asked.
 */
export function readCoreDump(bytes: ArrayBufferView | ArrayBuffer): CoreDump {
  if (ArrayBuffer.isView(bytes)) {
    return parseDump(sourceOf(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength)));
  }
  if (bytes?.[Symbol.toStringTag] === 'ArrayBuffer') return readCoreDump(new Uint8Array(bytes));
  throw invalid(`readCoreDump: expected the bytes of a dump, not ${show(bytes)}`);
}
