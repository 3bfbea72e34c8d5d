// Values and gradients at NaN, the infinities and the zeros, against tests/reference/special_values.py.
const rl = require('rushlight');
const answers = require('../fixtures/special-values.json');

const numbers = (text) => text.split(' ').map(Number);
const points = numbers(answers.points[0]);
const OPERANDS = {
  unary: [points],
  binary: [points.flatMap((x) => points.map(() => x)), points.flatMap(() => points)],
};

function run(name, operands, rest, dtype) {
  const [key, space] = name.split('.').reverse();
  const leaves = operands.map((values) => rl.tensor(values, { dtype, requiresGrad: true }));
  const results = ({ F: rl.nn.functional, special: rl.special }[space] ?? rl)[key](
    ...leaves,
    ...rest,
  );
  const result = results instanceof rl.Tensor ? results : results[0];
  result.sum().backward();
  return [result, ...leaves.map((leaf) => leaf.grad)].map((t) => [...t.toTypedArray()]);
}

const agree = (got, wanted) =>
  Number.isFinite(wanted)
    ? Math.abs(got - wanted) <= 1e-4 * Math.abs(wanted) + 1e-6
    : Object.is(got, wanted);

/** The inputs at which the value or a gradient is not PyTorch's. */
function mismatches(group, [name, rest, ...expected], dtype) {
  const calls =
    group === 'reductions' ? answers.lines.map((line) => [numbers(line)]) : [OPERANDS[group]];
  const results = calls.map((operands) => run(name, operands, rest, dtype));
  return expected.flatMap((text, part) => {
    const got = results.flatMap((result) => result[part]);
    const inputAt = (i) =>
      group === 'reductions'
        ? numbers(answers.lines[Math.floor((i * calls.length) / got.length)])
        : OPERANDS[group].map((values) => values[i]);
    return numbers(text).flatMap((wanted, i) =>
      agree(got[i], wanted) ? [] : [{ part, input: inputAt(i), got: got[i], wanted }],
    );
  });
}

// The gradients that docs/from-pytorch.md lists as different, and where.
const isExtreme = (input) => !input.every(Number.isFinite);
const hasNaN = (input) => input.some(Number.isNaN);
const DIFFERENT = {
  clamp: ([x]) => x === 1,
  clampMin: ([x]) => x === 0,
  clampMax: ([x]) => x === 0,
  fmax: ([x, y]) => x === y,
  fmin: ([x, y]) => x === y,
  amax: hasNaN,
  amin: hasNaN,
  prod: isExtreme,
  cumprod: isExtreme,
  logcumsumexp: isExtreme,
  var: isExtreme,
  copysign: ([x]) => isExtreme([x]),
  digamma: ([x]) => x === -2,
  'special.logNdtr': ([x]) => x === -Infinity,
};

// There these give their limits, as values too.
const hasLimit = (name, [x]) => ['i0', 'special.i1'].includes(name) && Math.abs(x) === Infinity;

describe.each(['float32', 'float64'])('%s', (dtype) => {
  for (const group of ['unary', 'binary', 'reductions']) {
    test.each(answers[group].map((row) => [`${row[0]} ${row[1]}`, row]))('%s', (_, row) => {
      const isListed = ({ part, input }) =>
        hasLimit(row[0], input) || (part > 0 && DIFFERENT[row[0]]?.(input));
      const found = rl.scope(() => mismatches(group, row, dtype));
      expect(found.filter((mismatch) => !isListed(mismatch))).toEqual([]);
    });
  }
});

test.each(['float32', 'float64'])(
  'i0 and i1 give their limits at the infinities in %s',
  (dtype) => {
    const x = rl.tensor([-Infinity, Infinity], { dtype });
    expect(rl.i0(x).tolist()).toEqual([Infinity, Infinity]);
    expect(rl.special.i1(x).tolist()).toEqual([-Infinity, Infinity]);
  },
);

test('the gradient of a product is the product of the others, whatever they are', () => {
  const line = [2, Infinity, 3];
  expect(run('prod', [line], [], 'float32')[1]).toEqual([Infinity, 6, Infinity]);
  expect(run('cumprod', [line], [0], 'float32')[1]).toEqual([Infinity, 8, Infinity]);
});
