const { join } = require('node:path');
const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { expectClose } = require('../support');
const { build, operatorsRun } = require('./build');

const fixture = (name) => join(__dirname, '../fixtures/onnx', name);
const namesOf = (model) => model.namedParameters().map(([name]) => name);

describe.each(['torchscript', 'dynamo'])('a transformer block from the %s exporter', (exporter) => {
  let answers;
  let model;
  let inputs;

  beforeEach(async () => {
    answers = await rl.load(fixture('block.safetensors'));
    model = await onnx.load(fixture(`block-${exporter}.onnx`));
    inputs = { x: answers.x, mask: answers.mask };
  });

  test('runs on fused ops', () => {
    const run = operatorsRun(() => model.forward(inputs)).join(' ');
    expect(run).toMatch(
      /LayerNorm.* Linear .*DotProductAttention .*RMSNorm .*Gelu .*Swish .*Gelu$/,
    );
    expect(run).not.toMatch(/Erf|Tanh|Softmax|Sqrt|Sigmoid|Pow/);
  });

  test("has PyTorch's outputs, names and gradients, at another size", () => {
    expect(model.parameters().some((p) => p.requiresGrad)).toBe(false);
    for (const input of Object.values(inputs)) input.requiresGrad_();
    const { y } = model.requiresGrad_(true).forward(inputs);
    y.square().sum().backward();
    expectClose(y, answers.y, { rtol: 1e-4, atol: 1e-5 });
    const tensors = [...Object.entries(inputs), ...model.namedParameters()];
    const expected = Object.keys(answers).filter((name) => name.endsWith('.grad'));
    expect(tensors.map(([name]) => `${name}.grad`).sort()).toEqual(expected.sort());
    for (const [name, { grad }] of tensors) {
      expect(grad.shape).toEqual(answers[`${name}.grad`].shape);
      expectClose(grad, answers[`${name}.grad`], { rtol: 1e-3, atol: 1e-3 });
    }
  });

  test('trains, and its checkpoint and its export hold the new weights', async () => {
    const optimizer = new rl.optim.Adam(model.requiresGrad_(true).parameters(), { lr: 0.01 });
    for (let step = 0; step < 10; step++) {
      optimizer.zeroGrad();
      model.forward(inputs).y.square().mean().backward();
      optimizer.step();
    }
    const trained = model.forward(inputs).y;
    expect(trained.square().mean().item()).toBeLessThan(answers.y.square().mean().item() / 2);
    const resumed = await onnx.load(fixture(`block-${exporter}.onnx`));
    resumed.loadStateDict(model.stateDict());
    const exported = await onnx.load(model.export());
    for (const other of [resumed, exported]) expectClose(other.forward(inputs).y, trained);
    expect(namesOf(exported)).toEqual(namesOf(model));
    expect(Buffer.compare(exported.export(), model.export())).toBe(0);
  });

  test.each(['float64', 'bfloat16'])('follows a module around it to %s', (dtype) => {
    const outer = new rl.nn.Sequential(rl.nn.utils.clone(model)).to(dtype);
    const { y } = outer.forward({ x: inputs.x.to(dtype), mask: inputs.mask.to(dtype) });
    expect(y.dtype).toBe(dtype);
    outer.dispose();
  });

  test('runs in float64, and is exported as it was stored', async () => {
    const { y } = model
      .to('float64')
      .forward({ x: inputs.x.to('float64'), mask: inputs.mask.to('float64') });
    expect(y.dtype).toBe('float64');
    expectClose((await onnx.load(model.export())).forward(inputs).y, y, { rtol: 1e-4, atol: 1e-5 });
  });
});

describe('parameters()', () => {
  const graph = () => ({
    nodes: [
      'shift = Identity mean',
      'normal = BatchNormalization x gain shift mean variance',
      'halved = Mul normal half',
      'masked = Add halved mask',
      'pick = Greater x threshold',
      'y = Where pick masked forward',
    ],
    weights: {
      gain: rl.ones(2),
      mean: rl.zeros(2),
      variance: rl.ones(2),
      half: rl.tensor(0.5),
      mask: rl.tensor([0, -1e9]),
      threshold: rl.zeros(2),
      forward: rl.ones(2),
      unused: rl.ones(2),
    },
  });

  test('leaves out statistics, scalars, masks and what no gradient reaches', async () => {
    const model = await onnx.load(build(graph()));
    expect(namesOf(model)).toEqual(['gain', 'shift', 'forward_1']);
    expect(Object.keys(model.stateDict())).toEqual([...namesOf(model), 'mean', 'variance']);
  });

  test('gives a merged weight a life of its own, also in the export', async () => {
    const model = await onnx.load(build(graph()));
    model.shift.fill_(4);
    for (const each of [model, await onnx.load(model.export())]) {
      expectClose(each.forward({ x: rl.tensor([[2, -1]]) }).y, [3, 1], { atol: 1e-4 });
      expect(each.mean.tolist()).toEqual([0, 0]);
    }
  });

  test.each([[['gain', 'forward']], [/^(gain|forward)/g], [(name) => name !== 'shift']])(
    'leaves out what freeze %p picks',
    async (freeze) => {
      const model = await onnx.load(build(graph()), { freeze });
      expect(namesOf(model)).toEqual(['shift']);
      expect(Object.keys(model.stateDict())).toContain('gain');
    },
  );

  test('a misspelt name to freeze is refused', async () => {
    await expect(onnx.load(build(graph()), { freeze: ['gian'] })).rejects.toThrow(
      /no weight 'gian'/,
    );
  });
});

test('functionalCall runs a model on other weights', async () => {
  const model = await onnx.load(build({ nodes: ['y = Mul x w'], weights: { w: rl.ones(2) } }));
  const w = rl.tensor([2, 3], { requiresGrad: true });
  const { y } = rl.func.functionalCall(model, { w }, [{ x: rl.tensor([5, 7]) }]);
  y.sum().backward();
  expect([y, w.grad, model.w].map((t) => t.tolist())).toEqual([
    [10, 21],
    [5, 7],
    [1, 1],
  ]);
});
