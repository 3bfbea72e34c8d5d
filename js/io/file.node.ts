import type { Stats } from 'node:fs';
import { RushlightError } from '../runtime/errors';
import type { Request } from './input';
import type { Stream } from './source';

type FileSystem = typeof import('node:fs');
type Paths = typeof import('node:path');

const BUFFER_BYTES = 2 ** 20;
const MOST_READ_BYTES = 2 ** 23;
const RETRY_MILLISECONDS = [10, 30, 100, 300, 600, 1000];

/** @internal */
export const toPath = (place: string): string =>
  /^file:/i.test(place) ? require('node:url').fileURLToPath(place) : place;

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

/** @internal Null in browsers. */
export const openFile: ((place: string) => Promise<Stream>) | null = async (place) => {
  const fs: FileSystem = require('node:fs');
  const file = await fs.promises.open(toPath(place));
  // The size is the open file's, since a save may put another file at the path at any time.
  const stats = await file.stat().catch((error) => file.close().then(() => Promise.reject(error)));
  const canSeek = stats.isFile();
  const size = canSeek ? stats.size : Infinity;
  const buffer = new Uint8Array(Math.min(BUFFER_BYTES, size + 1));
  const read = async ({ at, into }: Request) => {
    const target = into && into.length >= BUFFER_BYTES / 4 ? into : buffer;
    const length = Math.min(target.length, MOST_READ_BYTES);
    const { bytesRead } = await file.read(target, 0, length, canSeek ? at : null);
    return target.subarray(0, bytesRead);
  };
  return { size, canSeek, read, close: () => file.close() };
};

// The file that an ordinary write would reach, which need not exist yet. `..` after a link is left
// to the system, since path.resolve would cancel the two.
function followLinks(given: string): string {
  const fs: FileSystem = require('node:fs');
  const { basename, dirname, isAbsolute, join, sep }: Paths = require('node:path');
  const folder = fs.realpathSync.native(dirname(given));
  const path = join(folder, basename(given));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  const target = fs.readlinkSync(path);
  return followLinks(isAbsolute(target) ? target : folder + sep + target);
}

/** Whether the new file could be given the old one's owner and mode. */
function inherit(descriptor: number, old: Stats): boolean {
  const fs: FileSystem = require('node:fs');
  const { uid, gid, mode } = fs.fstatSync(descriptor);
  try {
    if (uid !== old.uid || gid !== old.gid) fs.fchownSync(descriptor, old.uid, old.gid);
  } catch {
    return false;
  }
  // The umask has narrowed the mode that the file was made with.
  if (mode !== old.mode) fs.fchmodSync(descriptor, old.mode);
  return true;
}

// On Windows, a virus scanner or an indexer holds a new file for a moment.
async function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  for (const milliseconds of RETRY_MILLISECONDS) {
    try {
      return await attempt();
    } catch (error) {
      if (!/^(EPERM|EACCES|EBUSY)$/.test(codeOf(error))) throw error;
      await require('node:timers/promises').setTimeout(milliseconds);
    }
  }
  return attempt();
}

async function flush(path: string, flags: string): Promise<void> {
  const file = await (require('node:fs') as FileSystem).promises.open(path, flags);
  await file.sync().finally(() => file.close());
}

async function renameOver(temporary: string, path: string): Promise<void> {
  const fs: FileSystem = require('node:fs');
  await patiently(() => flush(temporary, 'r+'));
  await patiently(() => fs.promises.rename(temporary, path));
  // The rename outlasts a power cut only once the folder is flushed, which not all systems allow.
  await flush(require('node:path').dirname(path), 'r').catch((error) => {
    if (/^(EIO|ENOSPC)$/.test(codeOf(error))) throw error;
  });
}

async function copyInto(temporary: string, path: string): Promise<void> {
  const fs: FileSystem = require('node:fs');
  const { pipeline } = require('node:stream/promises');
  await pipeline(fs.createReadStream(temporary), fs.createWriteStream(path));
  await flush(path, 'a');
  await fs.promises.unlink(temporary);
}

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
    // This also refuses a loop of links.
    const old = fs.statSync(toPath(place), { throwIfNoEntry: false });
    if (old && !old.isFile()) throw new Error('it is not an ordinary file');
    const path = followLinks(toPath(place));
    // The name is short, so that any valid path leaves room for it.
    const name = `.rushlight-${require('node:crypto').randomUUID()}.tmp`;
    temporary = require('node:path').join(path, '..', name) as string;
    const descriptor = fs.openSync(temporary, 'wx', old?.mode);
    let finish = renameOver;
    try {
      // Only writing into another user's file keeps it theirs.
      if (old && !inherit(descriptor, old)) finish = copyInto;
      produce((bytes) => fs.writeFileSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
    const written = temporary;
    const commit = () => finish(written, path);
    lastSave = lastSave.then(commit, commit);
    await lastSave;
  } catch (cause) {
    if (temporary) await fs.promises.unlink(temporary).catch(() => {});
    if (cause instanceof RushlightError) throw cause;
    const reason =
      codeOf(cause) === 'ENOENT' ? 'its folder does not exist' : (cause as Error).message;
    throw new RushlightError('IO', `save: cannot write '${place}': ${reason}`, { cause });
  }
}
