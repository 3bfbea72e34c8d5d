const rl = require('rushlight');
const { expectClose, expectError } = require('../support');

const { nn } = rl;
const { skipInit } = nn.utils;
const allocated = () => rl.memoryStats().allocatedBytes;

class Tied extends nn.Module {
  constructor() {
    super();
    this.embed = new nn.Embedding(50, 8);
    this.encoder = new nn.TransformerEncoder(new nn.TransformerEncoderLayer(8, 2, 16, 0), 2);
    this.head = new nn.Linear(8, 50);
    this.head.weight = this.embed.weight;
    this.gain = new nn.Parameter(rl.rand([]));
    nn.init.orthogonal_(this.head.weight);
  }

  forward(ids) {
    return this.head.forward(this.encoder.forward(this.embed.forward(ids))).mul(this.gain);
  }
}

const ids = () => rl.tensor([[1n], [7n], [3n]]);

test('parameters get shapes, but no memory and no random numbers', () => {
  const [before, random] = [allocated(), rl.getRngState()];
  const layer = skipInit(() => new nn.Linear(100_000, 100_000).to('bfloat16'));
  expect([layer.weight.shape, layer.weight.dtype]).toEqual([[100_000, 100_000], 'bfloat16']);
  expect(allocated() - before).toBeLessThan(100);
  expect(rl.getRngState()).toEqual(random);
  expect(`${layer.bias}`).toMatch(/^tensor\(<not loaded>, shape=\[100000\]/);
});

test('any use before a state is loaded throws, and names the parameter', () => {
  const model = skipInit(() => new Tied());
  const { bias } = model.head;
  expectError(() => model.forward(ids()), 'STATE', /embed\.weight .*skipInit.*loadStateDict/);
  const uses = [
    () => bias.data,
    () => bias.tolist(),
    () => bias.view(-1),
    () => model.gain.item(),
    () => model.gain.toTypedArray(),
    () => rl.noGrad(() => bias.zero_()),
    () => rl.noGrad(() => rl.add(rl.zeros([]), 1, { out: model.gain })),
    () => model.stateDict(),
    () => rl.io.encode({ bias }),
  ];
  for (const use of uses) expectError(use, 'STATE', /skipInit/);
});

test('it ends with its function, even one that throws', () => {
  expect(() => skipInit(() => JSON.parse('{'))).toThrow(SyntaxError);
  expect(new nn.Linear(1, 1).weight.tolist()).toHaveLength(1);
  expectError(() => skipInit(async () => {}), 'INVALID_ARGUMENT', /synchronous/);
});

test.each([false, true])(
  'a loaded model is the same, tied and trainable (assign: %s)',
  (assign) => {
    const original = new Tied();
    const state = original.stateDict();
    const model = skipInit(() => new Tied());
    const optimizer = new rl.optim.SGD(model.parameters(), { lr: 0.1 });
    model.loadStateDict(state, { assign });
    expect(model.head.weight).toBe(model.embed.weight);
    expect(model.head.bias.name).toBe('head.bias');
    expect(rl.sharesMemory(model.head.bias, state['head.bias'])).toBe(assign);
    for (const tensor of Object.values(state)) tensor.dispose();
    expect(model.forward(ids()).tolist()).toEqual(original.forward(ids()).tolist());
    model.forward(ids()).sum().backward();
    optimizer.step();
    expectClose(model.head.bias, original.head.bias.sub(original.gain.mul(0.3)));
  },
);

test("assign takes the state's dtypes and memory, and frees the old", () => {
  const layer = new nn.Linear(100, 100);
  const state = { weight: rl.ones([100, 100], { dtype: 'bfloat16' }), bias: rl.ones(100) };
  const before = allocated();
  layer.loadStateDict(state, true, true);
  expect(before - allocated()).toBe(4 * 101 * 100);
  expect([layer.weight.dtype, layer.weight.requiresGrad]).toEqual(['bfloat16', true]);
  expect(layer.bias.data[0]).toBe(1);
  layer.loadStateDict({ ...state, bias: rl.zeros(100) }, { assign: true });
  expect(layer.bias.data[0]).toBe(0);
});

test('a state that does not fit changes nothing, and a partial one leaves the rest waiting', () => {
  const layer = skipInit(() => new nn.Linear(2, 2));
  const weight = rl.ones(2, 2);
  const integers = rl.zeros([2], { dtype: 'int32' });
  expect(() => layer.loadStateDict({ weight, bias: integers }, { assign: true })).toThrow(/int32/);
  expectError(() => layer.weight.sum(), 'STATE');
  layer.loadStateDict({ weight }, { strict: false });
  expect(layer.weight.sum().item()).toBe(4);
  expectError(() => layer.bias.sum(), 'STATE');
});
