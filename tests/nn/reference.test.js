const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { build, buildArguments, values } = require('./cases');

const cases = [...require('../fixtures/nn/cases.json'), ...require('../fixtures/nn/utils.json')];

const TOLERANCES = { float32: { rtol: 1e-4, atol: 3e-5 }, float64: { rtol: 1e-6, atol: 1e-9 } };

class Packed extends rl.nn.Module {
  constructor(inner, lengths, packing) {
    super();
    Object.assign(this, { inner, lengths, packing });
  }

  forward(input, hx) {
    const { packPaddedSequence, padPackedSequence } = rl.nn.utils.rnn;
    return rl.scope(() => {
      const sequence = packPaddedSequence(input, this.lengths, this.packing);
      const [output, end] = this.inner.forward(sequence, hx);
      return [output, padPackedSequence(output, this.packing.batchFirst, 7, 5), end];
    });
  }
}

function buildModule(
  { module: spec, training, lengths, packing, parametrization, settings },
  dtype,
) {
  let module = build(spec, dtype, []);
  if (lengths) module = new Packed(module, lengths, packing);
  if (parametrization) rl.nn.utils.parametrizations[parametrization](module, settings);
  module.to(dtype).train(training);
  for (const [i, b] of parametrization ? module.buffers().entries() : [])
    b.copy_(values(b.shape, 200 + i, dtype));
  rl.noGrad(() => {
    for (const [i, p] of module.parameters().entries()) p.copy_(values(p.shape, 100 + i, dtype));
  });
  return module;
}

const tensorsIn = (result) => [result].flat(2).filter(Boolean);

function check(expected, dtype) {
  const close = (tensor, numbers) => expectClose(tensor, numbers, TOLERANCES[dtype]);
  const module = expected.module && buildModule(expected, dtype);
  const leaves = [];
  const inputs = buildArguments(expected.inputs, dtype, leaves);
  const before = rl.memoryStats().liveTensors;
  const run = () => (module?.forward ?? rl.nn.functional[expected.function])(...inputs);
  // A computed weight lasts as long as the caller's scope.
  const outputs = tensorsIn(expected.parametrization ? rl.scope(run) : run());
  expect(rl.memoryStats().liveTensors - before).toBe(outputs.length);

  expect(outputs.map(({ shape }) => shape)).toEqual(expected.outputs.map(({ shape }) => shape));
  for (const [i, output] of outputs.entries()) close(output, expected.outputs[i].values);
  outputs
    .map((output, i) => output.mul(values(output.shape, 50 + i, dtype)).sum())
    .reduce((total, term) => total.add(term))
    .backward();
  const grads = [...leaves, ...(module?.parameters() ?? [])].map((leaf) => leaf.grad);
  expect(grads).toHaveLength(expected.grads.length);
  for (const [i, grad] of grads.entries()) close(grad, expected.grads[i]);
  if (!module) return;

  const state = Object.entries(module.stateDict()).map(([key, { shape }]) => [key, shape]);
  expect(state).toEqual(expected.state);
  for (const [i, buffer] of module.buffers().entries()) close(buffer, expected.buffers[i]);
  module.dispose();
}

describe.each(['float32', 'float64'])('in %s, like PyTorch', (dtype) => {
  const named = cases.map((item, i) => [`${item.module?.name ?? item.function} (${i})`, item]);
  test.each(named)('%s', (_, expected) => expectNoLeak(() => check(expected, dtype)));
});
