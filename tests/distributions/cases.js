// The distributions in the fixture that tests/reference/distributions.py writes.
const rl = require('rushlight');
const { cases, divergences } = require('../fixtures/distributions.json');

/** Makes what `spec` describes, and adds its tensors to `leaves`. */
function build(spec, leaves = [], dtype = 'float64') {
  if (Array.isArray(spec)) return spec.map((item) => build(item, leaves, dtype));
  if (typeof spec !== 'object') return spec;
  if ('values' in spec) {
    leaves.push(rl.tensor(spec.values, { dtype, requiresGrad: true }));
    return leaves.at(-1);
  }
  const args = build(spec.args, leaves, dtype);
  const named = Object.entries(spec.named).map(([key, item]) => [key, build(item, leaves, dtype)]);
  return new rl.distributions[spec.kind](...args, Object.fromEntries(named));
}

module.exports = { build, cases, divergences };
