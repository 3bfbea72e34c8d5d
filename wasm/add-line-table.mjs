// Appends the table of source lines that js/runtime/frames.ts reads to a core built with -g.
// Usage: llvm-dwarfdump --debug-line IN | node add-line-table.mjs IN OUT
import { readFileSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';

const [input, output] = process.argv.slice(2);
const wasm = readFileSync(input);
const CODE_SECTION = 10;

// DWARF addresses count from here, and an engine's frames from the start of the file.
function codeStart() {
  for (let position = 8; ; ) {
    const id = wasm[position++];
    let size = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      more = wasm[position] > 127;
      size |= (wasm[position++] & 127) << shift;
    }
    if (id === CODE_SECTION) return position;
    position += size;
  }
}

const indexed = (unit, pattern) =>
  Object.fromEntries(Array.from(unit.matchAll(pattern), ([, index, ...rest]) => [index, rest]));

const files = [];
const start = codeStart();

function rowsOf(unit) {
  const folders = indexed(unit, /include_directories\[ *(\d+)\] = "(.*)"/g);
  const names = indexed(unit, /file_names\[ *(\d+)\]:\s+name: "(.*)"\s+dir_index: (\d+)/g);
  const fileIndex = (number) => {
    const [name, folder] = names[number];
    const path = join(folders[folder]?.[0] ?? '', name);
    const file = isAbsolute(path) ? relative('.', path) : path;
    return files.includes(file) ? files.indexOf(file) : files.push(file) - 1;
  };
  const rows = Array.from(unit.matchAll(/^(0x\w+) +(\d+) +\d+ +(\d+)(.*)$/gm));
  return rows
    .map(([, address, line, file, flags]) => [
      start + Number(address),
      fileIndex(file),
      flags.includes('end_sequence') ? 0 : Number(line),
    ])
    .filter(([offset]) => offset < wasm.length);
}

const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >>> 7)]);
const sized = (...parts) => {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(leb128(bytes.length)), bytes]);
};

const units = (await text(process.stdin)).split('debug_line[').slice(1);
const rows = units.flatMap(rowsOf).sort((a, b) => a[0] - b[0] || a[2] - b[2]);
if (rows.length === 0) throw new Error(`${input} has no line information`);
const table = Buffer.from(JSON.stringify({ files, rows }));
const section = sized(sized(Buffer.from('rushlight.lines')), table);
writeFileSync(output, Buffer.concat([wasm, Buffer.from([0]), section]));
