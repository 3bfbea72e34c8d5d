// @ts-check
// Wraps a variant of the compiled core as JavaScript, which no bundler can lose.
// Usage: embed-core.mjs simd128|relaxed
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

const variant = process.argv[2];
const core = readFileSync(`build/core-${variant}.wasm`);

for (const folder of ['dist/browser', 'dist/node']) mkdirSync(folder, { recursive: true });
writeFileSync(variant === 'relaxed' ? 'dist/core-relaxed.wasm' : 'dist/core.wasm', core);
// A server's gzip wins back what base64 adds to packed bytes, but packs base64 of plain ones badly.
const packed = gzipSync(core, { level: 9 }).toString('base64');
writeFileSync(`dist/browser/core-${variant}.mjs`, `export default "${packed}";\n`);
writeFileSync(`dist/node/core-${variant}.js`, `module.exports = "${core.toString('base64')}";\n`);
