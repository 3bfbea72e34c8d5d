// Turns the RL_OP declarations into C, TypeScript and the reference page. A file is rewritten only
// when its text changes, which keeps builds incremental.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as c from './emit-c.mjs';
import { reference } from './emit-reference.mjs';
import * as ts from './emit-ts.mjs';
import { parseOps } from './parse.mjs';

function write(path, text) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const sources = new Map(
  readdirSync('src/ops', { recursive: true })
    .filter((file) => /\.(c|h|inc)$/.test(file))
    .sort()
    .map((file) => [`src/ops/${file}`, readFileSync(join('src/ops', file), 'utf8')]),
);

const ops = [...sources]
  .flatMap(([file, source]) => parseOps(source, file))
  .map((op, index) => ({ ...op, index }));

function mentionedOps(source) {
  const included = [...source.matchAll(/#include "(ops\/.+)"/g)].map(([, h]) =>
    sources.get(`src/${h}`),
  );
  const words = new Set([source, ...included].join('\n').match(/\w+/g));
  return ops.filter(({ id }) =>
    [`rl_${id}`, `rl_${id}_`, `rl_${id}_args`, `rl_op_${id}`].some((word) => words.has(word)),
  );
}

for (const [file, source] of sources) {
  if (!file.endsWith('.c')) continue;
  const needed = new Set([...ops.filter((op) => op.file === file), ...mentionedOps(source)]);
  write(`build/generated/${file.replace(/\.c$/, '.ops.h')}`, c.declarations([...needed]));
}
write('build/generated/ops.h', c.declarations(ops));
write('build/generated/table.c', c.table(ops));
write('build/generated/ops.json', JSON.stringify(ops));
write('build/generated/ops.md', reference(ops));

const withForm = (form) => ops.filter((op) => op.forms.includes(form));
write('js/generated/signatures.ts', ts.signatures(ops));
write('js/generated/functions.ts', ts.functions(withForm('function')));
write('js/generated/functional.ts', ts.functions(withForm('functional')));
write('js/generated/internal.ts', ts.functions(ops.filter((op) => op.forms.length === 0)));
write('js/generated/methods.ts', ts.methods(ops));
