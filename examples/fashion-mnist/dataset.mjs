import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as rl from 'rushlight';
import { readIdx } from './idx.mjs';
import { CLASSES, normalize } from './model.mjs';

/** The folder of the committed sample. */
export const SAMPLE = fileURLToPath(new URL('sample', import.meta.url));

const isFile = (path) => existsSync(path) && statSync(path).isFile();

async function readFile(folder, name) {
  // Archivers restore a name with a dot, as in train-images.idx3-ubyte, and may add a folder.
  const names = [name, name.replace('-idx', '.idx')].flatMap((each) => [each, `${each}.gz`]);
  const path = [folder, join(folder, name)]
    .flatMap((place) => names.map((each) => join(place, each)))
    .find(isFile);
  if (!path) throw new Error(`there is no ${name} or ${name}.gz in ${folder}`);
  try {
    return { path, ...(await readIdx(readFileSync(path))) };
  } catch (cause) {
    throw new Error(`${path}: ${cause.message}`, { cause });
  }
}

/** The 'train' or 't10k' files in `folder`, as a dataset of `[image, label]`. */
export async function loadFashionMnist(folder, split) {
  const images = await readFile(folder, `${split}-images-idx3-ubyte`);
  const labels = await readFile(folder, `${split}-labels-idx1-ubyte`);
  const [count, ...size] = images.shape;
  if (!count || `${size}` !== '28,28') {
    throw new Error(`${images.path}: expected 28x28 images, not shape [${images.shape}]`);
  }
  if (`${labels.shape}` !== `${count}`) {
    throw new Error(`${labels.path}: expected ${count} labels, not shape [${labels.shape}]`);
  }
  const stray = labels.values.find((label) => label >= CLASSES.length);
  if (stray) throw new Error(`${labels.path}: label ${stray} is not one of the 10 classes`);
  return rl.scope(
    () =>
      new rl.data.TensorDataset(
        normalize(rl.tensor(images.values, { shape: [count, 1, 28, 28] })),
        rl.tensor(labels.values, { dtype: 'int64' }),
      ),
  );
}
