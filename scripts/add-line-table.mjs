// Appends the table of source lines that js/runtime/frames.ts reads to a core with a source map.
// Usage: node add-line-table.mjs IN OUT
import { readFileSync, writeFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { dirname, relative, resolve } from 'node:path';

const [input, output] = process.argv.slice(2);
const wasm = readFileSync(input);
const map = new SourceMap(JSON.parse(readFileSync(`${input}.map`, 'utf8')));

// A module's source map has one line, whose columns are offsets in the file.
const sources = [];
const rows = [];
for (let offset = 0; offset < wasm.length; offset++) {
  const { generatedColumn, originalSource, originalLine } = map.findEntry(0, offset);
  if (generatedColumn !== offset || originalSource === undefined) continue;
  if (!sources.includes(originalSource)) sources.push(originalSource);
  rows.push([offset, sources.indexOf(originalSource), originalLine + 1]);
}
const files = sources.map((source) => relative('.', resolve(dirname(input), source)));

const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >>> 7)]);
const sized = (...parts) => {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(leb128(bytes.length)), bytes]);
};

const table = Buffer.from(JSON.stringify({ files, rows }));
const section = sized(sized(Buffer.from('rushlight.lines')), table);
writeFileSync(output, Buffer.concat([wasm, Buffer.from([0]), section]));
