// Descriptions of tensor arguments, which the op tests build in several layouts and dtypes.

class Spec {
  constructor(fields) {
    Object.assign(this, fields);
  }
}

/** Floats in [low, high), distinct and well apart. With `grad: false` no gradient is checked. */
const T = (shape, { low = -2, high = 2, grad = true } = {}) =>
  new Spec({ kind: 'float', shape, low, high, grad });

/** Complex numbers whose parts are such floats. They follow the precision of the sample's floats. */
const Z = (shape, options) => new Spec({ ...T(shape, options), kind: 'complex' });

/** Integers in [low, high). */
const I = (shape, { low = 0, high = 5, dtype = 'int64' } = {}) =>
  new Spec({ kind: 'integer', shape, low, high, dtype });

/** Booleans. */
const B = (shape) => new Spec({ kind: 'integer', shape, low: 0, high: 2, dtype: 'bool' });

/** Exactly these nested values. The dtype 'float' follows the sample's other floats. */
function V(values, dtype = 'int64') {
  const shape = [];
  for (let level = values; Array.isArray(level); level = level[0]) shape.push(level.length);
  return new Spec({ kind: 'values', shape, values: [values].flat(Infinity), dtype });
}

module.exports = { B, I, Spec, T, V, Z };
