// Writes calls as the text that tests/native/replay.c reads, one call per line.
//
//   node tests/hardening/script.js samples
//   node tests/hardening/script.js hostile SEED COUNT
const { once } = require('node:events');
const { DTYPES, isTensor, sampleCalls } = require('./calls');
const { hostileCalls } = require('./hostile');

const NO_INT = '-9223372036854775808';
const counted = (items) => [items.length, ...items];

function tensorWords(value, type) {
  if (value === null) return ['none'];
  if (typeof value === 'boolean') return ['bool', Number(value)];
  if (!isTensor(value)) {
    const isInteger =
      typeof value === 'bigint' || (type === 'operand' && Number.isSafeInteger(value));
    return [isInteger ? 'int' : 'float', value];
  }
  if ('slot' in value) return ['slot', value.slot];
  const { dtype, grad, shape, strides, offset, storage } = value;
  const layout = [...counted(shape), ...counted(strides), offset];
  return ['new', DTYPES.indexOf(dtype), Number(grad), ...layout, ...counted(storage.map(Number))];
}

function valueWords(param, value) {
  switch (param.type) {
    case 'tensor':
    case 'operand':
    case 'datum':
    case 'lengths':
      return tensorWords(value, param.type);
    case 'tensors':
      return [value?.length ?? 0, ...(value ?? []).flatMap((item) => tensorWords(item))];
    case 'ints': {
      if (value === null) return [-1];
      if (param.ofFloats)
        return counted(new BigInt64Array(Float64Array.from([value].flat()).buffer));
      const list = [value].flat().map((item) => item ?? NO_INT);
      return counted(param.length && list.length === 1 ? Array(param.length).fill(list[0]) : list);
    }
    case 'float':
      return [value === null ? 'none' : Number(value)];
    case 'dtype':
      return [DTYPES.indexOf(value)];
    case 'choice':
      return [value === null ? NO_INT : param.choices.indexOf(value)];
    case 'generator':
      return [];
    default:
      return [value === null ? NO_INT : Number(value)];
  }
}

const lineOf = ({ op, form, values, out, slot, backward }) =>
  [
    ...[op.id, op.index, form, slot, Number(backward)],
    ...op.params.flatMap((param, i) => valueWords(param, values[i])),
    ...(out ? tensorWords(out) : []),
  ].join(' ');

// The sweep is quadratic in a call's allocations, and a complex call is made of many real ones that
// are swept already. So each op has one.
function sweptCalls() {
  const swept = new Set();
  const isComplex = (value) => isTensor(value) && value.dtype.startsWith('complex');
  return sampleCalls().filter(
    ({ op, values }) => !values.flat().some(isComplex) || (!swept.has(op) && swept.add(op)),
  );
}

async function main([kind, seed, count]) {
  for (const call of kind === 'samples'
    ? sweptCalls()
    : hostileCalls(Number(seed), Number(count))) {
    if (!process.stdout.write(`${lineOf(call)}\n`)) await once(process.stdout, 'drain');
  }
}

main(process.argv.slice(2));
