// The op reference page.
import { dirname, relative } from 'node:path';
import { NAMESPACES } from './parse.mjs';

const cell = (text) => text.replaceAll('|', '\\|');

function forms(op) {
  const spellings = {
    function: `rl.${op.name}`,
    method: `t.${op.name}`,
    functional: `F.${op.name}`,
    ...Object.fromEntries(NAMESPACES.map((space) => [space, `rl.${space}.${op.name}`])),
    inPlace: `t.${op.name}_`,
    out: '{out}',
    factory: '{requiresGrad}',
  };
  return op.forms.map((form) => `\`${spellings[form]}\``).join(', ');
}

// These read their arguments in JavaScript and then call an internal op, so they have no declaration
// of their own.
const WRAPPED = [
  {
    file: 'src/ops/joining/einsum.c',
    name: 'einsum',
    schema: 'einsum(string equation, Tensor... operands) -> Tensor',
    description:
      "Sums products of elements as an equation such as `'bij,bjk->bik'` says. Operands are contracted from left to right.",
    forms: ['function'],
  },
  {
    file: 'src/ops/indexing/nonzero.c',
    name: 'nonzero',
    schema: 'nonzero(Tensor input, *, bool asTuple=false) -> Tensor',
    description:
      'The indices of the elements that are not zero, one in each row. With `asTuple`, an array of one tensor for each dimension.',
    forms: ['function', 'method', 'out'],
  },
  {
    file: 'src/ops/sorting/unique.c',
    name: 'unique',
    schema:
      'unique(Tensor input, bool sorted=true, bool returnInverse=false, bool returnCounts=false, int? dim=null) -> Tensor',
    description:
      'The distinct values, always in order. With `returnInverse` or `returnCounts`, an array of the values and those.',
    forms: ['function', 'method'],
  },
];

export function reference(ops) {
  const published = [...ops.filter((op) => op.forms.length > 0), ...WRAPPED];
  const familyOf = (op) => dirname(relative('src/ops', op.file));
  const sections = [...new Set(published.map(familyOf))].map((family) => {
    const rows = published
      .filter((op) => familyOf(op) === family)
      .sort((a, b) => a.name.localeCompare(b.name, 'en'))
      .map((op) => `| \`${cell(op.schema)}\` | ${cell(op.description)} | ${forms(op)} |`);
    const title = family[0].toUpperCase() + family.slice(1);
    return `## ${title}\n\n| Op | Result | Forms |\n| --- | --- | --- |\n${rows.join('\n')}\n`;
  });
  return `# Op reference

The build generates this page from the op declarations. \`t\` is a tensor and \`F\` is \`rl.nn.functional\`.

Parameters come by position or by name in one trailing object; those after \`*\` come by name only. A type
that ends in \`?\` also takes \`null\`, and one that ends in \`...\` may be spread. An \`Operand\` or a \`Datum\` is a
tensor, number, bigint or boolean. \`Lengths\` are a tensor or an array of integers. One integer stands for a list of them.

${sections.join('\n')}`;
}
