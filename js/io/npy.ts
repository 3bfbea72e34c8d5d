// NumPy's .npy format: a magic string, a version, a Python dict literal, and the elements.
import { RushlightError, show } from '../runtime/errors';
import type { Tensor } from '../tensor/tensor';
import {
  checkShape,
  describeElements,
  ELEMENT_TYPES,
  type Elements,
  type Part,
  storedBytes,
} from './elements';
import { decodeText, encodeText, type Input, malformed, type Reading, readInteger } from './input';
import { type Pass, unreadable } from './pass';

const MOST_HEADER_BYTES = 2 ** 20;

const UNREADABLE: [RegExp, string][] = [
  [/^\[/, 'records (a structured array); save each field as its own array'],
  [/^.?O/, 'pickled Python objects (an object array); save numeric arrays instead'],
  [/^.?[SU]/, 'strings; save numeric arrays instead'],
  [/^.?[Mm]/, "dates or durations; convert them with astype('int64')"],
  [
    /^.?(f1[26]|c24|c32)/,
    "long doubles, whose layout depends on the machine; use astype('float64')",
  ],
];

export const isNpy = (start: Uint8Array): boolean =>
  start[0] === 0x93 && decodeText(start.subarray(1, 6)) === 'NUMPY';

function parseHeader(description: string, header: string) {
  const field = (key: string, pattern: string): string => {
    const match = header.match(`['"]${key}['"]\\s*:\\s*${pattern}`);
    if (match) return match[1];
    throw malformed(`is ${description} whose header has no valid ${key}: ${show(header)}`);
  };
  const descr = field('descr', `['"]?(\\[|[^'"]+)`);
  // Python 2 wrote an L after some sizes.
  const sizes = field('shape', '\\(([^)]*)\\)').match(/[^\s,L]+/g) ?? [];
  return {
    descr,
    shape: checkShape(description, sizes.map(Number)),
    columnMajor: field('fortran_order', '(True|False)') === 'True',
  };
}

/** Gives null, and leaves the elements unread, if the pass does not want the array. */
export function* readNpy(
  input: Input,
  pass: Pass,
  name: string,
  isWanted: boolean,
): Reading<Tensor | null> {
  const { description } = input;
  const start = yield* input.take(8);
  if (!isNpy(start)) throw malformed(`is ${description} that does not start as .npy files do`);
  const [major, minor] = start.subarray(6);
  if (major < 1 || major > 3) {
    throw malformed(`is ${description} of version ${major}.${minor}; versions 1 to 3 are known`);
  }
  const length = readInteger(yield* input.take(major === 1 ? 2 : 4), 0, 4);
  if (length > MOST_HEADER_BYTES) {
    throw malformed(`is ${description} that claims a header of ${length} bytes`);
  }
  const { descr, shape, columnMajor } = parseHeader(
    description,
    decodeText(yield* input.take(length)),
  );
  const type = ELEMENT_TYPES.find(({ numpy }) => numpy === descr.replace(/^[<>|=]/, ''));
  pass.list(name, type?.name ?? (descr === '[' ? 'records' : descr), shape);
  if (type) input.expect(storedBytes({ type, shape }));
  if (!isWanted) return null;
  if (type)
    return yield* pass.read(input, { name, type, shape, bigEndian: descr[0] === '>', columnMajor });
  const contents = UNREADABLE.find(([pattern]) => pattern.test(descr))?.[1];
  const problem = `is ${description} of ${contents ?? `the unknown dtype ${show(descr)}`}`;
  throw name ? unreadable(problem, name) : malformed(problem);
}

export function writeNpy(elements: Elements): Part[] {
  const { type, shape } = describeElements('', elements);
  if (!type.numpy) {
    throw new RushlightError(
      'DTYPE',
      `NumPy has no ${type.name}; use safetensors, or convert it with to('float32')`,
    );
  }
  const descr = `${type.size === 1 ? '|' : '<'}${type.numpy}`;
  const sizes = `${shape.join(', ')}${shape.length === 1 ? ',' : ''}`;
  const dict = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${sizes}), }`;
  // The elements start at a multiple of 64 bytes.
  const length = Math.ceil((dict.length + 11) / 64) * 64 - 10;
  return [
    Uint8Array.of(0x93, ...encodeText('NUMPY'), 1, 0, length & 255, length >> 8),
    encodeText(`${dict.padEnd(length - 1)}\n`),
    elements,
  ];
}
