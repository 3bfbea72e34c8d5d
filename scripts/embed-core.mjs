// Wraps the compiled core as JavaScript, which no bundler can lose.
// Usage: embed-core.mjs node VARIANT, or embed-core.mjs browser VARIANT...
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { compress } from 'lzma1';
import { unpack } from '../js/runtime/unpack.mjs';

const LZMA_LEVEL = 5;

const [platform, ...variants] = process.argv.slice(2);
const read = (variant) => readFileSync(`build/core-${variant}.wasm`);

mkdirSync(`dist/${platform}`, { recursive: true });

if (platform === 'node') {
  const [variant] = variants;
  const base64 = read(variant).toString('base64');
  writeFileSync(`dist/node/core-${variant}.js`, `module.exports = "${base64}";\n`);
} else {
  // LZMA is a sixth smaller than gzip, and in one stream the second variant costs a few kilobytes.
  const cores = variants.map(read);
  let end = 0;
  const spans = Object.fromEntries(
    variants.map((variant, i) => {
      end += cores[i].length;
      return [variant, [end - cores[i].length, end]];
    }),
  );
  const stream = Buffer.from(compress(Buffer.concat(cores), LZMA_LEVEL));
  // Browsers that run the first variant need only the head of the stream.
  const { used } = unpack(stream, cores[0].length);
  const write = (name, value) =>
    writeFileSync(`dist/browser/${name}.mjs`, `export default ${JSON.stringify(value)};\n`);
  write('core-rest', stream.toString('base64', used));
  write('core', { spans, head: stream.toString('base64', 0, used) });
}
