// The op reference page.
import { dirname, relative } from 'node:path';

const cell = (text) => text.replaceAll('|', '\\|');

function forms(op) {
  const spellings = {
    function: `rl.${op.name}`,
    method: `t.${op.name}`,
    functional: `F.${op.name}`,
    inPlace: `t.${op.name}_`,
    out: '{out}',
    factory: '{requiresGrad}',
  };
  return op.forms.map((form) => `\`${spellings[form]}\``).join(', ');
}

export function reference(ops) {
  const published = ops.filter((op) => op.forms.length > 0);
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
