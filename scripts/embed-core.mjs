// Wraps the compiled core as JavaScript, which no bundler can lose.
// Usage: embed-core.mjs node VARIANT, or embed-core.mjs browser VARIANT...
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { encodeLzma } from './encode-lzma.mjs';

const [platform, ...variants] = process.argv.slice(2);
const read = (variant) => readFileSync(`build/core-${variant}.wasm`);

mkdirSync(`dist/${platform}`, { recursive: true });

if (platform === 'node') {
  const [variant] = variants;
  const base64 = read(variant).toString('base64');
  writeFileSync(`dist/node/core-${variant}.js`, `module.exports = "${base64}";\n`);
} else {
  // The variants differ little, so in one stream the second costs only a few kilobytes. The one that
  // most browsers run comes first, since decoding stops at the end of the one that is wanted.
  const order = ['relaxed', 'simd128'].filter((variant) => variants.includes(variant));
  const cores = order.map(read);
  let end = 0;
  const spans = Object.fromEntries(
    order.map((variant, i) => {
      end += cores[i].length;
      return [variant, [end - cores[i].length, end]];
    }),
  );
  const stream = encodeLzma(Buffer.concat(cores)).toString('base64');
  writeFileSync('dist/browser/core.mjs', `export default ${JSON.stringify({ spans, stream })};\n`);
}
