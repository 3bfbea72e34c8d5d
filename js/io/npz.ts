// NumPy's .npz format: a zip archive of .npy files.
import { invalid, show } from '../runtime/errors';
import type { Tensor } from '../tensor/tensor';
import { checkFitsMemory, type Elements, type Part } from './elements';
import { decodeText, encodeText, malformed, type Reading } from './input';
import { isNpy, readNpy, writeNpy } from './npy';
import type { Pass } from './pass';
import { type Archive, canUnpack } from './zip';
import type { Member } from './zip-records';
import { writeZip } from './zip-writer';

const keyOf = ({ name }: Member): string => name.replace(/\.npy$/, '');

const hasSuffix = ({ name }: Member): boolean => name.endsWith('.npy');

// Gives undefined for a member that is no array, and null for an array that is not wanted.
function* readMember(
  archive: Archive,
  member: Member,
  pass: Pass,
): Reading<Tensor | null | undefined> {
  const key = keyOf(member);
  if (hasSuffix(member) && !pass.inspects && !pass.wants(key)) return null;
  if (!hasSuffix(member) && !canUnpack(member)) return undefined;
  const contents = yield* archive.contents();
  if (!hasSuffix(member) && !isNpy(yield* contents.peek(6))) return undefined;
  contents.description = `an .npz archive with an array ${show(key)}`;
  return yield* readNpy(contents, pass, key, pass.wants(key));
}

export function* readNpz(archive: Archive, pass: Pass): Reading<unknown> {
  const wanted = archive.directory?.filter(
    (member) => hasSuffix(member) && pass.wants(keyOf(member)),
  );
  checkFitsMemory('an .npz archive', wanted?.reduce((total, { size }) => total + size, 0) ?? 0);
  const arrays = new Map<number, Tensor | null>();
  for (let member = yield* archive.current(); member; member = yield* archive.current()) {
    const array = yield* readMember(archive, member, pass);
    if (array !== undefined) arrays.set(member.offset, array);
    yield* array ? archive.finish() : archive.skip();
  }
  const directory = archive.directory as Member[];
  if (arrays.size === 0 && directory.length > 0) {
    throw malformed(`is a zip archive but not an .npz: it holds ${show(directory[0].name)}`);
  }
  // As in NumPy, the directory says what the archive holds, and `a.npy` keeps its suffix beside `a`.
  const listed = directory.filter(({ offset }) => arrays.get(offset));
  const bare = new Set(listed.filter((member) => !hasSuffix(member)).map(keyOf));
  const byKey = new Map(
    listed.map((member) => [
      bare.has(keyOf(member)) ? member.name : keyOf(member),
      arrays.get(member.offset),
    ]),
  );
  const kept = new Set(byKey.values());
  for (const array of arrays.values()) if (!kept.has(array)) array?.dispose();
  return Object.fromEntries(byKey);
}

export function writeNpz(arrays: [string, Elements][]): Part[] {
  return writeZip(
    arrays.map(([key, elements]) => {
      if (key.includes('\0') || decodeText(encodeText(key)) !== key) {
        throw invalid(`the key ${JSON.stringify(key)} cannot be a name in an .npz`);
      }
      return [`${key}.npy`, writeNpy(elements)];
    }),
  );
}
