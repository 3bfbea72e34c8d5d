const { existsSync } = require('node:fs');
const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { expectSameResult, gradientsOf, leavesOf, weightedSum } = require('./checks');
const { build, call, callForm, entries, entryOf, mutatedInputs, ops, table } = require('./table');

test('every op has samples, and every entry is for an op', () => {
  const isCovered = (op) => {
    const entry = entryOf(op) ?? {};
    if (op.forms.length > 0) return entry.samples?.length > 0;
    return entry.calledBy ? entry.calledBy in entries : existsSync(entry.testedIn ?? '');
  };
  expect(ops.filter((op) => !isCovered(op)).map((op) => op.id)).toEqual([]);
  expect(Object.keys(entries).filter((id) => !ops.some((op) => op.id === id))).toEqual([]);
});

function numericGradient(leaf, evaluate) {
  const step = 1e-6;
  const flat = leaf.detach().view(-1);
  return flat.tolist().map((value, i) => {
    const element = flat.select(0, i);
    const [above, below] = [step, -step].map((offset) => {
      element.fill_(value + offset);
      return rl.scope(() => rl.noGrad(evaluate).item());
    });
    element.fill_(value);
    return (above - below) / (2 * step);
  });
}

describe.each(table.map((op) => [op.id, op]))('%s', (_, op) => {
  const forEachSample = (check) => () => {
    for (const sample of op.samples) expectNoLeak(() => check(sample));
  };

  test(
    'leaves its inputs alone, and its forms agree',
    forEachSample((sample) => {
      const { args, inputs } = build(sample);
      const result = call(op, args);
      const mutated = mutatedInputs(op, args);
      for (const [i, { tensor }] of build(sample).inputs.entries()) {
        if (!mutated.includes(inputs[i].tensor))
          expectSameResult(inputs[i].tensor, tensor, { rtol: 0, atol: 0 });
      }
      for (const form of ['function', 'functional', 'method']) {
        if (!op.forms.includes(form) || (form === 'method' && !(args[0] instanceof rl.Tensor)))
          continue;
        expectSameResult(callForm(op, form, build(sample).args), result, { rtol: 0, atol: 0 });
      }
    }),
  );

  if (!op.needsDenseInput) {
    test(
      'gives the same values and gradients for any strides',
      forEachSample((sample) => {
        const [dense, ...others] = ['dense', 'scattered', 'padded'].map((layout) => {
          const { args, inputs } = build(sample, { layout, grad: true });
          const result = call(op, args);
          return [result, gradientsOf(result, leavesOf(inputs))].flat();
        });
        for (const other of others) expectSameResult(other, dense);
      }),
    );
  }

  if (
    !op.samples.some((sample) =>
      rl.scope(() => leavesOf(build(sample, { grad: true }).inputs).length),
    )
  )
    return;

  test(
    'has the gradients that finite differences give, in both float dtypes',
    forEachSample((sample) => {
      const [wide, narrow] = ['float64', 'float32'].map((dtype) => {
        const { args, inputs } = build(sample, { dtype, grad: true });
        const leaves = leavesOf(inputs);
        return { args, leaves, gradients: gradientsOf(call(op, args), leaves) };
      });
      for (const [i, leaf] of wide.leaves.entries()) {
        const expected = numericGradient(leaf, () => weightedSum(call(op, wide.args)));
        expectClose(wide.gradients[i], expected, { rtol: 1e-5, atol: 1e-6 });
        // Random ops draw other numbers for another dtype.
        if (!op.random) expectClose(narrow.gradients[i], expected, { rtol: 1e-3, atol: 1e-4 });
      }
    }),
  );
});
