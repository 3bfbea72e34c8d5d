const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;

class Model extends nn.Module {
  first = new nn.Linear(3, 3);
  second = new nn.Linear(3, 3);
  norm = new nn.BatchNorm1d(3);
  loss = new nn.BCEWithLogitsLoss({ posWeight: rl.ones(3) });
  order = [this.first, this.norm, this.second];
  settings = { mask: rl.ones(3), sizes: [3] };

  forward(input) {
    return this.order.reduce((x, layer) => layer.forward(x), input).mul(this.settings.mask);
  }
}

test('a clone computes the same, keeps ties, and shares nothing', () => {
  const model = new Model().eval();
  model.second.weight = model.first.weight;
  model.first.bias.requiresGrad = false;
  const copy = rl.scope(() => nn.utils.clone(model));
  const input = rl.randn(2, 3);
  const expected = model.forward(input).tolist();
  expect(copy).toBeInstanceOf(Model);
  expect([copy.second.weight === copy.first.weight, copy.order[0] === copy.first]).toEqual([
    true,
    true,
  ]);
  expect([copy.training, copy.first.bias.requiresGrad]).toEqual([false, false]);
  expect(Object.keys(copy.stateDict())).toEqual(Object.keys(model.stateDict()));
  expect(copy.settings.sizes).not.toBe(model.settings.sizes);
  rl.noGrad(() =>
    [...model.parameters(), ...model.buffers(), model.settings.mask].map((t) => t.zero_()),
  );
  expectClose(copy.forward(input), expected, { rtol: 0, atol: 0 });
  expect(copy.loss.posWeight.tolist()).toEqual([1, 1, 1]);
});

test('a clone has Sets and typed arrays of its own', () => {
  const model = new Model();
  Object.assign(model, { frozen: new Set([model.first]), counts: new Int32Array([7]) });
  const copy = nn.utils.clone(model);
  model.counts[0] = 0;
  expect([copy.frozen.has(copy.first), copy.counts[0]]).toEqual([true, 7]);
});

test('recurrent and quantised layers are cloned, and free what they hold', () => {
  const layers = [
    new nn.LSTM(32, 4),
    rl.quantization.quantize_(new nn.Sequential(new nn.Linear(32, 4))),
  ];
  for (const layer of layers) {
    expectNoLeak(() => {
      const copy = nn.utils.clone(layer);
      const input = rl.randn(2, 1, 32);
      const [got, want] = [copy, layer].map((module) => [module.forward(input)].flat()[0]);
      expectClose(got, want, { rtol: 0, atol: 0 });
      copy.dispose();
    });
  }
  expectError(() => nn.utils.clone({}), 'INVALID_ARGUMENT', /expected a module/);
});

test("a list's append and at do not go through its items", () => {
  let looks = 0;
  class Counting extends nn.ModuleList {
    isItem(member) {
      looks++;
      return super.isItem(member);
    }
  }
  const list = new Counting();
  for (let i = 0; i < 3000; i++) list.append(new nn.Identity()).at(i);
  expect([list.length, looks < 3000]).toEqual([3000, true]);
  delete list[0];
  expect(list.length).toBe(2999);
});
