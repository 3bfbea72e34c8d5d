import { toPath } from '../io/file';

/**
 * Whether a link leads a file beside a model out of its folder. Where the model is itself a link, as
 * in Hugging Face's cache, the folder that it leads to counts too.
 */
export async function isLinkedOutside(model: string, data: string): Promise<boolean> {
  if (/^https?:/i.test(data)) return false;
  const { realpath }: typeof import('node:fs/promises') = require('node:fs/promises');
  const { dirname, join, sep }: typeof import('node:path') = require('node:path');
  try {
    const path = toPath(model);
    const folders = [await realpath(dirname(path)), dirname(await realpath(path))];
    const found = await realpath(toPath(data));
    return !folders.some((folder) => found.startsWith(join(folder, sep)));
  } catch {
    // What cannot be found cannot be read either, and reading it says why.
    return false;
  }
}
