// Wraps one variant of the compiled core as JavaScript, which no bundler can lose. The browser's copy
// is gzipped first, because base64 text compresses much worse than the bytes that it stands for.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

const variant = process.argv[2];
const wasm = readFileSync(`build/core-${variant}.wasm`);

for (const folder of ['dist/browser', 'dist/node']) mkdirSync(folder, { recursive: true });
writeFileSync(
  `dist/browser/core-${variant}.mjs`,
  `export default "${gzipSync(wasm, { level: 9 }).toString('base64')}";\n`,
);
writeFileSync(`dist/node/core-${variant}.js`, `module.exports = "${wasm.toString('base64')}";\n`);
