// The TypeScript side of each op: its signature for the binder, and its functions and methods.

const TYPES = {
  tensor: 'Tensor',
  operand: 'Operand',
  datum: 'Operand',
  lengths: 'Tensor | Ints',
  tensors: 'readonly Tensor[]',
  int: 'Int',
  float: 'number',
  bool: 'boolean',
  optionalBool: 'boolean',
  dtype: 'DType',
  generator: 'Generator',
};

function typeOf(param) {
  const type =
    param.only ??
    (param.ofFloats && 'number | readonly number[]') ??
    param.choices?.map((choice) => `'${choice}'`).join(' | ') ??
    TYPES[param.type] ??
    (param.holes ? 'number | readonly (number | null)[]' : 'Ints');
  return param.nullable ? `${type} | null` : type;
}

const resultOf = (op) =>
  op.returns === 'tuple'
    ? `[${op.fields.map((f) => `${f}: Tensor`).join(', ')}] & { ${op.fields.map((f) => `${f}: Tensor`).join('; ')} }`
    : { tensor: 'Tensor', list: 'Tensor[]', bool: 'boolean', nothing: 'void' }[op.returns];

const isOptional = (param) => 'fallback' in param;
const field = (param, optional) => `${param.name}${optional ? '?' : ''}: ${typeOf(param)}`;

// One overload for each point at which the caller may switch from positions to names.
function overloads(op, form) {
  const params = form === 'function' ? op.params : op.params.slice(1);
  const positional = params.filter((param) => !param.keywordOnly);
  const extras = [];
  if (form !== 'inPlace' && op.forms.includes('out')) {
    extras.push(`out?: ${op.returns === 'tuple' ? 'readonly Tensor[]' : 'Tensor'}`);
  }
  if (op.forms.includes('factory')) extras.push('requiresGrad?: boolean');

  const lists = [];
  const firstNameable = positional[0]?.type === 'tensor' && form === 'function' ? 1 : 0;
  for (let count = positional.length; count >= firstNameable; count--) {
    const rest = params.slice(count);
    const named = [...rest.map((param) => field(param, isOptional(param))), ...extras];
    const required = rest.some((param) => !isOptional(param));
    const complete = count === positional.length && !required;
    const list = positional.slice(0, count).map((p) => field(p, complete && isOptional(p)));
    const options = `{ ${named.join('; ')} }`;
    lists.push(named.length ? [...list, `options${complete ? '?' : ''}: ${options}`] : list);
    const last = positional[count - 1];
    if (count === positional.length && last?.spread) {
      const items = last.type === 'ints' ? 'number[]' : 'Tensor[]';
      lists.push([...list.slice(0, -1), `...${last.name}: ${items}`]);
      if (named.length) lists.push([...list.slice(0, -1), `...args: [...${items}, ${options}]`]);
    }
  }
  return lists.map(
    (list) => `(${list.join(', ')}): ${form === 'inPlace' ? 'this' : resultOf(op)};`,
  );
}

const comment = (text) => `/** ${text.replaceAll('*/', '* /')} */`;

function members(group, form, prefix = '') {
  return group.flatMap((op) => {
    const named = op.forms.includes('function') || op.forms.includes('method');
    const text = form === 'inPlace' && named ? `In place: ${op.description}` : op.description;
    return overloads(op, form).map((overload) => `  ${comment(text)}\n  ${prefix}${overload}`);
  });
}

const groupByName = (ops) =>
  ops.reduce((map, op) => map.set(op.name, [...(map.get(op.name) ?? []), op]), new Map());

const HEADER = `import { bindFunction, bindMethod } from '../tensor/binder';
import type { Generator } from '../runtime/random';
import type { DType } from '../runtime/dtypes';
import type { Int, Ints, Operand } from '../tensor/arguments';
import type { Tensor } from '../tensor/tensor';
import { SIGNATURES } from './signatures';
`;

const signaturesOf = (group) => `[${group.map((op) => `SIGNATURES[${op.index}]`).join(', ')}]`;

export function functions(ops) {
  // Names such as `var` are reserved words, so each is declared with a prefix and exported without.
  const parts = [...groupByName(ops)].map(
    ([name, group]) => `${comment(group[0].description)}
const op_${name} = bindFunction(${signaturesOf(group)}) as {
${members(group, 'function').join('\n')}
};
export { op_${name} as ${name} };`,
  );
  return `${HEADER}\n${parts.join('\n')}\nexport {};\n`;
}

export function methods(ops) {
  const entries = ['method', 'inPlace'].flatMap((form) =>
    [...groupByName(ops.filter((op) => op.forms.includes(form)))].map(([name, group]) => ({
      name: form === 'inPlace' ? `${name}_` : name,
      group,
      form,
    })),
  );
  return `${HEADER}
export interface OpMethods {
${entries.flatMap(({ name, group, form }) => members(group, form, name)).join('\n')}
}
/** @internal */
export const opMethods = {
${entries.map((e) => `  ${e.name}: bindMethod(${signaturesOf(e.group)}, ${e.form === 'inPlace'}),`).join('\n')}
};
`;
}

function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'number') return String(value);
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  const fields = Object.entries(value).filter(
    ([key, item]) => key === 'fallback' || (item !== false && item !== undefined),
  );
  return `{ ${fields.map(([key, item]) => `${key}: ${literal(item)}`).join(', ')} }`;
}

// Most parameters and kinds of result recur, so each is written once and referred to by its place.
// That keeps the table small, and quick to load.
export function signatures(ops) {
  const params = [];
  const traits = [];
  const placeIn = (table, value) => {
    const text = literal(value);
    return table.includes(text) ? table.indexOf(text) : table.push(text) - 1;
  };
  const rows = ops.map(({ name, returns, fields, forms, params: own }) =>
    literal([
      name,
      placeIn(traits, {
        returns,
        fields,
        takesOut: forms.includes('out'),
        isFactory: forms.includes('factory'),
      }),
      own.map(({ mutated, ...param }) => placeIn(params, param)),
    ]),
  );
  return `import type { Param, Signature } from '../tensor/arguments';
const PARAMS: Param[] = [\n${params.join(',\n')}\n];
const TRAITS: Omit<Signature, 'index' | 'name' | 'params'>[] = [\n${traits.join(',\n')}\n];
const ROWS: [name: string, traits: number, params: number[]][] = [\n${rows.join(',\n')}\n];
/** @internal */
export const SIGNATURES: readonly Signature[] = ROWS.map((row, index) => {
  const { returns, fields, takesOut, isFactory } = TRAITS[row[1]];
  const params = row[2].map((place) => PARAMS[place]);
  return { index, name: row[0], params, returns, fields, takesOut, isFactory };
});
`;
}
