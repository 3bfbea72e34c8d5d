// Builds what tests/reference/nn.py describes.
const rl = require('rushlight');

function values(shape, seed, dtype) {
  const length = shape.reduce((product, size) => product * size, 1);
  const at = (_, i) => ((i * i * 31 + i * 7919 + seed * 104729) % 2003) / 1024 - 0.97;
  return rl.tensor(Float64Array.from({ length }, at), { shape, dtype });
}

/** Float tensors that need a gradient are added to `leaves`. */
function build(spec, dtype, leaves) {
  if (Array.isArray(spec)) return spec.map((item) => build(item, dtype, leaves));
  if (!spec?.$) return spec;
  if (spec.$ === 'module') {
    const args = buildArguments(spec, dtype, leaves);
    const module = new rl.nn[spec.name](...args);
    // A transformer stack holds copies, and not the layer that it is given.
    if (module.layers) args[0].dispose();
    return module;
  }
  if (spec.$ === 'same') return leaves[0];
  if ('values' in spec) return rl.tensor(spec.values, { dtype: spec.$ });
  let tensor = values(spec.shape, leaves.length + 1, dtype);
  if (spec.$ !== 'float') tensor = tensor.mul(0.4).add(0.5);
  if (spec.$ !== 'weight') leaves.push(tensor.requiresGrad_());
  return tensor;
}

function buildArguments({ args, options }, dtype, leaves) {
  const positional = build(args, dtype, leaves);
  const named = Object.entries(options).map(([name, spec]) => [name, build(spec, dtype, leaves)]);
  return named.length ? [...positional, Object.fromEntries(named)] : positional;
}

module.exports = { build, buildArguments, values };
