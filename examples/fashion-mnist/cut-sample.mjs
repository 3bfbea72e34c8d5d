// Writes sample/ from the full Fashion-MNIST files: node cut-sample.mjs DIR
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { readIdx } from './idx.mjs';

const COUNTS = { train: 4000, t10k: 1000 };

const folder = process.argv[2];
if (!folder) throw new Error('name the folder that has the four gzipped files');

for (const [split, count] of Object.entries(COUNTS)) {
  for (const name of [`${split}-images-idx3-ubyte.gz`, `${split}-labels-idx1-ubyte.gz`]) {
    const { shape, values } = await readIdx(readFileSync(join(folder, name)));
    const header = Buffer.alloc(4 + 4 * shape.length);
    header.set([0, 0, 0x08, shape.length]);
    for (const [dim, size] of shape.with(0, count).entries())
      header.writeUInt32BE(size, 4 + 4 * dim);
    const bytes = Buffer.concat([header, values.subarray(0, (values.length / shape[0]) * count)]);
    writeFileSync(new URL(`sample/${name}`, import.meta.url), gzipSync(bytes, { level: 9 }));
  }
}
