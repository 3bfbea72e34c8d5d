// The table that drives the per-op tests: every declared op, with its samples from ./samples.
//
// An entry is a list of argument lists, or an object with `samples` and any of:
//   random           the op draws from the default generator
//   needsDenseInput  the result depends on the input's strides
// An internal op has `calledBy` (the id of an op whose samples reach it) or `testedIn` (a test file).
const { readdirSync } = require('node:fs');
const { join } = require('node:path');
const rl = require('rushlight');
const ops = require('../../build/generated/ops.json');
const { seededRandom } = require('../support');
const { Spec } = require('./specs');

const entries = Object.assign(
  {},
  ...readdirSync(join(__dirname, 'samples')).map((file) => require(`./samples/${file}`)),
);

const entryOf = (op) =>
  Array.isArray(entries[op.id]) ? { samples: entries[op.id] } : entries[op.id];

/** Each op that users can call and that has samples, merged with its entry. */
const table = ops
  .filter((op) => op.forms.length > 0 && entryOf(op)?.samples)
  .map((op) => ({ ...op, ...entryOf(op) }));

const numel = (shape) => shape.reduce((a, b) => a * b, 1);

// One value from the middle of each of n equal slices, shuffled, so that none are tied or nearly so.
function valuesOf(spec, random) {
  if (spec.values) return spec.values;
  const n = numel(spec.shape);
  const width = spec.high - spec.low;
  if (spec.kind === 'integer') {
    return Array.from({ length: n }, () => spec.low + Math.floor(random() * width));
  }
  return Array.from({ length: n }, (_, i) => [random(), (i + 0.2 + 0.6 * random()) / n])
    .sort(([a], [b]) => a - b)
    .map(([, place]) => Math.fround(spec.low + place * width));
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
    const junk = rl.full([step + 2], t.isFloatingPoint() ? Number.NaN : 99, { dtype: t.dtype });
    return junk.asStrided(t.shape, strides, step).copy_(t).detach();
  },
  // Dense rows inside wider ones, at an odd offset.
  padded(t) {
    if (t.ndim === 0) return t;
    const wide = [...t.shape.slice(0, -1), t.size(-1) + 3];
    const junk = rl.full(wide, t.isFloatingPoint() ? Number.NaN : 99, { dtype: t.dtype });
    return junk.narrow(-1, 1, t.size(-1)).copy_(t).detach();
  },
};

/** Returns `args` for a sample, and in `inputs` each tensor in it with its spec. */
function build(sample, { dtype = 'float32', layout = 'dense', grad = false } = {}) {
  const random = seededRandom(7);
  const inputs = [];
  const args = mapSpecs(sample, (spec) => {
    const options = { shape: spec.shape, dtype: isFloat(spec) ? dtype : spec.dtype };
    const tensor = LAYOUTS[layout](rl.tensor(valuesOf(spec, random), options));
    if (grad && spec.grad) tensor.requiresGrad_();
    inputs.push({ tensor, spec });
    return tensor;
  });
  return { args, inputs };
}

const FORMS = {
  function: (op, args) => rl[op.name](...args),
  functional: (op, args) => rl.nn.functional[op.name](...args),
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
  const form = ['function', 'functional', 'method'].find((name) => op.forms.includes(name));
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
  LAYOUTS,
  mutatedInputs,
  ops,
  table,
  tensorsIn,
  valuesOf,
  withOptions,
};
