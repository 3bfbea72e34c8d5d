// The table that drives the per-op tests: every declared op, with its samples from ./samples.
//
// An entry is a list of argument lists, or an object with `samples` and any of:
//   random           the op draws random numbers, so PyTorch answers only for dtypes and shapes
//   torch            a Python expression for the op, where PyTorch spells it otherwise. It may
//                    use the names in tests/reference/op_definitions.py
//   noAnswer         why PyTorch has no answer at all
//   onlyFirstOrder   differentiating the op's gradient throws
//   needsDenseInput  the result depends on the input's strides
//   noHalves         the op refuses half precision
// A key such as `add:complex` gives an op a second entry, which may lie in another file.
// An internal op is reached by the samples of others, or has `testedIn`, which names a test file.
const { createHash } = require('node:crypto');
const { readdirSync } = require('node:fs');
const { basename, join } = require('node:path');
const { inspect } = require('node:util');
const rl = require('rushlight');
const ops = require('../../build/generated/ops.json');
const { seededRandom } = require('../support');
const { Spec } = require('./specs');

const entries = Object.fromEntries(
  readdirSync(join(__dirname, 'samples')).flatMap((file) =>
    Object.entries(require(`./samples/${file}`)).map(([id, entry]) => [
      id,
      {
        samplesFile: basename(file, '.js'),
        ...(Array.isArray(entry) ? { samples: entry } : entry),
      },
    ]),
  ),
);

const entryOf = (op) => entries[op.id];
const keysOf = (op) => [op.id, `${op.id}:complex`].filter((key) => key in entries);

/** Each op that users can call and that has samples, merged with each of its entries. */
const table = ops
  .filter((op) => op.forms.length > 0)
  .flatMap((op) => keysOf(op).map((id) => ({ ...op, ...entries[id], id })))
  .filter((op) => op.samples);

const numel = (shape) => shape.reduce((a, b) => a * b, 1);

// One value from the middle of each of n equal slices, shuffled, so that none are tied or nearly so.
function valuesOf(spec, random) {
  if (spec.values) return spec.values;
  const n = numel(spec.shape) * (spec.kind === 'complex' ? 2 : 1);
  const width = spec.high - spec.low;
  if (spec.kind === 'integer') {
    return Array.from({ length: n }, () => spec.low + Math.floor(random() * width));
  }
  return Array.from({ length: n }, (_, i) => [random(), (i + 0.2 + 0.6 * random()) / n])
    .sort(([a], [b]) => a - b)
    .map(([, place]) => Math.fround(spec.low + place * width));
}

/** A function that gives the values for each Spec of one sample in turn. */
function seededValues() {
  const random = seededRandom(7);
  return (spec) => valuesOf(spec, random);
}

const isFloat = (spec) => spec.kind === 'float' || spec.dtype === 'float';
const isPlain = (value) => value?.constructor === Object;

/** Maps the Specs in an argument list, at any depth. */
function mapSpecs(value, convert) {
  if (value instanceof Spec) return convert(value);
  if (Array.isArray(value)) return value.map((item) => mapSpecs(item, convert));
  if (!isPlain(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, mapSpecs(v, convert)]));
}

/** Changes with the sample, so that an answer for an earlier one is known as stale. */
function inputsDigest(sample) {
  const text = JSON.stringify(sample, (_, value) =>
    typeof value === 'bigint' || typeof value === 'number' ? inspect(value) : value,
  );
  return createHash('sha1').update(text).digest('hex').slice(0, 6);
}

const hasGradients = (t) => t.isFloatingPoint() || t.isComplex();

/** A complex tensor's parts, or a real tensor itself. */
const partsOf = (t) => (t.isComplex() ? rl.viewAsReal(t) : t);

function tensorOf(spec, values, dtype) {
  if (spec.kind !== 'complex')
    return rl.tensor(values, { shape: spec.shape, dtype: isFloat(spec) ? dtype : spec.dtype });
  return rl.viewAsComplex(rl.tensor(values, { shape: [...spec.shape, 2], dtype })).detach();
}

/** Layouts for a dense tensor's values. */
const LAYOUTS = {
  dense: (t) => t,
  // Column-major, backwards and with gaps that hold junk.
  scattered(t) {
    let step = 2;
    const strides = t.shape.map((size) => {
      const stride = -step;
      step *= size + 1;
      return stride;
    });
    const junk = rl.full([step + 2], hasGradients(t) ? Number.NaN : 99, { dtype: t.dtype });
    return junk.asStrided(t.shape, strides, step).copy_(t).detach();
  },
  // Dense rows inside wider ones, at an odd offset.
  padded(t) {
    if (t.ndim === 0) return t;
    const wide = [...t.shape.slice(0, -1), t.size(-1) + 3];
    const junk = rl.full(wide, hasGradients(t) ? Number.NaN : 99, { dtype: t.dtype });
    return junk.narrow(-1, 1, t.size(-1)).copy_(t).detach();
  },
};

/** Returns `args` for a sample, and in `inputs` each tensor in it with its spec. */
function build(sample, { dtype = 'float32', layout = 'dense', grad = false } = {}) {
  const valuesFor = seededValues();
  const inputs = [];
  const args = mapSpecs(sample, (spec) => {
    const tensor = LAYOUTS[layout](tensorOf(spec, valuesFor(spec), dtype));
    if (grad && spec.grad) tensor.requiresGrad_();
    inputs.push({ tensor, spec });
    return tensor;
  });
  return { args, inputs };
}

const NAMESPACES = ['linalg', 'fft', 'special'];
const PLAIN_FORMS = ['function', 'functional', ...NAMESPACES, 'method'];

const FORMS = {
  function: (op, args) => rl[op.name](...args),
  functional: (op, args) => rl.nn.functional[op.name](...args),
  ...Object.fromEntries(
    NAMESPACES.map((space) => [space, (op, args) => rl[space][op.name](...args)]),
  ),
  method: (op, [self, ...rest]) => self[op.name](...rest),
  inPlace: (op, [self, ...rest]) => self[`${op.name}_`](...rest),
};

/** Calls one form of the op, after seeding the generator. */
function callForm(op, form, args) {
  rl.manualSeed(1);
  return FORMS[form](op, args);
}

/** Calls the op so that its arguments stay as they are. */
function call(op, args) {
  const form = PLAIN_FORMS.find((name) => op.forms.includes(name));
  return form
    ? callForm(op, form, args)
    : callForm(op, 'inPlace', [args[0].clone(), ...args.slice(1)]);
}

const withOptions = (args, options) =>
  isPlain(args.at(-1))
    ? [...args.slice(0, -1), { ...args.at(-1), ...options }]
    : [...args, options];

const tensorsIn = (result) => [result].flat().filter((item) => item instanceof rl.Tensor);

/** The inputs that the schema says the op writes to. */
function mutatedInputs(op, args) {
  const named = isPlain(args.at(-1)) ? args.at(-1) : {};
  return op.params.flatMap((param, i) => (param.mutated ? [args[i], named[param.name]] : []));
}

module.exports = {
  build,
  call,
  callForm,
  entries,
  entryOf,
  hasGradients,
  inputsDigest,
  isFloat,
  keysOf,
  LAYOUTS,
  mutatedInputs,
  NAMESPACES,
  ops,
  PLAIN_FORMS,
  partsOf,
  seededValues,
  table,
  tensorsIn,
  withOptions,
};
