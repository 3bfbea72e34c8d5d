// Sizes on both sides of each kernel's thresholds, against plain JavaScript.
const rl = require('rushlight');
const { expectClose, expectError, seededRandom } = require('../support');

const random = seededRandom(2);
const matrix = (rows, columns) =>
  Array.from({ length: rows }, () =>
    Array.from({ length: columns }, () => Math.floor(random() * 41) - 20),
  );
const transposed = (rows) => rows[0].map((_, c) => rows.map((row) => row[c]));
const sum = (line) => line.reduce((a, b) => a + b);
const max = (line) => line.reduce((a, b) => Math.max(a, b));
const min = (line) => line.reduce((a, b) => Math.min(a, b));

function softmax(line) {
  const total = sum(line.map(Math.exp));
  return line.map((x) => Math.exp(x) / total);
}

describe.each([
  [301, 3],
  [131, 10],
  [7, 67],
  [150, 259],
  [1, 33001],
])('%d by %d', (height, width) => {
  const rows = matrix(height, width);

  test.each(['float32', 'float64', 'int16'])('%s reductions', (dtype) => {
    const x = rl.tensor(rows, { dtype });
    const turned = x.t().contiguous();
    for (const [t, dim] of [
      [x, 1],
      [x.t(), 0],
      [turned, 0],
    ]) {
      expect(t.sum(dim).tolist()).toEqual(rows.map(sum));
      expect(t.amin(dim).tolist()).toEqual(rows.map(min));
      expect(t.argmax(dim).tolist()).toEqual(rows.map((row) => row.indexOf(max(row))));
      expect(t.cumsum(dim).select(dim, -1).tolist()).toEqual(rows.map(sum));
      expect(t.gt(0).sum(dim).tolist()).toEqual(rows.map((r) => r.filter((v) => v > 0).length));
    }
  });

  test('softmax', () => {
    const x = rl.tensor(rows);
    const expected = rows.map(softmax);
    expectClose(x.softmax(1), expected, { atol: 0 });
    expectClose(x.t().softmax(0).t(), expected, { atol: 0 });
    expectClose(x.logSoftmax(1).exp(), expected, { atol: 0 });
  });

  test('broadcast and transposed operands', () => {
    const x = rl.tensor(rows);
    expectClose(
      x.sub(x.narrow(1, 0, 1)),
      rows.map((row) => row.map((v) => v - row[0])),
    );
    expectClose(
      x.mul(x.select(0, 0)),
      rows.map((row) => row.map((v, c) => v * rows[0][c])),
    );
    expectClose(
      x.t().add(0.5),
      transposed(rows).map((row) => row.map((v) => v + 0.5)),
    );
  });
});

test('a sum over a broadcast view does not expand it', () => {
  const view = rl.tensor([1, 2, 3]).expand(2 ** 30, 3);
  expect(view.sum(0).tolist()).toEqual([2 ** 30, 2 ** 31, 3 * 2 ** 30]);
});

test('NaN wins a maximum wherever it stands', () => {
  for (let at = 0; at < 37; at++) {
    const x = rl.tensor(Array.from({ length: 37 }, (_, i) => (i === at ? Number.NaN : i)));
    const columns = x.unsqueeze(1).expand(37, 2).contiguous();
    expect([x.max().item(), x.argmin().item()]).toEqual([Number.NaN, at]);
    expect(columns.argmax(0).tolist()).toEqual([at, at]);
  }
});

test('an integer bound beyond the dtype does not wrap', () => {
  expect(rl.tensor([0, 200], { dtype: 'uint8' }).clamp(-1, 300).tolist()).toEqual([0, 200]);
});

test('inplace overwrites the input, but not a leaf that needs a gradient', () => {
  const x = rl.tensor([-2, 3]);
  rl.nn.functional.leakyRelu(x, 0.5, true);
  expect(x.tolist()).toEqual([-1, 3]);
  expectError(() => rl.nn.functional.relu(x.requiresGrad_(), { inplace: true }), 'AUTOGRAD');
});
