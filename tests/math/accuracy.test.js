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
])('float32 %s is within %d ulp everywhere', (name, bound, reference) => {
  expect(worstUlp(rl[name](rl.tensor(inputs)).toTypedArray(), reference())).toBeLessThan(bound);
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
