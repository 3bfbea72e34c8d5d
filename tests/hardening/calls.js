// Op calls as plain data, which can run through the public API or be written out for the native build.
//
// A call is {op, form, values, out, slot, backward}, where `backward` is the order of the gradients
// to take. `values` has one item per parameter. A tensor in
// it is {dtype, shape, strides, offset, storage, grad}, or {slot} for the result of an earlier call.
const { Spec } = require('../ops/specs');
const { entries, isFloat, keysOf, ops, seededValues } = require('../ops/table');

const DTYPES = [
  'bool',
  'uint8',
  'int8',
  'int16',
  'int32',
  'int64',
  'float32',
  'float64',
  'float16',
  'bfloat16',
  'complex64',
  'complex128',
];
const SLOTS = 8;

const numel = (shape) => shape.reduce((a, b) => a * b, 1);
const isTensor = (value) => value?.constructor === Object;

function denseTensor(dtype, shape, storage, grad) {
  const strides = shape.map((_, dim) => numel(shape.slice(dim + 1)));
  return { dtype, shape, strides, offset: 0, storage, grad };
}

/** The same elements, backwards in memory and with gaps. */
function scattered(tensor) {
  const storage = tensor.storage.toReversed().flatMap((value) => [1, value]);
  const offset = Math.max(storage.length - 1, 0);
  return { ...tensor, storage, offset, strides: tensor.strides.map((stride) => -2 * stride) };
}

function mapTensors(value, convert) {
  if (Array.isArray(value)) return value.map((item) => mapTensors(item, convert));
  return value instanceof Spec || isTensor(value) ? convert(value) : value;
}

/** One value per parameter for a sample, with the defaults filled in. */
function bindSample(op, sample, floatDtype) {
  const named = sample.at(-1)?.constructor === Object ? sample.at(-1) : {};
  const positional = named === sample.at(-1) ? sample.slice(0, -1) : sample;
  const valuesFor = seededValues();
  return op.params.map((param, i) => {
    const spread = param.spread && i < positional.length && !Array.isArray(positional[i]);
    const given = [spread ? positional.slice(i) : positional[i], named[param.name], param.fallback];
    const value = given.find((item) => item !== undefined) ?? null;
    return mapTensors(value, (spec) => {
      if (spec.kind === 'complex') {
        const complex = floatDtype === 'float64' ? 'complex128' : 'complex64';
        return denseTensor(complex, spec.shape, valuesFor({ ...spec, kind: 'float' }), spec.grad);
      }
      const dtype = isFloat(spec) ? floatDtype : spec.dtype;
      return denseTensor(dtype, spec.shape, valuesFor(spec), Boolean(spec.grad));
    });
  });
}

// A sample may be meant for another overload of the same name.
function fitsSchema(op, values) {
  return op.params.every((param, i) => {
    const value = values[i];
    if (value === null) return param.nullable;
    if (param.type === 'tensor' || param.type === 'lengths') return isTensor(value);
    if (param.only) return String(value) === param.only;
    if (param.type === 'choice') return param.choices.includes(value);
    if (param.type === 'dtype') return DTYPES.includes(value);
    if (param.type === 'int') return Number.isInteger(value);
    if (param.ofFloats) return true;
    return param.type !== 'ints' || [value].flat().every((n) => n === null || Number.isInteger(n));
  });
}

const formsOf = (op) => ['plain', ...(op.forms.includes('inPlace') ? ['inPlace'] : [])];

/** Every sample of every op as a call, in both float dtypes and in each form. The first is also in half precision. */
function sampleCalls() {
  const described = ops.flatMap((op) => keysOf(op).map((key) => [op, entries[key]]));
  return described.flatMap(([op, entry]) =>
    (entry.samples ?? []).flatMap((sample, i) =>
      ['float32', 'float64', ...(i || entry.noHalves ? [] : ['bfloat16'])].flatMap((dtype) => {
        let values = bindSample(op, sample, dtype);
        if (!fitsSchema(op, values)) return [];
        if (dtype === 'float64' && !entry.needsDenseInput) values = mapTensors(values, scattered);
        return formsOf(op).map((form) => ({ op, form, values, slot: 0, backward: 2 }));
      }),
    ),
  );
}

module.exports = {
  DTYPES,
  denseTensor,
  isTensor,
  mapTensors,
  numel,
  SLOTS,
  sampleCalls,
  scattered,
};
