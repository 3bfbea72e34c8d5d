// Prints the op table's samples as JSON, for ops.py to run through PyTorch.
const { Spec } = require('../ops/specs');
const { inputsDigest, seededValues, table } = require('../ops/table');

function encode(value, valuesFor) {
  if (value instanceof Spec) {
    const { shape, grad = false, dtype = value.kind === 'complex' ? 'complex' : 'float' } = value;
    return { $: 'tensor', shape, grad, dtype, values: encode(valuesFor(value)) };
  }
  if (Array.isArray(value)) return value.map((item) => encode(item, valuesFor));
  if (typeof value === 'bigint') return Number(value);
  if (typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0)))
    return { $: 'number', text: Object.is(value, -0) ? '-0' : String(value) };
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, encode(v, valuesFor)]));
}

const calls = table
  .filter((op) => !op.noAnswer)
  .map(({ id, name, forms, samples, torch, random, samplesFile }) => ({
    ...{ id, name, forms, torch, random, samplesFile },
    samples: samples.map((sample) => ({
      digest: inputsDigest(sample),
      args: encode(sample, seededValues()),
    })),
  }));

console.log(JSON.stringify(calls));
