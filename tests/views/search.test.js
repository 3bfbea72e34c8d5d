const fc = require('fast-check');
const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');

const lists = (tensors) => tensors.map((t) => t.tolist());
const ints = (values) => rl.tensor(values, { dtype: 'int64' });
const rank = (a, b) => Number.isNaN(a) - Number.isNaN(b) || (a > b) - (a < b);

test.each([
  ['float32', fc.float()],
  ['float64', fc.double()],
  ['float32', fc.constantFrom(0, -0, 1, -1, Number.NaN, Infinity, -Infinity)],
  ['int64', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  ['int8', fc.integer({ min: -128, max: 127 })],
])('argsort and topk of %s equal a stable sort, with NaN largest', (dtype, value) => {
  const values = fc.array(value, { maxLength: 200, size: 'max' });
  const property = fc.property(values, fc.boolean(), fc.nat(200), (list, descending, wanted) =>
    expectNoLeak(() => {
      const order = [...list.keys()].sort((i, j) => rank(list[i], list[j]) * (descending ? -1 : 1));
      const t = rl.tensor(list, { dtype });
      const k = wanted % (list.length + 1);
      expect(t.argsort({ descending }).tolist()).toEqual(order);
      expect(t.topk(k, { largest: descending }).indices.tolist()).toEqual(order.slice(0, k));
    }),
  );
  fc.assert(property, { seed: 2, numRuns: 40 });
});

test('nonzero gives rows, or one tensor for each dimension', () => {
  const mask = rl.tensor([0, 2, 0, Number.NaN, -0, 1], { shape: [2, 3] });
  expect(rl.nonzero(mask).flatten().tolist()).toEqual([0, 1, 1, 0, 1, 2]);
  const [rows, columns] = lists(mask.nonzero({ asTuple: true }));
  expect({ rows, columns }).toEqual({ rows: [0, 1, 1], columns: [1, 0, 2] });
  expect(rl.tensor(3).nonzero().shape).toEqual([1, 0]);
  const out = rl.zeros([3, 2], { dtype: 'int64' });
  expect(rl.nonzero(mask, { out })).toBe(out);
  expect(out.tolist()).toEqual(mask.argwhere().tolist());
});

test('unique returns what is asked for', () => {
  expectNoLeak(() => {
    const x = ints([3, 1, 3, 2]).view(2, 2);
    expect(x.unique().tolist()).toEqual([1, 2, 3]);
    const [values, inverse, counts] = rl.unique(x, { returnInverse: true, returnCounts: true });
    expect(values.index(inverse).tolist()).toEqual(x.tolist());
    expect(counts.tolist()).toEqual([1, 1, 2]);
    expect(rl.tensor([Number.NaN, 1, Number.NaN]).unique().numel()).toBe(3);
    expect(rl.zeros([0]).unique().shape).toEqual([0]);
  });
});

test('unique along a dimension orders entries lexicographically', () => {
  const columns = ints([2, 1, 2, 1, 0, 5, 0, 4]).view(2, 4);
  const [values, counts] = columns.unique({ dim: 1, returnCounts: true });
  expect(lists([values.flatten(), counts])).toEqual([
    [1, 1, 2, 4, 5, 0],
    [1, 1, 2],
  ]);
});

test('searchsorted counts the entries below each value', () => {
  const rows = ints([1, 3, 5, 7, 9, 2, 4, 6, 8, 10]).view(2, 5);
  const values = ints([3, 6, 9]).repeat(2, 1);
  const places = (options) => rl.searchsorted(rows, values, options).flatten().tolist();
  expect(places()).toEqual([1, 3, 4, 1, 2, 4]);
  expect(places({ side: 'right' })).toEqual([2, 3, 5, 1, 3, 4]);
  expect(rl.searchsorted(rows.index(0), 3.5).item()).toBe(2);
  expect(rl.searchsorted(ints([5, 1, 3]), 4, { sorter: ints([1, 2, 0]) }).item()).toBe(2);
  expectError(() => rl.searchsorted(rows, ints([1])), 'SHAPE');
});

test('bincount counts or sums weights', () => {
  const bins = ints([1, 3, 1]);
  expect(bins.bincount().tolist()).toEqual([0, 2, 0, 1]);
  expect(bins.bincount(rl.tensor([0.5, 1, 2]), 5).tolist()).toEqual([0, 2.5, 0, 1, 0]);
  expectError(() => ints([-2]).bincount(), 'INDEX', /-2/);
});

test('meshgrid, tile, diag, indexCopy and indexFill place their values', () => {
  const flat = (t) => t.flatten().tolist();
  const [x, y] = [ints([1, 2, 3]), ints([4, 5])];
  expect(flat(rl.stack(rl.meshgrid(x, y)))).toEqual([1, 1, 2, 2, 3, 3, 4, 5, 4, 5, 4, 5]);
  const grids = rl.meshgrid([x, y], { indexing: 'xy' });
  expect(flat(rl.stack(grids))).toEqual([1, 2, 3, 1, 2, 3, 4, 4, 4, 5, 5, 5]);
  expect(flat(y.view(2, 1).tile(2))).toEqual([4, 4, 5, 5]);
  expect(flat(y.diag(1))).toEqual([0, 4, 0, 0, 0, 5, 0, 0, 0]);
  expect(flat(x.indexCopy(0, ints([2, 0]), y))).toEqual([5, 2, 4]);
  expect(flat(x.indexFill(0, ints([-1]), 9))).toEqual([1, 2, 9]);
});
