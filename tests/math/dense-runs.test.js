// Dense runs take vectorised paths. Short and strided ones, which PyTorch's answers check, do not.
const rl = require('rushlight');
const { seededRandom } = require('../support');

const INTEGERS = ['uint8', 'int8', 'int16', 'int32', 'int64'];
const DTYPES = ['bool', ...INTEGERS, 'float32', 'float64'];

const random = seededRandom(3);
const edges = [0.9, 127.5, 128, 255.5, 256, 32767.5, 32768, 2 ** 31 - 128, 2 ** 31, 2 ** 40 + 5];
// The values that do not fit in 32 bits come after some chunks that do.
const values = [
  Number.NaN,
  ...Array.from({ length: 600 }, (_, i) => (random() * 2 - 1) * 2 ** (i % 31)),
  ...[...edges, Infinity].flatMap((x) => [x, -x]),
];

function sample(dtype) {
  const doubles = rl.tensor(values, { dtype: 'float64' });
  return (INTEGERS.includes(dtype) ? doubles.long() : doubles).to(dtype);
}

const withGaps = (t) => rl.stack([t, t], 1).select(1, 0);

test.each(DTYPES)('a dense cast from %s equals a strided one', (from) => {
  const x = sample(from);
  for (const to of DTYPES) {
    expect([to, x.to(to).toTypedArray()]).toEqual([to, withGaps(x).to(to).toTypedArray()]);
  }
});

test.each(INTEGERS.slice(0, -1))('%s arithmetic is that of int64, wrapped', (dtype) => {
  const x = sample(dtype);
  const y = x.roll(1);
  const names = ['add', 'sub', 'mul', 'bitwiseXor', 'maximum', 'minimum', 'eq', 'lt', 'ge'];
  for (const name of names) {
    const got = x[name](y);
    expect([name, got.tolist()]).toEqual([name, x.long()[name](y.long()).to(got.dtype).tolist()]);
  }
});

test.each(['float32', 'int64'])('a long row of %s flips', (dtype) => {
  const x = sample(dtype);
  expect(x.flip(0).toTypedArray()).toEqual(x.toTypedArray().reverse());
});

test.each([true, false])('topk of a long row agrees with a full sort, largest: %s', (largest) => {
  const x = sample('float32').mul(1e-6).round().repeat(2);
  for (const k of [1, 5, 64]) {
    const sorted = x.argsort(0, largest).narrow(0, 0, k);
    expect(x.topk(k, 0, largest)[1].tolist()).toEqual(sorted.tolist());
  }
});
