const CHUNK_BYTES = 2 ** 20;

// Chunks of zeros become holes, so that the unused parts of a large heap take no disk space.
function writeParts(fs: typeof import('node:fs'), file: number, parts: Uint8Array[]): void {
  const zeros = Buffer.alloc(CHUNK_BYTES);
  let position = 0;
  for (const part of parts) {
    for (let done = 0; done < part.length; ) {
      const chunk = part.subarray(done, done + CHUNK_BYTES);
      done += zeros.equals(chunk)
        ? chunk.length
        : fs.writeSync(file, chunk, 0, chunk.length, position + done);
    }
    position += part.length;
  }
  fs.ftruncateSync(file, position);
}

/** Writes a dump if RUSHLIGHT_COREDUMP_DIR asks for one, and returns its path. */
export function saveDump(parts: () => Uint8Array[]): string | null {
  const folder = process.env.RUSHLIGHT_COREDUMP_DIR;
  if (!folder) return null;
  const fs: typeof import('node:fs') = require('node:fs');
  const unique = require('node:crypto').randomBytes(3).toString('hex');
  const name = `rushlight-${Date.now()}-${process.pid}-${unique}.coredump`;
  const path: string = require('node:path').resolve(folder, name);
  fs.mkdirSync(folder, { recursive: true });
  // A dump holds the user's data, so only its owner may read it.
  const file = fs.openSync(path, 'wx', 0o600);
  try {
    writeParts(fs, file, parts());
  } catch (error) {
    fs.rmSync(path);
    throw error;
  } finally {
    fs.closeSync(file);
  }
  return path;
}
