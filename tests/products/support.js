const rl = require('rushlight');

/** A tensor of small whole numbers, whose products and sums are exact in any order. */
function wholeNumbers(random, shape, dtype = 'float32') {
  const length = shape.reduce((a, b) => a * b, 1);
  const values = Float32Array.from({ length }, () => Math.floor(random() * 9) - 4);
  return rl.tensor(values).reshape(shape).to(dtype);
}

const valuesOf = (tensor) => Float64Array.from(tensor.to('float64').toTypedArray());

/** Expects equal values. NaN equals NaN, and 0 equals -0. */
function expectValues(tensor, expected) {
  const actual = valuesOf(tensor);
  expect(actual.length).toBe(expected.length);
  const index = expected.findIndex(
    (value, i) => value !== actual[i] && !Object.is(value, actual[i]),
  );
  if (index >= 0)
    expect({ index, value: actual[index] }).toEqual({ index, value: expected[index] });
}

module.exports = { expectValues, valuesOf, wholeNumbers };
