// Turns the RL_OP declarations into C, TypeScript and the reference page. A file is rewritten only
// when its text changes, which keeps builds incremental.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkComposition } from './check-composition.mjs';
import * as c from './emit-c.mjs';
import { reference } from './emit-reference.mjs';
import * as ts from './emit-ts.mjs';
import { NAMESPACES, parseOps } from './parse.mjs';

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

const headers = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.h') && !file.startsWith('ops'))
  .map((file) => [`src/${file}`, readFileSync(join('src', file), 'utf8')]);

const problems = checkComposition(ops, sources, new Map(headers));
if (problems.length > 0) {
  console.error(problems.join('\n'));
  process.exit(1);
}

const withHeaders = (source) => [
  source,
  ...[...source.matchAll(/#include "(ops\/.+)"/g)].flatMap(([, header]) =>
    withHeaders(sources.get(`src/${header}`) ?? ''),
  ),
];

function mentionedOps(source) {
  const words = new Set(withHeaders(source).join('\n').match(/\w+/g));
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
for (const space of NAMESPACES) write(`js/generated/${space}.ts`, ts.functions(withForm(space)));
write('js/generated/dtypes.ts', ts.dtypes(readFileSync('src/core/dtype.c', 'utf8')));
write('js/generated/internal.ts', ts.functions(ops.filter((op) => op.forms.length === 0)));
write('js/generated/methods.ts', ts.methods(ops));
