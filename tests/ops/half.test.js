// Every op in half precision, against itself in float32 on the same values, which the other tests
// compare with PyTorch.
const { inspect } = require('node:util');
const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { gradientsOf, leavesOf } = require('./checks');
const { build, call, callForm, isFloat, table, tensorsIn, withOptions } = require('./table');

const UNIT = { float16: 2 ** -10, bfloat16: 2 ** -7 };

const takesFloats = (sample) =>
  rl.scope(() => {
    const { inputs } = build(sample);
    return (
      inputs.some(({ spec }) => isFloat(spec)) && !inputs.some(({ tensor }) => tensor.isComplex())
    );
  });

function buildPair(sample, dtype, layout) {
  const narrow = build(sample, { dtype, layout, grad: true });
  const wide = build(sample, { layout, grad: true });
  for (const [i, { tensor }] of wide.inputs.entries())
    tensor.detach().copy_(narrow.inputs[i].tensor.detach());
  return [narrow, wide];
}

function largestFinite(t) {
  return t.numel() ? t.detach().abs().nanToNum(0, 0, 0).max().item() : 0;
}

function checkSample(op, sample, dtype) {
  const [narrow, wide] = buildPair(sample, dtype, op.needsDenseInput ? 'dense' : 'padded');
  const [got, want] = [call(op, narrow.args), call(op, wide.args)];
  const rtol = UNIT[dtype];
  const asksForFloat32 = inspect(sample, { depth: 4 }).includes("'float32'");
  for (const [i, expected] of tensorsIn(want).entries()) {
    const actual = tensorsIn(got)[i];
    expect(actual.shape).toEqual(expected.shape);
    if (!asksForFloat32)
      expect(actual.dtype).toBe(expected.dtype === 'float32' ? dtype : expected.dtype);
    if (!op.random && !op.flags.includes('RL_UNINITIALIZED'))
      expectClose(actual, expected, { rtol, atol: 1e-5 });
  }
  // Running statistics and the like reach the caller's tensors.
  for (const [i, { tensor }] of wide.inputs.entries())
    expectClose(narrow.inputs[i].tensor, tensor, { rtol });
  if (op.random) return;
  const expected = gradientsOf(want, leavesOf(wide.inputs));
  for (const [i, actual] of gradientsOf(got, leavesOf(narrow.inputs)).entries()) {
    expect(actual.dtype).toBe(dtype);
    expectClose(actual, expected[i], { rtol, atol: 4 * rtol * (1 + largestFinite(expected[i])) });
  }
}

function checkWrites(op, sample, dtype) {
  const fresh = () => build(sample, { dtype }).args;
  const [expected] = tensorsIn(call(op, fresh()));
  const exactly = { rtol: 0, atol: 0 };
  const args = fresh();
  const fits = args[0] instanceof rl.Tensor && `${args[0].shape}` === `${expected?.shape}`;
  if (op.forms.includes('inPlace') && fits && args[0].dtype === dtype) {
    callForm(op, 'inPlace', args);
    expectClose(args[0], expected, exactly);
  }
  if (op.forms.includes('out') && op.returns === 'tensor') {
    const out = rl.emptyLike(expected);
    call(op, withOptions(fresh(), { out }));
    expectClose(out, expected, exactly);
  }
}

const ops = table.filter((op) => !op.noHalves && op.samples.some(takesFloats));

test.each(ops.map((op) => [op.id, op]))('%s rounds its float32 results once', (_, op) => {
  for (const [i, sample] of op.samples.filter(takesFloats).entries()) {
    for (const dtype of i ? [Object.keys(UNIT)[i % 2]] : Object.keys(UNIT)) {
      expectNoLeak(() => checkSample(op, sample, dtype));
      expectNoLeak(() => checkWrites(op, sample, dtype));
    }
  }
});
