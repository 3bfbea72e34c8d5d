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
    ? `[${op.fields.map((f) => label(`${f}: Tensor`)).join(', ')}] & { ${op.fields.map((f) => `${f}: Tensor`).join('; ')} }`
    : { tensor: 'Tensor', list: 'Tensor[]', bool: 'boolean', nothing: 'void' }[op.returns];

// `var` may name a property, but not a parameter or an item of a tuple.
const label = (declared) => declared.replace(/^var\b/, 'variance');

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
    const list = positional.slice(0, count).map((p) => label(field(p, complete && isOptional(p))));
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
import * as signatures from './signatures';
`;

const signaturesOf = (group) => `[${group.map((op) => `signatures.op_${op.id}`).join(', ')}]`;

export function functions(ops) {
  // Names such as `var` are reserved words, so each is declared with a prefix and exported without.
  const parts = [...groupByName(ops)].map(
    ([name, group]) => `${comment(group[0].description)}
const op_${name} = /* @__PURE__ */ bindFunction(${signaturesOf(group)}) as {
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

// Each signature is a constant of its own, so a bundle holds only those of the ops that its
// JavaScript calls. Most parameters recur, and are written once.
export function signatures(ops) {
  const params = new Map();
  const nameOf = ({ mutated, layoutOnly, label, ...param }) => {
    const text = literal(param);
    if (!params.has(text)) params.set(text, `param${params.size}`);
    return params.get(text);
  };
  const constants = ops.map(({ id, index, name, returns, fields, forms, params: own }) => {
    const takesOut = forms.includes('out');
    const rest = literal({ name, returns, fields, takesOut, isFactory: forms.includes('factory') });
    return `export const op_${id}: Signature = { index: ${index}, params: [${own.map(nameOf)}],${rest.slice(1)};`;
  });
  const choices = ops.flatMap((op) =>
    op.params.flatMap((param, i) => (param.choices ? [[`${op.name} ${i}`, param.choices]] : [])),
  );
  return `import type { Param, Signature } from '../tensor/arguments';
${[...params].map(([text, name]) => `const ${name}: Param = ${text};`).join('\n')}
${constants.join('\n')}
/** The strings that a parameter takes, by the name of its op and its place. */
export const CHOICES: Record<string, readonly string[]> = ${JSON.stringify(Object.fromEntries(choices.reverse()))};
`;
}

/** The JavaScript copy of the table in src/core/dtype.c. */
export function dtypes(source) {
  const rows = [...source.matchAll(/^ +\{"(\w+)", (\d+), RL_(\w+),/gm)];
  return `/** The type of a tensor's elements. */
export type DType = ${rows.map(([, name]) => `'${name}'`).join(' | ')};
/** @internal Indexed by rl_dtype. */
export const DTYPES: readonly DType[] = ${literal(rows.map(([, name]) => name))};
/** @internal */
export const DTYPE_TABLE: Record<DType, { size: number; kind: 'boolean' | 'integral' | 'floating' | 'complex' }> = {
${rows.map(([, name, size, kind]) => `  ${name}: { size: ${size}, kind: '${kind.toLowerCase()}' },`).join('\n')}
};
`;
}
