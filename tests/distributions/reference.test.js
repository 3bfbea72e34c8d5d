const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { build, cases, divergences } = require('./cases');

const TOLERANCE = { rtol: 1e-7, atol: 1e-8 };

function expectAnswer(result, leaves, { shape, values, grads }) {
  expect(result.shape).toEqual(shape);
  expectClose(result, values.map(Number), TOLERANCE);
  if (!grads) return;
  const found = rl.autograd.grad(result.sum(), leaves, { allowUnused: true });
  for (const [i, leaf] of leaves.entries())
    expectClose(found[i] ?? rl.zerosLike(leaf), grads[i].map(Number), TOLERANCE);
}

const read = (d, member, x) =>
  typeof d[member] === 'function' ? d[member](member === 'icdf' ? 0.3 : x) : d[member];

describe.each(cases)('$name', ({ spec, traits, x, answers }) => {
  test.each(Object.keys(answers))("has PyTorch's %s, and its gradients", (member) => {
    expectNoLeak(() => {
      const leaves = [];
      expectAnswer(read(build(spec, leaves), member, x), leaves, answers[member]);
    });
  });

  test("has PyTorch's shapes, expands, and stays in float32", () => {
    const d = build(spec, [], 'float32');
    expect(d).toMatchObject(traits);
    const wider = d.expand([2, ...d.batchShape]);
    const sample = wider.sample([5]);
    expect(sample.shape).toEqual([5, 2, ...d.batchShape, ...d.eventShape]);
    expect(sample.requiresGrad).toBe(false);
    expect(sample.dtype).toBe(spec.kind === 'Categorical' ? 'int64' : 'float32');
    expect(wider.logProb(sample).dtype).toBe('float32');
    expectClose(wider.logProb(sample), d.logProb(sample), { atol: 1e-5 });
    expect(d.sample([0]).shape[0]).toBe(0);
  });
});

test.each(divergences)(
  "the divergence from $p.kind to $q.kind is PyTorch's",
  ({ p, q, answer }) => {
    expectNoLeak(() => {
      const leaves = [];
      expectAnswer(rl.distributions.klDivergence(...build([p, q], leaves)), leaves, answer);
    });
  },
);
