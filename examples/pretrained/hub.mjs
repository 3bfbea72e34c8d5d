// Finds a model's files in a folder, or downloads them from Hugging Face once.
import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SingleBar } from 'cli-progress';
import ky from 'ky';

const HUB = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rushlight', 'models');

const megabytes = (bytes) => Math.ceil(bytes / 1e6);

// fetch drops the token when a redirect leaves the hub, as those to large files do.
const HEADERS = {
  'accept-encoding': 'identity',
  authorization: process.env.HF_TOKEN ? `Bearer ${process.env.HF_TOKEN}` : undefined,
};

async function checkSafetensors(file, start) {
  const { size } = await file.stat();
  const headerSize = Number(start.readBigUInt64LE());
  if (headerSize > size) throw new Error('the answer is not a whole safetensors file');
  const { buffer } = await file.read({ buffer: Buffer.alloc(headerSize), position: 8 });
  const ends = Object.values(JSON.parse(buffer)).map((entry) => entry.data_offsets?.[1] ?? 0);
  if (8 + headerSize + Math.max(0, ...ends) !== size) throw new Error('the file is cut short');
}

// What enters the cache stays for good. fetch notices a cut answer unless it is compressed.
async function checkWhole(partial, name, headers) {
  const file = await open(partial);
  try {
    const { buffer: start } = await file.read({ buffer: Buffer.alloc(64), position: 0 });
    if (
      /^\s*<(!doctype html|html|head|body)/i.test(start) ||
      /html/.test(headers.get('content-type'))
    ) {
      throw new Error('the answer is a web page');
    }
    if (name.endsWith('.safetensors')) await checkSafetensors(file, start);
    else if (name.endsWith('.json')) JSON.parse(await file.readFile('utf8'));
    else if ((headers.get('content-encoding') ?? 'identity') !== 'identity') {
      throw new Error('the server compressed the file, so it cannot be told whether it is whole');
    }
  } finally {
    await file.close();
  }
}

async function download(url, path) {
  const partial = `${path}.${process.pid}.partial`;
  const bar = new SingleBar({
    format: `${basename(path)} [{bar}] {value}/{total} MB`,
    noTTYOutput: true,
  });
  await mkdir(dirname(path), { recursive: true });
  try {
    const response = await ky(url, { timeout: 300_000, headers: HEADERS });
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
    await checkWhole(partial, path, response.headers);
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
