// The C side of each op: its argument struct, its functions and the dispatch table.
import { snakeCase } from './parse.mjs';

// The C type, the member of rl_value, and the letter in rl_op.kinds.
const TYPES = {
  tensor: ['rl_tensor *', 'tensor', 'T'],
  operand: ['rl_tensor *', 'tensor', 'T'],
  datum: ['rl_tensor *', 'tensor', 'T'],
  lengths: ['rl_tensor *', 'tensor', 'T'],
  tensors: ['rl_tensors ', 'tensors', 'L'],
  int: ['int64_t ', 'integer', 'i'],
  optionalBool: ['int64_t ', 'integer', 'i'],
  ints: ['rl_ints ', 'ints', 'l'],
  float: ['double ', 'real', 'f'],
  bool: ['bool ', 'flag', 'b'],
  choice: ['int64_t ', 'integer', 'c'],
  dtype: ['rl_dtype ', 'dtype', 'd'],
  generator: ['rl_generator *', 'generator', 'g'],
};

const declare = (param) => TYPES[param.type][0] + snakeCase(param.name);
const returnsMany = (op) => op.returns === 'list' || op.returns === 'tuple';

function functionsOf(op) {
  const type = returnsMany(op) ? 'rl_tensors ' : 'rl_tensor *';
  const params = op.params.map(declare).join(', ') || 'void';
  const forms = op.forms.includes('inPlace') ? [false, true] : [false];
  return forms.map((inPlace) => ({
    inPlace,
    signature: `${type}rl_${op.id}${inPlace ? '_' : ''}(${params})`,
  }));
}

function schemaFields(op) {
  const kinds = op.params.map((param) => (param.mutated ? 'M' : TYPES[param.type][2]));
  const setOf = (has) => op.params.reduce((set, param, i) => set | (has(param, i) ? 1 << i : 0), 0);
  return [
    `.name = "${op.name}"`,
    `.kinds = "${kinds.join('')}"`,
    `.param_names = "${op.params.map((param) => param.name).join(' ')}"`,
    ...(op.savedIf.some(Boolean) ? [`.saved_if = (const uint16_t[]){${op.savedIf}}`] : []),
    `.optional = ${setOf((param) => param.nullable)}`,
    `.layouts = ${setOf((param) => param.layoutOnly)}`,
    `.cast_params = ${setOf((_, i) => op.casts.includes(i))}`,
    `.saved_results = ${op.savedResults}`,
  ].join(', ');
}

// Ops that share a parameter name must list its choices in the same order, or C refuses the pair.
const choiceConstants = (op) =>
  op.params.flatMap(({ name, label = name, choices = [] }) =>
    choices.map((choice, index) => {
      const constant = `RL_${snakeCase(label)}_${snakeCase(choice)}`.replace(/\W/g, '_');
      return `#define ${constant.toUpperCase()} ${index}`;
    }),
  );

export function declarations(ops) {
  const lines = ops.flatMap((op) => [
    `#define RL_SCHEMA_${op.id} ${schemaFields(op)}`,
    ...choiceConstants(op),
    `typedef struct { ${op.params.map((p) => `_Alignas(16) ${declare(p)};`).join(' ')} } rl_${op.id}_args;`,
    `extern const rl_op rl_op_${op.id};`,
    ...functionsOf(op).map(({ signature }) => `${signature};`),
  ]);
  return `#pragma once\n${lines.join('\n')}\n`;
}

export function table(ops) {
  const definitions = ops.flatMap((op) =>
    functionsOf(op).map(({ signature, inPlace }) => {
      const names = op.params.map((param) => snakeCase(param.name));
      return [
        `${signature} {`,
        `  rl_value slots[${names.length || 1}]${names.length ? '' : ' = {0}'};`,
        ...op.params.map((p, i) => `  slots[${i}].${TYPES[p.type][1]} = ${names[i]};`),
        `  return rl_dispatch${returnsMany(op) ? '' : '_one'}(&rl_op_${op.id}, slots, ${inPlace ? names[0] : 'NULL'}, ${inPlace});`,
        '}',
      ].join('\n');
    }),
  );
  const entries = ops.map((op) => `&rl_op_${op.id}`).join(', ');
  return `#include "ops/op.h"\n${definitions.join('\n')}\nconst rl_op *const rl_ops[] = {${entries}, NULL};\n`;
}
