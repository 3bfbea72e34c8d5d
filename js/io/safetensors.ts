// The safetensors format: the length of a JSON header, the header, and the tensors without gaps.
import { invalid, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import {
  damagedCheckpoint,
  flatten,
  isCheckpoint,
  METADATA_KEY,
  rebuild,
  structureIn,
  type Use,
} from './checkpoint';
import { checksumsIn, withChecksums } from './checksum';
import { watchCrc } from './crc';
import {
  checkShape,
  describeElements,
  ELEMENT_TYPES,
  type Elements,
  type ElementType,
  type Entry,
  MOST_DIMS,
  type Part,
  storedBytes,
  typeNamed,
  typeOfArray,
} from './elements';
import { encodeText, type Input, malformed, type Reading, readInteger, viewOf } from './input';
import { type Pass, unreadable } from './pass';

const DESCRIPTION = 'a safetensors file';

// The safetensors library's own limit.
const MOST_HEADER_BYTES = 100_000_000;

/** The format has no magic number, but a header of a sane length that starts as JSON does. */
export const isSafetensors = (start: Uint8Array): boolean =>
  (readInteger(start, 4, 4) === 0 && /[{\s]/.test(String.fromCharCode(start[8]))) ||
  (start[8] === 0x7b && start[9] === 0x22 && start.subarray(0, 8).some((b) => b < 9 || b > 0xf7));

function* readHeader(input: Input): Reading<Record<string, unknown>> {
  const length = readInteger(yield* input.take(8), 0, 8);
  input.expect(length);
  if (length > MOST_HEADER_BYTES) {
    throw malformed(`is ${DESCRIPTION} that claims a header of ${length} bytes`);
  }
  const bytes = yield* input.take(length);
  try {
    const header = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
    if (isPlainObject(header)) return header;
  } catch {}
  throw malformed(`is ${DESCRIPTION} whose header is not a JSON object`);
}

/** A tensor in the header. Its `type` is undefined if rushlight cannot read its `dtype`. */
interface Stored {
  name: string;
  dtype: string;
  type?: ElementType;
  shape: number[];
  start: number;
  size: number;
}

function parseEntry([name, fields]: [string, unknown]): Stored {
  const { dtype, shape, data_offsets: offsets } = Object(fields);
  const description = `${DESCRIPTION} with a tensor ${show(name)}`;
  if (typeof dtype !== 'string') throw malformed(`is ${description} that has no dtype`);
  checkShape(description, shape);
  const type = ELEMENT_TYPES.find(({ safetensors }) => safetensors === dtype);
  const isRange = Array.isArray(offsets) && offsets.length === 2 && offsets.every(Number.isInteger);
  const size = isRange ? offsets[1] - offsets[0] : -1;
  const needed = type ? storedBytes({ type, shape }) : null;
  if (size >= 0 && size === (needed ?? size)) {
    return { name, dtype, type, shape, start: offsets[0], size };
  }
  throw malformed(
    `is ${description} whose shape ${show(shape)} needs ${needed ?? 'some'} bytes, but whose offsets are ${show(offsets)}`,
  );
}

function sortByPlace(input: Input, entries: Stored[]): Stored[] {
  const inFileOrder = [...entries].sort((a, b) => a.start - b.start || a.size - b.size);
  let end = 0;
  for (const { name, start, size } of inFileOrder) {
    if (start !== end) {
      throw malformed(
        `is ${DESCRIPTION} whose tensors overlap or leave gaps: ${show(name)} starts at ${start}, not ${end}`,
      );
    }
    end += size;
  }
  input.expect(end);
  return inFileOrder;
}

function suits({ type, shape }: Stored, { as }: Use): boolean {
  if (as === 'complex128') return type?.name === 'float64' && shape.at(-1) === 2;
  return as === 'tensor' || typeOfArray(as.name) === type;
}

// A checkpoint must use each entry once.
function usesOf(structure: unknown, entries: Stored[], pass: Pass): Map<string, Use> {
  const unused = new Map(entries.map((entry) => [entry.name, entry]));
  const uses = new Map<string, Use>();
  const lookUp = (use: Use) => {
    const { name, as } = use;
    const entry = unused.get(name);
    if (!entry || !suits(entry, use)) {
      throw damagedCheckpoint(
        `it lacks the ${typeof as === 'string' ? as : as.name} ${show(name)}`,
      );
    }
    if (as === 'complex128')
      Object.assign(entry, { type: typeNamed(as), shape: entry.shape.slice(0, -1) });
    unused.delete(name);
    uses.set(name, use);
  };
  rebuild(structure, { lookUp, isChosen: pass.isNamed });
  if (unused.size === 0) return uses;
  throw damagedCheckpoint(`its structure has no place for ${show([...unused.keys()])}`);
}

function choose(entries: Stored[], uses: Map<string, Use> | null, pass: Pass): Map<string, Entry> {
  const chosen = new Map<string, Entry>();
  for (const { name, dtype, type, shape } of entries) {
    pass.list(name, type?.name ?? dtype, shape);
    if (!pass.wants(name) && !uses?.get(name)?.isInChosenPart) continue;
    if (!type) {
      const problem = `with a tensor ${show(name)} of the unsupported dtype ${show(dtype)}`;
      throw unreadable(`is ${DESCRIPTION} ${problem}`, name);
    }
    chosen.set(name, { name, type, shape });
  }
  pass.checkFits(DESCRIPTION, chosen.values());
  return chosen;
}

export function* readSafetensors(input: Input, pass: Pass): Reading<unknown> {
  input.description = DESCRIPTION;
  const header = yield* readHeader(input);
  const entries = Object.entries(header)
    .filter(([name]) => name !== METADATA_KEY)
    .map(parseEntry);
  const inFileOrder = sortByPlace(input, entries);
  const metadata = isPlainObject(header[METADATA_KEY]) ? header[METADATA_KEY] : {};
  Object.assign(pass.found.metadata, metadata);
  const structure = isCheckpoint(metadata) ? structureIn(metadata) : undefined;
  const checksums = structure === undefined ? null : checksumsIn(metadata, entries);
  const uses = structure === undefined ? null : usesOf(structure, entries, pass);
  if (uses) pass.widen ??= false;
  const chosen = choose(entries, uses, pass);
  const values = new Map<string, unknown>();
  for (const { name, size } of inFileOrder) {
    const entry = chosen.get(name);
    if (!entry) {
      yield* input.skip(size);
      continue;
    }
    const crc = checksums && watchCrc(input);
    const As = uses?.get(name)?.as;
    const isArray = typeof As === 'function' && !pass.inspects;
    values.set(
      name,
      isArray ? new As((yield* input.take(size)).buffer) : yield* pass.read(input, entry),
    );
    if (crc && crc() !== checksums.get(name))
      throw damagedCheckpoint(`${show(name)} fails its checksum`);
  }
  yield* input.expectEnd();
  if (uses) return rebuild(structure, { lookUp: ({ name }) => values.get(name) });
  return Object.fromEntries(Array.from(chosen.keys(), (name) => [name, values.get(name)]));
}

function describeStored(name: string, elements: Elements) {
  let { type, shape } = describeElements(name, elements);
  if (type.name === 'complex128') [type, shape] = [typeNamed('float64'), [...shape, 2]];
  if (shape.length > MOST_DIMS) {
    throw invalid(`${show(name)} is complex128, which is saved with under ${MOST_DIMS} dimensions`);
  }
  return { name, type, dtype: type.safetensors as string, shape, elements, offsets: [0, 0] };
}

export function writeSafetensors(value: unknown, given: Record<string, string>): Part[] {
  const [named, own] = flatten(value);
  const items = Array.from(named, ([name, elements]) => describeStored(name, elements));
  // With the widest elements first, every tensor is aligned for readers that map the file.
  const inFileOrder = [...items].sort((a, b) => b.type.size - a.type.size);
  let end = 0;
  for (const item of inFileOrder) {
    item.offsets = [end, end + storedBytes(item)];
    end = item.offsets[1];
  }
  const fields = items.map(({ name, dtype, shape, offsets }) => [
    name,
    { dtype, shape, data_offsets: offsets },
  ]);
  // Hugging Face's loaders ask for the format.
  let metadata: Record<string, string> = { format: 'pt', ...given, ...own };
  if (isCheckpoint(metadata)) metadata = withChecksums(metadata, items);
  const header = Object.fromEntries([[METADATA_KEY, metadata], ...fields]);
  const json = encodeText(JSON.stringify(header));
  if (json.length > MOST_HEADER_BYTES) {
    throw invalid('the names and plain values take over 100 MB; put long lists in typed arrays');
  }
  const padding = encodeText(' '.repeat(-json.length & 7));
  const length = new Uint8Array(8);
  viewOf(length).setUint32(0, json.length + padding.length, true);
  return [length, json, padding, ...inFileOrder.map(({ elements }) => elements)];
}
