const fc = require('fast-check');
const rl = require('rushlight');
const { expectClose, expectError, seededRandom } = require('../support');

const F = rl.nn.functional;
const integers = (values) => rl.tensor(values, { dtype: 'int32' });
const range = (n) => [...Array(n).keys()];

function softmax(row) {
  const total = row.reduce((sum, x) => sum + Math.exp(x), 0);
  return row.map((x) => Math.exp(x) / total);
}

const lattices = fc.record({
  frames: fc.integer({ min: 1, max: 5 }),
  labels: fc.array(fc.integer({ min: 1, max: 2 }), { maxLength: 3 }),
  padding: fc.nat(2),
  seed: fc.nat(),
});

const randomRows = (random, count) =>
  range(count).map(() => [random() * 4, random() < 0.15 ? -Infinity : random() * 4, random() * 4]);

test('rnntLoss is the sum over every alignment', () => {
  const check = ({ frames, labels, padding, seed }) => {
    const random = seededRandom(seed);
    const logits = range(frames + padding).map(() =>
      randomRows(random, labels.length + 1 + padding),
    );
    const from = (t, u) => {
      if (t === frames) return u === labels.length ? 1 : 0;
      const p = softmax(logits[t][u]);
      return p[0] * from(t + 1, u) + (u < labels.length ? p[labels[u]] * from(t, u + 1) : 0);
    };
    const input = rl.tensor([logits], { dtype: 'float64' });
    const loss = F.rnntLoss(input, integers([[...labels, -7]]), [frames], [labels.length], {
      blank: 0,
    });
    expectClose(loss, -Math.log(from(0, 0)), { rtol: 1e-12 });
  };
  fc.assert(fc.property(lattices, check), { seed: 1, numRuns: 150 });
});

test('ctcLoss is the sum over every path that collapses to the targets', () => {
  const check = ({ frames, labels, padding, seed }) => {
    const rows = randomRows(seededRandom(seed), frames + padding);
    let total = 0;
    for (const code of range(3 ** frames)) {
      const path = range(frames).map((t) => Math.floor(code / 3 ** t) % 3);
      const collapsed = path.filter((label, t) => label !== 0 && label !== path[t - 1]);
      if (String(collapsed) === String(labels))
        total += path.reduce((p, label, t) => p * softmax(rows[t])[label], 1);
    }
    const logProbs = rl.tensor(rows, { dtype: 'float64' }).logSoftmax(1).unsqueeze(1);
    const loss = F.ctcLoss(logProbs, integers([labels]), [frames], [labels.length], {
      reduction: 'sum',
    });
    expectClose(loss, -Math.log(total), { rtol: 1e-12 });
  };
  fc.assert(fc.property(lattices, check), { seed: 1, numRuns: 150 });
});

function transduce(logits, options) {
  logits.requiresGrad_();
  const loss = F.rnntLoss(logits, integers([[1]]), [logits.size(1)], [1], { blank: 0, ...options });
  return [loss, rl.autograd.grad(loss.mul(2), logits)[0].div(2)];
}

test('the gradient on a uniform lattice, and its clamp before any scaling', () => {
  const sixths = [-1, -1, 2, -2, 1, 1, 1, -2, 1, -4, 2, 2].map((x) => x / 6);
  const [loss, gradient] = transduce(rl.zeros(1, 2, 2, 3));
  expectClose(loss, Math.log(27 / 2));
  expectClose(gradient, sixths);
  const clamped = transduce(rl.zeros(1, 2, 2, 3), { clamp: 0.25 })[1];
  expectClose(
    clamped,
    sixths.map((x) => Math.max(-0.25, Math.min(0.25, x))),
  );
  expectClose(transduce(rl.full([1, 2, 2, 3], 1e4))[1], sixths, { atol: 1e-4 });
});

test('masked logits give finite results, even where a whole row is masked', () => {
  const logits = rl.zeros(1, 3, 2, 3);
  logits.index(0, ':2', 0, 1).fill_(-Infinity);
  logits.index(0, 0, 1).fill_(-Infinity);
  const [loss, gradient] = transduce(logits);
  expectClose(loss, Math.log(36));
  expect(gradient.isfinite().all().item()).toBe(true);
});

test('the transducer holds one gradient buffer, and none if no gradient is wanted', () => {
  const logits = rl.zeros(2, 20, 6, 256);
  const bytes = logits.numel() * 4;
  const peak = (fn) => {
    const before = rl.memoryStats().allocatedBytes;
    return rl.profiler.profile(() => rl.scope(fn), { profileMemory: true }).peakMemory - before;
  };
  const loss = () => F.rnntLoss(logits, rl.ones(2, 5, { dtype: 'int64' }), [20, 11], [5, 3]);
  expect(peak(loss)).toBeLessThan(0.05 * bytes);
  logits.requiresGrad_();
  expect(peak(() => loss().backward())).toBeLessThan(1.05 * bytes);
});

test('each bad label or length is named', () => {
  const rnnt = (targets, frames, counts) => () =>
    F.rnntLoss(rl.zeros(2, 3, 3, 4), targets, frames, counts);
  const good = integers([
    [0, 1],
    [2, 0],
  ]);
  expectError(
    rnnt(
      integers([
        [0, 1],
        [2, 9],
      ]),
      [3, 3],
      [2, 2],
    ),
    'INDEX',
    /target 1 of sequence 1 is 9/,
  );
  expectError(
    rnnt(
      integers([
        [3, 1],
        [2, 0],
      ]),
      [3, 3],
      [2, 2],
    ),
    'INDEX',
    /is 3.*not the blank/,
  );
  expectError(rnnt(good, [3, 0], [2, 2]), 'INVALID_ARGUMENT', /logitLengths\[1\] is 0/);
  expectError(rnnt(good, [3, 3], [3, 2]), 'INVALID_ARGUMENT', /targetLengths\[0\] is 3/);
  expectError(rnnt(good, [3], [2, 2]), 'SHAPE', /logitLengths/);
  expectError(rnnt(good.float(), [3, 3], [2, 2]), 'DTYPE', /targets must be int32 or int64/);
  const ctc = (targets, counts) => () =>
    F.ctcLoss(rl.zeros(3, 2, 4), integers(targets), [3, 3], counts);
  expectError(ctc([1, 2, 3], [2, 2]), 'INVALID_ARGUMENT', /add up to more/);
  expectError(ctc([1, 0, 3], [2, 1]), 'INDEX', /target 1 of sequence 0 is 0/);
});
