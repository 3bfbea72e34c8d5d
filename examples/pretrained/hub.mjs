// Finds a model's files in a folder, or downloads them from Hugging Face once.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SingleBar } from 'cli-progress';
import ky from 'ky';

const HUB = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rushlight', 'models');

const megabytes = (bytes) => Math.ceil(bytes / 1e6);

async function download(url, path) {
  const partial = `${path}.${process.pid}.partial`;
  const bar = new SingleBar({
    format: `${basename(path)} [{bar}] {value}/{total} MB`,
    noTTYOutput: true,
  });
  await mkdir(dirname(path), { recursive: true });
  try {
    const response = await ky(url, { timeout: 300_000 });
    bar.start(megabytes(response.headers.get('content-length')), 0);
    async function* showProgress(chunks) {
      let received = 0;
      for await (const chunk of chunks) {
        received += chunk.length;
        bar.setTotal(Math.max(bar.getTotal(), megabytes(received)));
        bar.update(megabytes(received));
        yield chunk;
      }
    }
    await pipeline(response.body, showProgress, createWriteStream(partial));
    await rename(partial, path);
  } catch (cause) {
    await rm(partial, { force: true });
    const advice = 'or put the files in a folder and pass --model FOLDER';
    throw new Error(`cannot download ${url}: ${cause.message}. Try again, ${advice}`, { cause });
  } finally {
    bar.stop();
  }
}

/** The path of a model's file: in `folder` if one is given, and otherwise in the cache. */
export async function modelFile(repository, name, folder) {
  if (folder) return join(folder, name);
  const path = join(CACHE, repository, name);
  if (!existsSync(path)) await download(`${HUB}/${repository}/resolve/main/${name}`, path);
  return path;
}

export const modelJson = async (repository, name, folder) =>
  JSON.parse(await readFile(await modelFile(repository, name, folder), 'utf8'));
