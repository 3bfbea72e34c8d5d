const { inspect } = require('node:util');
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const names = (entries) => entries.map(([name]) => name);
const lists = (state) => Object.entries(state).map(([key, t]) => [key, t.tolist()]);

class Net extends nn.Module {
  body = new nn.Sequential(new nn.Linear(2, 3), new nn.BatchNorm1d(3), new nn.ReLU());
  #factor = 2;

  constructor() {
    super();
    this.gain = new nn.Parameter(rl.ones([3]));
    this.cache = new nn.Buffer(rl.zeros([1]), { persistent: false });
    this.plain = rl.zeros([1]);
  }

  forward(x) {
    return this.body.forward(x).mul(this.gain).mul(this.#factor);
  }
}

describe('fields', () => {
  test('state is found among class fields and assigned ones, and labelled with its path', () => {
    const net = new Net();
    expect(net.body[1].running_var.name).toBe('body.1.running_var');
    const expected = ['gain', 'body.0.weight', 'body.0.bias', 'body.1.weight', 'body.1.bias'];
    expect(net.parameters().map((p) => p.name)).toEqual(expected);
    expect(names(net.namedParameters())).toEqual(expected);
    expect(names(net.namedParameters('net', false))).toEqual(['net.gain']);
    expect(names(net.namedBuffers({ recurse: false }))).toEqual(['cache']);
    expect(names(net.namedModules())).toEqual(['', 'body', 'body.0', 'body.1', 'body.2']);
    expect(Object.keys(net.stateDict())).not.toContain('cache');
    expect(net.getSubmodule('body.1')).toBe(net.body.at(-2));
  });

  test('a replaced layer is labelled, and a name that the user chose stays', () => {
    const net = new Net();
    net.gain.name = 'mine';
    const outer = new nn.ModuleDict({ net });
    net.body[0] = new nn.Linear(2, 3);
    expect(outer.net.body[0].bias.name).toBe('net.body.0.bias');
    expect(net.gain.name).toBe('mine');
  });

  test('a plain tensor replaces a buffer but not a parameter', () => {
    const net = new Net();
    rl.scope(() => {
      net.cache = net.cache.add(4);
    });
    expect(net.buffers()[0].tolist()).toEqual([4]);
    expectError(() => Object.assign(net, { gain: rl.ones([3]) }), 'INVALID_ARGUMENT', /Parameter/);
    net.gain = null;
    delete net.body;
    expect(net.parameters()).toEqual([]);
  });

  test('tied weights are one parameter under two keys', () => {
    const model = new nn.Sequential({
      table: new nn.Embedding(3, 2),
      head: new nn.Linear(2, 3, false),
    });
    model.head.weight = model.table.weight;
    expect(names(model.namedParameters())).toEqual(['table.weight']);
    expect(model.head.weight.name).toBe('table.weight');
    expect(Object.keys(model.stateDict())).toEqual(['table.weight', 'head.weight']);
  });

  test('a child may refer to its parent', () => {
    const net = new Net();
    net.body[0].owner = net;
    expect(
      net
        .eval()
        .modules()
        .map((module) => module.training),
    ).toEqual(Array(5).fill(false));
    expect(net.parameters()).toHaveLength(5);
    expect(`${net}`).toContain('(owner): Net(…)');
  });

  test('state survives scopes, and dispose frees it with its gradients', () => {
    expectNoLeak(() => {
      const net = rl.scope(() => new Net());
      net
        .forward(rl.randn([4, 2]))
        .sum()
        .backward();
      net.plain.dispose();
      net.dispose();
      net.dispose();
    });
  });

  test('apply goes from the inside out', () => {
    const seen = [];
    new Net().apply((module) => seen.push(module.constructor.name));
    expect(seen).toEqual(['Linear', 'BatchNorm1d', 'ReLU', 'Sequential', 'Net']);
  });

  test('to converts in place, so an optimizer keeps working', () => {
    const layer = new nn.BatchNorm1d(1);
    const sgd = new rl.optim.SGD(layer.parameters(), { lr: 0.5 });
    layer.bias.mul(3).sum().backward();
    layer.to('float64');
    sgd.step();
    expect([layer.bias.dtype, layer.bias.name, layer.bias.item()]).toEqual([
      'float64',
      'bias',
      -1.5,
    ]);
    expect(layer.buffers().map((t) => t.dtype)).toEqual(['float64', 'float64', 'int64']);
    layer.zeroGrad({ setToNone: false });
    expect(layer.bias.grad.item()).toBe(0);
    layer.zeroGrad();
    expect(layer.bias.grad).toBeNull();
    expectError(() => layer.to('int32'), 'DTYPE');
  });

  test('console.log shows the tree', () => {
    expect(inspect(new Net()).split('\n')).toEqual([
      'Net(',
      '  (body): Sequential(',
      '    (0): Linear(inFeatures=2, outFeatures=3)',
      '    (1): BatchNorm1d(numFeatures=3)',
      '    (2): ReLU()',
      '  )',
      ')',
    ]);
  });

  test('bundling leaves the names of the classes alone', () => {
    const classes = Object.entries(nn).filter(([, value]) => typeof value === 'function');
    expect(classes.map(([, value]) => value.name)).toEqual(names(classes));
  });
});

describe('state', () => {
  test('stateDict and loadStateDict copy, unless views are asked for', () => {
    const [a, b] = [new Net(), new Net()];
    const state = a.stateDict();
    b.loadStateDict(state);
    state.gain.zero_();
    expect(lists(b.stateDict())).toEqual(lists(a.stateDict()));
    a.stateDict({ copy: false }).gain.fill_(5);
    expect(a.gain.tolist()).toEqual([5, 5, 5]);
  });

  test('a failed load lists every problem and changes nothing', () => {
    const net = new Net();
    const before = lists(net.stateDict());
    const { gain: _, ...state } = new Net().stateDict();
    Object.assign(state, { extra: rl.ones([1]), 'body.1.bias': rl.ones([4]) });
    const problems = /missing keys: gain\n.*unexpected keys: extra\n.*body\.1\.bias.*\[3\].*\[4\]/;
    expectError(() => net.loadStateDict(state), 'STATE', problems);
    expectError(() => net.loadStateDict(state, { strict: false }), 'STATE', /body\.1\.bias/);
    state['body.1.bias'] = rl.ones([3]);
    state['body.1.running_var'].dispose();
    expectError(() => net.loadStateDict(state, false), 'DISPOSED');
    expect(lists(net.stateDict())).toEqual(before);
  });

  test('a lenient load reports the keys, casts, and does without the batch counter', () => {
    const layer = new nn.BatchNorm1d(1, { affine: false });
    const state = new Map([
      ['running_mean', rl.tensor([3n])],
      ['other', rl.ones([])],
    ]);
    expect(layer.loadStateDict(state, { strict: false })).toEqual({
      missingKeys: ['running_var'],
      unexpectedKeys: ['other'],
    });
    expect(layer.running_mean.item()).toBe(3);
  });

  test('a module can load its own views, swapped', () => {
    const layer = new nn.LayerNorm(1);
    const { weight, bias } = layer.stateDict({ copy: false });
    layer.loadStateDict({ weight: bias, bias: weight });
    expect([layer.weight.item(), layer.bias.item()]).toEqual([0, 1]);
  });
});

describe('hooks', () => {
  class Method extends nn.Module {
    forward(x) {
      return x.add(1);
    }
  }
  class Arrow extends nn.Module {
    forward = (x) => x.add(1);
  }
  class Derived extends Method {
    forward(x) {
      return super.forward(x.clone());
    }
  }

  test.each([Method, Arrow, Derived])('run once around forward of %p', (Class) => {
    const module = new Class();
    const seen = [];
    const handles = [
      module.registerForwardPreHook((_, [x]) => x.mul(10)),
      module.registerForwardHook((self, [x], y) => seen.push(self === module, x.item(), y.item())),
      module.registerForwardHook((_, __, y) => y.neg()),
    ];
    expect(module.forward(rl.tensor(2)).item()).toBe(-21);
    expect(seen).toEqual([true, 20, 21]);
    for (const handle of handles) handle.remove();
    expect(module.forward(rl.tensor(2)).item()).toBe(3);
  });

  test('that only take notes leave the output alone, whatever they return', () => {
    const module = new Method();
    const outputs = new Map();
    module.registerForwardPreHook((_, [x]) => x.shape);
    module.registerForwardHook((_, __, y) => y.shape);
    module.registerForwardHook((self, _, y) => outputs.set(self, y));
    expect(module.forward(rl.tensor([1]))).toBe(outputs.get(module));
    module.registerForwardHook((_, __, y) => ({ pair: [y, y] }));
    expect(module.forward(rl.tensor([1])).pair[1].item()).toBe(2);
  });

  test('run once when forward is wrapped', () => {
    const module = new Method();
    const { forward } = module;
    module.forward = (x) => forward(x);
    const hook = jest.fn();
    module.registerForwardHook(hook);
    module.forward(rl.tensor(1));
    expect(hook).toHaveBeenCalledTimes(1);
  });

  test('what they capture inside Sequential lasts as long as the caller’s scope', () => {
    const model = new nn.Sequential(new nn.ReLU(), new nn.ReLU(), new nn.ReLU());
    let captured;
    model[1].registerForwardHook((_, [x], y) => {
      captured = [x, y, y.mul(2)];
    });
    expectNoLeak(() => {
      model.forward(rl.tensor([3]));
      expectClose(rl.cat(captured), [3, 3, 6]);
    });
  });
});

describe('containers', () => {
  const step = (forward) => Object.assign(new nn.Module(), { forward });

  test('Sequential frees each intermediate as it goes', () => {
    const live = [];
    const count = step((x) => {
      live.push(rl.memoryStats().liveTensors);
      return x.add(1);
    });
    const model = new nn.Sequential(count, count, new nn.ReLU(), count, count);
    expect(model.forward(rl.tensor(0)).item()).toBe(4);
    expect(live.map((n) => n - live[0])).toEqual([0, 1, 1, 1]);
  });

  test('Sequential leaves alone its input, and what a module keeps or holds', () => {
    let kept;
    const holder = step(function (x) {
      this.last = x.add(1);
      return this.last;
    });
    const keeper = step((x) => {
      kept = rl.keep(x.add(1));
      return kept;
    });
    const input = rl.tensor(0);
    new nn.Sequential(
      step((x) => x),
      holder,
      keeper,
      new nn.ReLU(),
    ).forward(input);
    new nn.Sequential().forward(input).dispose();
    expect([input, holder.last, kept].map((t) => t.item())).toEqual([0, 1, 2]);
  });

  test('Sequential leaves alone what a step adds to the containers in its fields', () => {
    const collector = step(function (x) {
      this.inputs.push(x);
      this.cache.output = x.add(1);
      return this.cache.output;
    });
    Object.assign(collector, { inputs: [], cache: {} });
    const inner = new nn.Sequential(new nn.ReLU(), collector);
    new nn.Sequential(inner, new nn.ReLU()).forward(rl.tensor(3));
    expect([collector.inputs[0].item(), collector.cache.output.item()]).toEqual([3, 4]);
  });

  test('the own parameters of a subclass are not among its items', () => {
    class Scaled extends nn.Sequential {
      scale = new nn.Parameter(rl.ones([1]));
    }
    const model = new Scaled(new nn.ReLU()).append(new nn.Tanh());
    expect(names(model.namedChildren())).toEqual(['0', '1']);
    expect([model.length, ...model]).toEqual([2, model[0], model[1]]);
  });

  test('a failing step leaks nothing', () => {
    const model = new nn.Sequential(new nn.ReLU(), new nn.Linear(3, 1));
    const input = rl.ones([2]);
    const before = rl.memoryStats().liveTensors;
    expectError(() => model.forward(input), 'SHAPE');
    expect(rl.memoryStats().liveTensors).toBe(before);
  });

  test('what a module caches in its fields outlives a later failure', () => {
    const caching = step(function (x) {
      this.cache = { value: x.add(1) };
      return this.cache.value;
    });
    const model = new nn.Sequential(caching, new nn.Linear(3, 1));
    expectError(() => model.forward(rl.ones([1])), 'SHAPE');
    expect(caching.cache.value.item()).toBe(2);
  });

  test('lists and dictionaries keep their order', () => {
    const model = new nn.Sequential({ last: new nn.ReLU() }).append(new nn.Flatten());
    expect(names(model.namedChildren())).toEqual(['last', '1']);
    const dict = new nn.ModuleDict([['b', new nn.ModuleList([model])]]).set('0', new nn.ReLU());
    expect(dict.keys()).toEqual(['b', '0']);
    expect(dict.get('b')[0]).toBe(model);
    expect(dict.delete('b') && dict.keys()).toEqual(['0']);
    const list = new nn.ParameterList([rl.ones([1]), rl.ones([2])]);
    expect(names(list.namedParameters())).toEqual(['0', '1']);
  });

  test('the layers of an encoder start equal and train apart', () => {
    const { layers } = new nn.TransformerEncoder(new nn.TransformerEncoderLayer(2, 1, 2), 2);
    expect(lists(layers[0].stateDict())).toEqual(lists(layers[1].stateDict()));
    expect(rl.sharesMemory(layers[0].linear1.weight, layers[1].linear1.weight)).toBe(false);
    expect(layers[1].linear1.weight.name).toBe('layers.1.linear1.weight');
  });
});

test('settings and statistics read as they do in PyTorch', () => {
  const { kernelSize, stride, padding, dilation } = new nn.Conv2d(1, 1, 3, [1, 2], 4);
  expect([kernelSize, stride, padding, dilation].join(' ')).toBe('3,3 1,2 4,4 1,1');
  const norm = new nn.BatchNorm1d(1);
  norm.forward(rl.tensor([[1], [2], [3], [4]]));
  const statistics = [norm.runningMean, norm.runningVar, norm.numBatchesTracked];
  expectClose(
    statistics.map((t) => t.item()),
    [0.25, 1.066667, 1],
  );
});

test.each([
  [() => new nn.Sequential().forward(rl.ones([1]), rl.ones([1])), /one input/],
  [() => new nn.ConvTranspose1d(1, 1, 3, 2).forward(rl.ones([1, 2]), [7]), /5 to 6/],
  [() => new nn.Linear(2), /outFeatures is missing/],
  [() => new nn.Linear(2.5, 1), /inFeatures must be an integer/],
  [() => new nn.Linear(2, 1, { biases: false }), /unknown name 'biases'/],
  [() => new nn.Conv2d(3, 4, 1, { groups: 2 }), /must divide/],
  [() => new nn.Conv2d(1, 1, [1, 2, 3]), /kernelSize/],
  [() => new nn.Conv2d(1, 1, 3, 2, 'same'), /stride of 1/],
  [() => new nn.Dropout(2), /between 0 and 1/],
  [() => new nn.Embedding(2, 2, 2), /paddingIdx/],
  [() => new nn.MultiheadAttention(5, 2), /must divide/],
  [() => new nn.Sequential([new nn.ReLU()]), /spread/],
  [() => new nn.ModuleDict({ train: new nn.ReLU() }), /taken/],
  [() => new nn.Parameter([1, 2]), /must be a tensor/],
  [() => new nn.LSTM(1, 2).forward(rl.ones([1, 1]), rl.ones([1, 2])), /\[h, c\]/],
])('%s is refused', (make, message) => {
  expectError(make, 'INVALID_ARGUMENT', message);
});
