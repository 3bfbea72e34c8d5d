const rl = require('rushlight');
const { expectClose, seededRandom } = require('../support');

const F = rl.nn.functional;

// Every exponent, denormals included, and then the range where most functions bend.
const random = seededRandom(1);
const anyBits = Uint32Array.from({ length: 30000 }, () => random() * 2 ** 32);
const inputs = Float32Array.from([
  ...[0, -0, 1, -1, Infinity, -Infinity, Number.NaN, 88.72, 88.73, -103.9, -104, 1e-45],
  ...new Float32Array(anyBits.buffer),
  ...Array.from({ length: 30001 }, (_, i) => (random() * 2 - 1) * [1, 6, 110][i % 3]),
]);

function worstUlp(got, want) {
  let worst = 0;
  for (const [i, exact] of want.entries()) {
    if (Object.is(got[i], Math.fround(exact))) continue;
    const ulp = 2 ** Math.max(Math.floor(Math.log2(Math.abs(exact))) - 23, -149);
    worst = Math.max(worst, Math.abs(got[i] - exact) / ulp);
  }
  return worst;
}

// JavaScript has no erf, so the C library's float64 one is the reference.
const erf = () => rl.tensor(inputs).to('float64').erf().tolist();
const by = (fn) => () => Array.from(inputs, (x) => fn(x));

test.each([
  ['exp', 1.5, by(Math.exp)],
  ['log', 1.5, by(Math.log)],
  ['expm1', 3, by(Math.expm1)],
  ['log1p', 3, by(Math.log1p)],
  ['tanh', 3, by(Math.tanh)],
  ['sin', 3, by(Math.sin)],
  ['cos', 3, by(Math.cos)],
  ['sigmoid', 3, by((x) => 1 / (1 + Math.exp(-x)))],
  ['erf', 3, erf],
  ['exp2', 1.5, by((x) => 2 ** x)],
  ...['log2', 'log10', 'atan', 'sinh', 'cosh', 'atanh'].map((name) => [name, 3, by(Math[name])]),
  ...['tan', 'asin', 'acos'].map((name) => [name, 4, by(Math[name])]),
])('float32 %s is within %d ulp everywhere', (name, bound, reference) => {
  expect(worstUlp(rl[name](rl.tensor(inputs)).toTypedArray(), reference())).toBeLessThan(bound);
});

// Each special value meets each other one, and then the inputs meet each other.
const specials = [0, -0, 1, -1, 2, -3, 0.5, -0.5, 1e-45, 3e38, Infinity, -Infinity, Number.NaN];
const lefts = Float32Array.from([...specials.flatMap((x) => specials.map(() => x)), ...inputs]);
const rights = Float32Array.from([
  ...specials.flatMap(() => specials),
  ...inputs.map((_, i) => (i % 5 ? (inputs[i ^ 64] ?? 1) : (i % 23) - 11)),
]);

// JavaScript differs from C where the base is 1 or -1.
const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
const remainder = (x, y) => (x % y !== 0 && x % y < 0 !== y < 0 ? (x % y) + y : x % y);

test.each([
  ['pow', 0.501, pow],
  ['atan2', 3, Math.atan2],
  ['fmod', 1e-9, (x, y) => x % y],
  ['remainder', 1e-9, remainder],
])('float32 %s of two tensors is within %d ulp everywhere', (name, bound, reference) => {
  const got = rl[name](rl.tensor(lefts), rl.tensor(rights)).toTypedArray();
  expect(
    worstUlp(
      got,
      Array.from(lefts, (x, i) => reference(x, rights[i])),
    ),
  ).toBeLessThan(bound);
});

test('float32 floorDivide is that of float64, rounded', () => {
  const [x, y] = [rl.tensor(lefts), rl.tensor(rights)];
  expect(
    worstUlp(x.floorDivide(y).toTypedArray(), x.double().floorDivide(y).tolist()),
  ).toBeLessThan(1e-9);
});

test.each([
  [2, -149, 127, 'log2'],
  [10, -37, 38, 'log10'],
])('float32 powers of %d and their logarithms are exact', (base, lowest, highest, name) => {
  const exponents = rl.arange(lowest, highest + 1).float();
  const powers = base === 2 ? exponents.exp2() : rl.pow(base, exponents);
  expect(powers.tolist()).toEqual(exponents.tolist().map((n) => Math.fround(base ** n)));
  expect(powers[name]().tolist()).toEqual(exponents.tolist());
});

// JavaScript's own functions are up to an ulp out, which the bounds here include.
test.each([
  ['exp', 2, Math.exp],
  ['log', 2, Math.log],
  ['tanh', 4, Math.tanh],
  ['sigmoid', 4, (x) => Math.exp(Math.min(x, 0)) / (1 + Math.exp(-Math.abs(x)))],
])('float64 %s is within %d ulp of JavaScript', (name, bound, reference) => {
  const doubles = Float64Array.from(
    [...new Float64Array(anyBits.buffer), ...inputs],
    (x) => x * 7.1,
  );
  const got = rl[name](rl.tensor(doubles)).toTypedArray();
  const ulps = doubles.map((x, i) => {
    const want = reference(x);
    const ulp = 2 ** Math.max(Math.floor(Math.log2(Math.abs(want))) - 52, -1074);
    return Object.is(got[i], want) ? 0 : Math.abs(got[i] - want) / ulp;
  });
  expect(ulps.reduce((a, b) => Math.max(a, b))).toBeLessThan(bound);
});

// Rounding float64's result again is exact for these, since it has over twice the digits.
test.each([
  ['sqrt', Math.sqrt],
  ['reciprocal', (x) => 1 / x],
])('float32 %s is correctly rounded', (name, exact) => {
  const got = rl[name](rl.tensor(inputs)).toTypedArray();
  expect(inputs.filter((x, i) => !Object.is(got[i], Math.fround(exact(x))))).toHaveLength(0);
});

test.each([
  ['gelu', F.gelu],
  ['tanh gelu', (x) => F.gelu(x, 'tanh')],
  ['silu', F.silu],
  ['elu', F.elu],
  ['softplus', F.softplus],
])('float32 %s follows float64', (_, fn) => {
  const x = rl.tensor(inputs);
  expectClose(fn(x), fn(x.to('float64')), { rtol: 1e-6, atol: 3e-7 });
});

test('long float32 sums do not drift', () => {
  const n = 3 * 2 ** 20;
  const x = rl.full([n], 0.1);
  const total = n * Math.fround(0.1);
  expectClose(x.sum(), total, { rtol: 1e-6 });
  expectClose(x.cumsum(0).select(0, -1), total, { rtol: 1e-6 });
  for (const width of [3, 48]) {
    expectClose(x.view(-1, width).sum(0), Array(width).fill(total / width), { rtol: 1e-6 });
  }
});
