const { existsSync } = require('node:fs');
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { expectSameResult, gradientsOf, leavesOf, weightedSum } = require('./checks');
const {
  build,
  call,
  callForm,
  entries,
  entryOf,
  hasGradients,
  keysOf,
  mutatedInputs,
  ops,
  PLAIN_FORMS,
  partsOf,
  table,
} = require('./table');

function namesOfOpsThatSamplesReach() {
  const profile = rl.profiler.profile(() => {
    for (const op of table) {
      for (const sample of op.samples) {
        rl.scope(() => {
          const { args, inputs } = build(sample, { grad: true });
          const result = call(op, args);
          gradientsOf(result, leavesOf(inputs), { createGraph: true });
        });
      }
    }
  });
  return new Set(profile.events().map((event) => event.name));
}

test('every op has samples or is reached by some, and every entry is for an op', () => {
  const reached = namesOfOpsThatSamplesReach();
  const isCovered = (op) => {
    const entry = entryOf(op) ?? {};
    if (op.forms.length > 0) return entry.samples?.length > 0;
    return reached.has(op.name) || existsSync(entry.testedIn ?? '');
  };
  expect(ops.filter((op) => !isCovered(op)).map((op) => op.id)).toEqual([]);
  expect(Object.keys(entries).filter((id) => !ops.some((op) => keysOf(op).includes(id)))).toEqual(
    [],
  );
});

function numericGradient(leaf, evaluate) {
  const step = 1e-6;
  const flat = partsOf(leaf.detach()).view(-1);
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
      for (const form of PLAIN_FORMS) {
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

  test(
    'gives the same gradients when the backward pass is recorded',
    forEachSample((sample) => {
      for (const dtype of ['float64', 'float32']) {
        const [plain, recorded] = [false, true].map((createGraph) => {
          const { args, inputs } = build(sample, { dtype, grad: true });
          return gradientsOf(call(op, args), leavesOf(inputs), { createGraph });
        });
        expectSameResult(recorded, plain);
      }
    }),
  );

  test(
    op.onlyFirstOrder ? 'refuses a second derivative' : 'passes gradgradcheck',
    forEachSample((sample) => {
      const { args, inputs } = build(sample, { dtype: 'float64', grad: true });
      const leaves = leavesOf(inputs);
      const isFloat = (t) => t instanceof rl.Tensor && hasGradients(t);
      if (leaves.length === 0 || ![call(op, args)].flat().some(isFloat)) return;
      const check = () =>
        rl.autograd.gradgradcheck(() => call(op, args), leaves, { rtol: 1e-5, atol: 1e-6 });
      if (op.onlyFirstOrder) expectError(check, 'AUTOGRAD', /no derivative of its own/);
      else expect(check()).toBe(true);
    }),
  );
});
