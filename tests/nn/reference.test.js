const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { build, buildArguments, values } = require('./cases');
const cases = require('../fixtures/nn/cases.json');

const TOLERANCES = { float32: { rtol: 1e-4, atol: 3e-5 }, float64: { rtol: 1e-6, atol: 1e-9 } };

function buildModule({ module: spec, training }, dtype) {
  const module = build(spec, dtype, []).to(dtype).train(training);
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
  const outputs = tensorsIn((module?.forward ?? rl.nn.functional[expected.function])(...inputs));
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
