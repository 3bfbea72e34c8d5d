// The files of torch.save: a pickle that describes the value, and then the storages that its tensors
// view. They are members of a zip archive or, before PyTorch 1.6, simply follow each other.
import { show } from '../runtime/errors';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import type { ElementType, Entry } from './elements';
import { decodeText, Input, malformed, type Reading, readInteger } from './input';
import type { Pass } from './pass';
import { Budget, damagedPickle, unpickle } from './pickle';
import { type Storage, TorchNames, type View } from './torch-names';
import { Plan, put } from './torch-value';
import type { Archive } from './zip';

const DESCRIPTION = 'a PyTorch file';
const LEGACY_MAGIC = 0x1950a86a20f9469cfc6cn;
const LEGACY_VERSION = 1001;

// How much may come before the pickle in a download. Only an archive that was zipped again has any.
const MOST_EARLY_BYTES = 2 ** 30;

function makeView(storage: Tensor, { shape, strides, offset, conj, neg }: View): Tensor {
  return scope(() => {
    let view = storage.asStrided(shape, strides, shape.includes(0) ? 0 : offset).detach();
    if (conj) view = view.conj();
    return neg ? view.neg() : view;
  });
}

/** The value of a file whose pickle has been read, as its storages come in. */
class Contents {
  readonly storages: Map<string, Storage>;
  private readonly plan: Plan;
  private readonly wanted = new Map<string, Entry>();
  private readonly loaded = new Map<string, Tensor>();

  private constructor(
    value: unknown,
    names: TorchNames,
    budget: Budget,
    private readonly pass: Pass,
  ) {
    this.storages = names.storages;
    this.plan = new Plan(value, pass, budget);
    for (const { name, view } of this.plan.slots) {
      const type = view.type as ElementType;
      const { key, bytes } = view.storage;
      if ((this.wanted.get(key)?.type ?? type) !== type) {
        throw malformed(
          `is ${DESCRIPTION} in which ${show(name)} shares memory with another dtype; save its clone()`,
        );
      }
      this.wanted.set(key, { name, type, shape: [Math.floor(bytes / type.size)] });
    }
  }

  static *read(input: Input, pass: Pass): Reading<Contents> {
    const [names, budget] = [new TorchNames(), new Budget()];
    return new Contents(yield* unpickle(input, names, budget), names, budget, pass);
  }

  wants(key: string): boolean {
    return this.wanted.has(key);
  }

  checkFitsMemory(): void {
    this.pass.checkFits(DESCRIPTION, this.wanted.values());
  }

  /** Reads a wanted storage, and no further. */
  *load(key: string, input: Input, bigEndian: boolean): Reading<void> {
    const end = input.position + (this.storages.get(key) as Storage).bytes;
    this.loaded.get(key)?.dispose();
    this.loaded.set(
      key,
      yield* this.pass.read(input, { ...(this.wanted.get(key) as Entry), bigEndian }),
    );
    yield* input.skip(end - input.position);
  }

  build(): unknown {
    for (const { name, view, holder, key } of this.plan.slots) {
      const storage = this.loaded.get(view.storage.key);
      if (!storage) throw damagedPickle(`it lacks the data of ${show(name)}`);
      put(holder, key, this.pass.own(makeView(storage, view)));
    }
    for (const storage of this.loaded.values()) storage.dispose();
    return this.plan.root[0];
  }
}

// All members are in one folder, of any name.
const recordOf = (name: string): string => name.slice(name.indexOf('/') + 1);

const storageKeyOf = (name: string): string => recordOf(name).match(/^data\/(.+)/)?.[1] ?? '';

export const describesTorchData = (name: string): boolean =>
  /^[^/]*\/(data\.pkl|byteorder)$/.test(name);

export function* isTorchArchive(archive: Archive): Reading<boolean> {
  if (archive.directory)
    return archive.directory.some(({ name }) => /^[^/]*\/data\.pkl$/.test(name));
  const first = (yield* archive.current())?.name ?? '';
  return /^[^/]*\/(data\.pkl|data\/\d+|version|byteorder|\.format_version|\.storage_alignment|\.data\/\w+)$/.test(
    first,
  );
}

