// Reductions and searches read large inputs where they lie. Each result is compared with that of a
// dense copy in a wide dtype, or of the definition, and the memory beyond it is bounded.
const rl = require('rushlight');
const { expectClose } = require('../support');

const MIB = 2 ** 20;
const WIDTH = 1000;

// Few elements are nonzero in a large input, so that `nonzero` has a small result.
const sparse = (size) => rl.randint(1, 200, [size]).mul(rl.rand(size).lt(0.02));

/** Each makes `rows` x WIDTH elements, and no temporary of that size. */
const INPUTS = {
  uint8(rows) {
    const x = rl.empty([rows, WIDTH], { dtype: 'uint8' });
    const source = sparse(rows + WIDTH - 1).to('uint8');
    return x.copy_(source.unfold(0, WIDTH, 1));
  },
  'expanded rows': (rows) => sparse(WIDTH).float().expand(rows, WIDTH),
  'expanded columns': (rows) => sparse(rows).float().unsqueeze(1).expand(rows, WIDTH),
  overlapping: (rows) =>
    sparse(rows + WIDTH - 1)
      .float()
      .unfold(0, WIDTH, 1),
};

const along = (name, ...before) =>
  [0, 1].map((dim) => [`${name} along ${dim}`, (x) => rl[name](x, ...before, dim)]);
const everyWay = (name) => [[name, (x) => rl[name](x)], ...along(name)];
const named = (names) => names.split(' ').flatMap(everyWay);
const edges = () => rl.tensor([0, 5, 100]);

const FOR_ANY_DTYPE = [
  ...named('sum nansum amax amin max min argmax argmin all any countNonzero logsumexp'),
  ...along('prod'),
  ['mean as float32', (x) => x.mean({ dim: 1, dtype: 'float32' })],
  ['aminmax', (x) => x.aminmax({ dim: 1 })],
  ['nonzero', (x) => x.nonzero()],
  ['take', (x) => x.t().take(rl.tensor([1n, 54321n, -1n]))],
  ['isin', (x) => rl.isin(x, edges())],
  ['bucketize', (x) => rl.bucketize(x, edges(), { outInt32: true })],
  ['searchsorted', (x) => rl.searchsorted(x, rl.ones(x.shape[0], 1))],
];
const FOR_FLOATS = [
  ...named('mean nanmean var std'),
  ['histc', (x) => x.histc(4, 0, 256)],
  ['varMean', (x) => rl.varMean(x, 1)],
  ...[0, 1, 2, 3, Infinity].flatMap((p) =>
    along('norm', p).map(([name, fn]) => [`${p}-${name}`, fn]),
  ),
];
const SORTING = [
  ...['median', 'nanmedian', 'mode'].flatMap((name) => along(name)),
  ...along('kthvalue', 700),
  ...along('topk', 3),
];

const listOf = (result) => (result instanceof rl.Tensor ? [result] : [...result]);
const bytesOf = (tensors) => tensors.reduce((sum, t) => sum + t.numel() * t.elementSize(), 0);

async function check(make, rows, fn, bound) {
  await rl.reset();
  rl.manualSeed(1);
  const x = rl.scope(() => make(rows));
  const before = rl.memoryStats();
  const results = listOf(fn(x));
  const after = rl.memoryStats();
  expect(after.peakBytes - before.allocatedBytes - bytesOf(results)).toBeLessThan(bound);
  // This one counts memory that is not a tensor's too, and grows in large steps.
  expect(after.heapBytes).toBeLessThan(1.25 * (before.heapBytes + bytesOf(results) + bound));
}

describe.each(Object.entries(INPUTS))('%s', (kind, make) => {
  const folding = [...FOR_ANY_DTYPE, ...(kind === 'uint8' ? [] : FOR_FLOATS)];
  // `isin` and `bucketize` search for each element, which is slow.
  const rowsFor = (name) => (/isin|bucketize/.test(name) ? 2000 : 8000);
  test.each(folding)('%s needs little scratch', (name, fn) =>
    check(make, rowsFor(name), fn, 6 * MIB),
  );
  test.each(SORTING)('%s needs little more than a line', (name, fn) =>
    check(make, 700, fn, name.startsWith('median') ? 3 * MIB : MIB),
  );

  test.each([...folding, ...SORTING])('%s equals that of a dense copy', (_, fn) =>
    rl.scope(() => {
      rl.manualSeed(2);
      const x = make(701);
      const wanted = listOf(fn(x.to(kind === 'uint8' ? 'int64' : 'float64').contiguous()));
      listOf(fn(x)).forEach((got, i) => {
        expect(got.shape).toEqual(wanted[i].shape);
        expectClose(got, wanted[i].dtype === 'float64' ? wanted[i].float() : wanted[i]);
      });
    }),
  );
});

test('bincount needs little scratch', () =>
  check(INPUTS.uint8, 8000, (x) => x.flatten().bincount(), 6 * MIB));

test('what is reduced in pieces equals its definition', () => {
  const x = rl.randn(3, 300, 1001).flip(1);
  for (const dim of [[0], [1], [0, 2], [0, 1, 2]]) {
    expectClose(x.logsumexp(dim), x.double().exp().sum(dim).log());
    expectClose(
      x.norm(3, dim),
      x
        .double()
        .abs()
        .pow(3)
        .sum(dim)
        .pow(1 / 3),
    );
    expectClose(x.relu().countNonzero(dim), x.gt(0).double().sum(dim));
    expectClose(x.sqrt().nansum(dim), x.relu().sqrt().double().sum(dim));
  }
  const flags = x.gt(2);
  const places = flags.nonzero();
  expect(
    places
      .mul(rl.tensor([300300n, 1001n, 1n]))
      .sum(1)
      .tolist(),
  ).toEqual(
    flags
      .flatten()
      .tolist()
      .flatMap((flag, i) => (flag ? [i] : [])),
  );
  const bins = rl.randint(0, 3, [600001]);
  expectClose(bins.bincount(), rl.stack([0, 1, 2].map((bin) => bins.eq(bin).sum())));
  expect(rl.isin(bins, rl.tensor([1]), { invert: true }).equal(bins.ne(1))).toBe(true);
});

test('a product may leave the range of float32 between pieces', () => {
  const factors = rl.ones(600000, 2);
  factors.narrow(0, 0, 3).fill_(2 ** 100);
  factors.narrow(0, -3, 3).fill_(2 ** -100);
  expect(factors.select(1, 0).prod().item()).toBe(1);
});
