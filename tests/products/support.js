const rl = require('rushlight');

/** A tensor of small whole numbers, whose products and sums are exact in any order. */
const wholeNumbers = (shape, dtype) => rl.randint(-4, 5, shape).to(dtype);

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