function checkSizes({ directory }: Archive, contents: Contents): void {
  if (!directory) return;
  for (const { name, size } of directory) {
    const bytes = contents.storages.get(storageKeyOf(name))?.bytes ?? size;
    if (bytes !== size) throw damagedPickle(`${show(name)} has ${size} bytes, not ${bytes}`);
  }
  const present = new Set(directory.map(({ name }) => storageKeyOf(name)));
  for (const key of contents.storages.keys()) {
    if (!present.has(key)) throw damagedPickle(`it lacks the storage ${show(key)}`);
  }
}

export function* readTorchArchive(archive: Archive, pass: Pass): Reading<unknown> {
  let contents: Contents | undefined;
  let bigEndian = false;
  let hasLoaded = false;
  const early = new Map<string, Uint8Array>();
  let earlyRoom = MOST_EARLY_BYTES;
  for (let member = yield* archive.current(); member; member = yield* archive.current()) {
    const key = storageKeyOf(member.name);
    if (!describesTorchData(member.name) && !(key && (contents?.wants(key) ?? true))) {
      yield* archive.skip();
      continue;
    }
    const input = yield* archive.contents();
    input.description = DESCRIPTION;
    if (key && contents) {
      yield* contents.load(key, input, bigEndian);
      yield* input.expectEnd();
      hasLoaded = true;
    } else if (key) {
      early.set(key, yield* input.takeRest(earlyRoom));
      earlyRoom -= input.position;
    } else if (recordOf(member.name) === 'byteorder') {
      bigEndian = decodeText(yield* input.takeRest(100)) === 'big';
      if (bigEndian && hasLoaded) throw damagedPickle('its byte order comes after its data');
    } else {
      if (contents) throw damagedPickle('it has two pickles');
      contents = yield* Contents.read(input, pass);
      checkSizes(archive, contents);
      contents.checkFitsMemory();
    }
    // torch.serialization.set_crc32_options(False) leaves the checksums out.
    yield* archive.finish({ mayLackCrc: true });
  }
  if (!contents) throw damagedPickle('it has no data.pkl');
  checkSizes(archive, contents);
  for (const [key, bytes] of early) {
    if (contents.wants(key)) yield* contents.load(key, Input.of(bytes), bigEndian);
  }
  return contents.build();
}

/** The magic number is the first pickle. From protocol 4 on, a frame's header comes before it. */
export const isLegacyTorch = (start: Uint8Array): boolean =>
  start[0] === 0x80 && readInteger(start, start[2] === 0x95 ? 11 : 2, 6) === 0x469cfc6c0a8a;

export function* readLegacyTorch(input: Input, pass: Pass): Reading<unknown> {
  input.description = DESCRIPTION;
  const plain = () => unpickle(input, new TorchNames(), new Budget());
  if ((yield* plain()) !== LEGACY_MAGIC || (yield* plain()) !== LEGACY_VERSION) {
    throw damagedPickle('its magic number or version is wrong');
  }
  // This describes the machine that wrote it, though storages are little-endian on all.
  yield* plain();
  const contents = yield* Contents.read(input, pass);
  const keys = yield* plain();
  const { storages } = contents;
  const isList =
    Array.isArray(keys) && keys.length === storages.size && new Set(keys).size === keys.length;
  if (!isList || !keys.every((key) => storages.has(key))) {
    throw damagedPickle('its list of storages does not match its tensors');
  }
  const inFileOrder = keys.map((key) => storages.get(key) as Storage);
  input.expect(inFileOrder.reduce((total, { bytes }) => total + 8 + bytes, 0));
  contents.checkFitsMemory();
  for (const { key, unit, bytes } of inFileOrder) {
    if (readInteger(yield* input.take(8), 0, 8) * unit !== bytes) {
      throw damagedPickle(`the storage ${show(key)} has the wrong size`);
    }
    yield* contents.wants(key) ? contents.load(key, input, false) : input.skip(bytes);
  }
  return contents.build();
}
