// In-place and `out` forms must act as if their inputs had been copied first.
const fc = require('fast-check');
const rl = require('rushlight');
const { expectNoLeak } = require('../support');
const { expectSameResult, gradientsOf, leavesOf } = require('./checks');
const { build, call, callForm, LAYOUTS, table, withOptions } = require('./table');

const mapTensors = (value, convert) => {
  if (value instanceof rl.Tensor) return convert(value);
  if (Array.isArray(value)) return value.map((item) => mapTensors(item, convert));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, mapTensors(v, convert)]));
};

const fits = (result, target) =>
  target instanceof rl.Tensor &&
  result.dtype === target.dtype &&
  String(result.shape) === String(target.shape);

const placement = fc.record({
  shift: fc.nat(3),
  step: fc.constantFrom(1, 1, 2, -1),
  columnMajor: fc.boolean(),
});

/** A view of `pool` near its start, so that any two such views are likely to overlap. */
function place(pool, shape, { shift, step, columnMajor }) {
  const strides = [];
  let span = 1;
  for (const dim of columnMajor ? shape.keys() : [...shape.keys()].reverse()) {
    strides[dim] = span * step;
    span *= Math.max(shape[dim], 1);
  }
  return pool.asStrided(shape, strides, shift + (step < 0 ? span - 1 : 0));
}

function checkAliased(op, sample, form, placements) {
  const { args, inputs } = build(sample);
  const plain = call(op, args);
  if (form === 'inPlace' ? !fits(plain, args[0]) : Array.isArray(plain)) return;
  const largest = Math.max(plain.numel(), ...inputs.map(({ tensor }) => tensor.numel()), 1);
  const pool = rl.ones([2 * largest + 4], { dtype: plain.dtype });
  let next = 0;
  const inPool = (shape) => place(pool, shape, placements[next++ % placements.length]);
  const aliased = mapTensors(args, (t) => (t.dtype === pool.dtype ? inPool(t.shape).copy_(t) : t));

  // Sharing memory changes the values, perhaps to ones that the op refuses.
  let expected;
  try {
    expected = call(
      op,
      mapTensors(aliased, (t) => t.clone()),
    );
  } catch (error) {
    if (error instanceof rl.RushlightError && error.code !== 'CRASH') return;
    throw error;
  }
  if (!fits(expected, plain)) return;
  if (form === 'inPlace') expectSameResult(callForm(op, form, aliased), expected);
  else expectSameResult(call(op, withOptions(aliased, { out: inPool(plain.shape) })), expected);
}

function testAliasing(op, form) {
  test('equals the same call on copies when its tensors overlap', () => {
    const cases = [
      fc.constantFrom(...op.samples),
      fc.array(placement, { minLength: 4, maxLength: 4 }),
    ];
    const property = fc.property(...cases, (sample, placements) =>
      expectNoLeak(() => checkAliased(op, sample, form, placements)),
    );
    fc.assert(property, { seed: 3, numRuns: 25 });
  });
}

const withForm = (form) => table.filter((op) => op.forms.includes(form)).map((op) => [op.id, op]);

describe.each(withForm('inPlace'))('%s in place', (_, op) => {
  test('gives the values and gradients of the plain form, also through a view', () => {
    for (const sample of op.samples) {
      expectNoLeak(() => {
        const plain = build(sample, { grad: true });
        const expected = call(op, plain.args);
        if (!fits(expected, plain.args[0])) return;
        const wanted = [expected, ...gradientsOf(expected, leavesOf(plain.inputs))];
        for (const throughView of [false, true]) {
          const { args, inputs } = build(sample, { grad: true });
          const base = args[0].unsqueeze(0).clone();
          const target = throughView ? base.select(0, 0) : args[0].clone();
          expect(callForm(op, 'inPlace', [target, ...args.slice(1)])).toBe(target);
          const written = throughView ? base.squeeze(0) : target;
          expectSameResult([written, ...gradientsOf(written, leavesOf(inputs))], wanted);
        }
        const strided = build(sample, { layout: 'scattered' }).args;
        expectSameResult(callForm(op, 'inPlace', strided), expected);
      });
    }
  });

  testAliasing(op, 'inPlace');
});

describe.each(withForm('out'))('%s with out', (_, op) => {
  test('fills and returns a strided tensor', () => {
    for (const sample of op.samples) {
      expectNoLeak(() => {
        const { args } = build(sample);
        const expected = call(op, args);
        const out = mapTensors(expected, (t) => LAYOUTS.scattered(rl.onesLike(t)));
        const result = call(op, withOptions(args, { out }));
        expect([result].flat().every((t, i) => t === [out].flat()[i])).toBe(true);
        expectSameResult(out, expected);
      });
    }
  });

  if (op.returns === 'tensor') testAliasing(op, 'out');
});
