import { RushlightError } from '../runtime/errors';
import type { Stream } from './source';

type FileSystem = typeof import('node:fs');

const READ_BYTES = 2 ** 22;

const toPath = (place: string): string =>
  /^file:/i.test(place) ? require('node:url').fileURLToPath(place) : place;

/** @internal Null in browsers. */
export const openFile: ((place: string) => Promise<Stream>) | null = async (place) => {
  const fs: FileSystem = require('node:fs');
  const stats = await fs.promises.stat(toPath(place));
  const file = await fs.promises.open(toPath(place));
  const read = async (into: Uint8Array, position: number | null) =>
    into.subarray(0, (await file.read(into, 0, into.length, position)).bytesRead);
  const size = stats.isFile() ? stats.size : Infinity;
  const buffer = new Uint8Array(Math.min(READ_BYTES, size + 1));
  return {
    size,
    next: () => read(buffer, null),
    slice: stats.isFile() ? (start, end) => read(new Uint8Array(end - start), start) : undefined,
    close: () => file.close(),
  };
};

// Saves take effect in the order of their calls.
let lastSave: Promise<unknown> = Promise.resolve();

/**
 * @internal Writes a temporary file and renames it. `produce` runs before this returns, so the file
 * has the values of the moment without a copy of them; only the wait for the disk is asynchronous.
 */
export async function replaceFile(
  place: string,
  produce: (write: (bytes: Uint8Array) => void) => void,
): Promise<void> {
  const fs: FileSystem = require('node:fs');
  let temporary: string | undefined;
  try {
    const given: string = require('node:path').resolve(toPath(place));
    const old = fs.statSync(given, { throwIfNoEntry: false });
    if (old && !old.isFile()) throw new Error('it is not an ordinary file');
    const path = old ? fs.realpathSync(given) : given;
    // The name is short, so that any valid path leaves room for it.
    const name = `.rushlight-${require('node:crypto').randomUUID()}.tmp`;
    temporary = require('node:path').join(path, '..', name) as string;
    const descriptor = fs.openSync(temporary, 'wx', old?.mode);
    try {
      // The umask has narrowed the mode that the file was made with.
      if (old && fs.fstatSync(descriptor).mode !== old.mode) fs.fchmodSync(descriptor, old.mode);
      produce((bytes) => fs.writeFileSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
    const written = temporary;
    const commit = async () => {
      const file = await fs.promises.open(written, 'r+');
      await file.sync().finally(() => file.close());
      await fs.promises.rename(written, path);
    };
    lastSave = lastSave.then(commit, commit);
    await lastSave;
  } catch (cause) {
    if (temporary) await fs.promises.unlink(temporary).catch(() => {});
    if (cause instanceof RushlightError) throw cause;
    const { code, message } = cause as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'its folder does not exist' : message;
    throw new RushlightError('IO', `save: cannot write '${place}': ${reason}`, { cause });
  }
}
