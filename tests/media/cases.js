// Runs the cases that tests/reference/media.py stored.
const rl = require('rushlight');
const cases = require('../fixtures/media/cases.json');
const { expectClose, expectNoLeak } = require('../support');

const signal = (shape) =>
  rl
    .arange(
      shape.reduce((a, b) => a * b, 1),
      { dtype: 'float64' },
    )
    .square()
    .mul(0.37)
    .sin()
    .view(shape);

function testCases(namespace) {
  const own = cases.filter(({ name }) => name in namespace);
  test.each(own)('$name of $input with $options', ({ name, input, options, shape, values }) => {
    for (const [dtype, atol] of [
      ['float64', 1e-6],
      ['float32', 1e-4],
    ]) {
      expectNoLeak(() => {
        const args = name === 'melscaleFbanks' ? [] : [signal(input).to(dtype)];
        const result = namespace[name](...args, options);
        expect([result.shape, result.real.dtype]).toEqual([shape, args[0]?.dtype ?? 'float32']);
        expectClose(result, values, { rtol: 1e-5, atol });
      });
    }
  });
}

module.exports = { signal, testCases };
