// The safetensors format: the length of a JSON header, the header, and the tensors without gaps.
import { invalid, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import {
  type ArrayType,
  checkpointBuilder,
  damagedCheckpoint,
  flatten,
  METADATA_KEY,
} from './checkpoint';
import {
  checkFitsMemory,
  checkShape,
  describeElements,
  ELEMENT_TYPES,
  type Entry,
  loadedBytes,
  type Part,
  type Pass,
  storedBytes,
  typeOfArray,
} from './elements';
import { encodeText, type Input, malformed, type Reading, readInteger, viewOf } from './input';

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

function parseEntry([name, fields]: [string, unknown]): Entry & { start: number } {
  const { dtype, shape, data_offsets: offsets } = Object(fields);
  const description = `${DESCRIPTION} with a tensor ${show(name)}`;
  const type = ELEMENT_TYPES.find(({ safetensors }) => safetensors === dtype);
  if (!type) {
    const kind = dtype === 'C64' ? 'complex' : 'unsupported';
    throw malformed(`is ${description} of the ${kind} dtype ${show(dtype)}`);
  }
  const entry = { name, type, shape: checkShape(description, shape) };
  const isRange = Array.isArray(offsets) && offsets.length === 2 && offsets.every(Number.isInteger);
  if (isRange && offsets[1] - offsets[0] === storedBytes(entry)) {
    return { ...entry, start: offsets[0] };
  }
  throw malformed(
    `is ${description} whose shape ${show(shape)} needs ${storedBytes(entry)} bytes, but whose offsets are ${show(offsets)}`,
  );
}

// Which entries a checkpoint wants as typed arrays. It must use each entry once.
function arrayTypesOf(build: NonNullable<ReturnType<typeof checkpointBuilder>>, entries: Entry[]) {
  const unused = new Map(entries.map((entry) => [entry.name, entry]));
  const types = new Map<string, ArrayType | null>();
  build((name, type) => {
    const entry = unused.get(name);
    if (!entry || (type && typeOfArray(type.name) !== entry.type)) {
      throw damagedCheckpoint(`it lacks the ${type?.name ?? 'tensor'} ${show(name)}`);
    }
    unused.delete(name);
    types.set(name, type);
  });
  if (unused.size === 0) return types;
  throw damagedCheckpoint(`its structure has no place for ${show([...unused.keys()])}`);
}

export function* readSafetensors(input: Input, pass: Pass): Reading<unknown> {
  input.description = DESCRIPTION;
  const header = yield* readHeader(input);
  const entries = Object.entries(header)
    .filter(([name]) => name !== METADATA_KEY)
    .map(parseEntry);
  const inFileOrder = [...entries].sort(
    (a, b) => a.start - b.start || storedBytes(a) - storedBytes(b),
  );
  let end = 0;
  for (const entry of inFileOrder) {
    if (entry.start !== end) {
      throw malformed(
        `is ${DESCRIPTION} whose tensors overlap or leave gaps: ${show(entry.name)} starts at ${entry.start}, not ${end}`,
      );
    }
    end += storedBytes(entry);
  }
  input.expect(end);
  if (!pass.loads) {
    for (const entry of entries) pass.entries.push(entry);
    const wanted = entries.find(({ name }) => name === pass.only);
    if (!wanted) return null;
    yield* input.stream(wanted.start);
    return yield* pass.read(input, wanted);
  }
  const total = entries.reduce((bytes, entry) => bytes + loadedBytes(entry), 0);
  checkFitsMemory(DESCRIPTION, total);
  const build = checkpointBuilder(header[METADATA_KEY]);
  const arrayTypes = build && arrayTypesOf(build, entries);
  const values = new Map<string, unknown>();
  for (const entry of inFileOrder) {
    const Type = arrayTypes?.get(entry.name);
    if (Type) values.set(entry.name, new Type((yield* input.take(storedBytes(entry))).buffer));
    else values.set(entry.name, yield* pass.read(input, entry));
  }
  yield* input.expectEnd();
  if (build) return build((name) => values.get(name));
  return Object.fromEntries(entries.map(({ name }) => [name, values.get(name)]));
}

export function writeSafetensors(value: unknown): Part[] {
  const [named, metadata] = flatten(value);
  const items = Array.from(named, ([name, elements]) => ({
    ...describeElements(name, elements),
    elements,
    offsets: [0, 0],
  }));
  // With the widest elements first, every tensor is aligned for readers that map the file.
  const inFileOrder = [...items].sort((a, b) => b.type.size - a.type.size);
  let end = 0;
  for (const item of inFileOrder) {
    item.offsets = [end, end + storedBytes(item)];
    end = item.offsets[1];
  }
  const fields = items.map(({ name, type, shape, offsets }) => [
    name,
    { dtype: type.safetensors, shape, data_offsets: offsets },
  ]);
  // Hugging Face's loaders ask for the format.
  const header = Object.fromEntries([[METADATA_KEY, { format: 'pt', ...metadata }], ...fields]);
  const json = encodeText(JSON.stringify(header));
  if (json.length > MOST_HEADER_BYTES) {
    throw invalid('the names and plain values take over 100 MB; put long lists in typed arrays');
  }
  const padding = encodeText(' '.repeat(-json.length & 7));
  const length = new Uint8Array(8);
  viewOf(length).setUint32(0, json.length + padding.length, true);
  return [length, json, padding, ...inFileOrder.map(({ elements }) => elements)];
}
