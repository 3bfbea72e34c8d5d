// Wraps the compiled core as JavaScript, which no bundler can lose.
// Usage: embed-core.mjs node VARIANT, or embed-core.mjs browser VARIANT...
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { compress } from 'lzma1';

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
  const stream = Buffer.from(compress(Buffer.concat(cores), LZMA_LEVEL)).toString('base64');
  writeFileSync('dist/browser/core.mjs', `export default ${JSON.stringify({ spans, stream })};\n`);
}
