// Mistakes that JavaScript would let pass. Each cause warns once for the whole of this file.
const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const F = nn.functional;

function warningsOf(fn) {
  const spy = jest.spyOn(console, 'warn').mockImplementation(() => {});
  try {
    fn();
    fn();
    return spy.mock.calls.map(([message]) => message);
  } finally {
    spy.mockRestore();
  }
}

const moduleWith = (name, fill) =>
  Reflect.construct(
    Object.defineProperty(
      class extends nn.Module {
        constructor() {
          super();
          fill(this);
        }
      },
      'name',
      { value: name },
    ),
    [],
  );
const linear = () => new nn.Linear(2, 2);

function hooked(register, hook) {
  const layer = linear();
  layer[register](hook);
  layer.forward(rl.ones(2, { requiresGrad: true }));
}

test.each([
  ...[
    'mseLoss',
    'l1Loss',
    'smoothL1Loss',
    'huberLoss',
    'klDiv',
    'poissonNllLoss',
    'softMarginLoss',
  ].map((name) => [
    new RegExp(`${name}: using a target size \\(\\[4\\]\\).*\\[4, 1\\].*broadcasting`),
    () => F[name](rl.rand(4, 1), rl.rand(4)),
  ]),
  [
    /A\.layers .*ModuleList/,
    () => moduleWith('A', (m) => Object.assign(m, { layers: [linear()] })),
  ],
  [
    /B\.attn .*ModuleDict/,
    () => moduleWith('B', (m) => Object.assign(m, { attn: { q: linear() } })),
  ],
  [
    /C\.blocks /,
    () =>
      moduleWith('C', (m) => Object.assign(m, { blocks: [] }).blocks.push([linear()])).parameters(),
  ],
  [
    /D\.scales .*ParameterList/,
    () => moduleWith('D', (m) => Object.assign(m, { scales: [new nn.Parameter(rl.ones(1))] })),
  ],
  [
    /I\.heads /,
    () => moduleWith('I', (m) => Object.assign(m, { heads: [] }).heads.push(linear())).stateDict(),
  ],
  [
    /copy of J uses the forward of its class/,
    () => nn.utils.clone(moduleWith('J', (m) => Object.assign(m, { forward: (x) => x }))),
  ],
  [/Conv1d has no Linear/, () => rl.quantization.quantize_(new nn.Conv1d(2, 2, 1))],
  [/indexPut_/, () => Reflect.set(rl.ones(200), 100, 5)],
  [/t\.index\(i\)/, () => rl.ones(2)[0]],
  [
    /no requires_grad; write requiresGrad/,
    () => Object.assign(rl.ones(2), { requires_grad: true }),
  ],
  [/no grad_fn; write gradFn/, () => rl.ones(2).grad_fn],
  [/tolist\(\) or t\.toTypedArray/, () => [Array.from(rl.ones(2)), new Float32Array(rl.ones(2))]],
  [
    /registerForwardHook: .*cuts the graph/,
    () => hooked('registerForwardHook', (_m, _i, output) => output.detach()),
  ],
  [
    /registerForwardPreHook: .*cuts the graph/,
    () => hooked('registerForwardPreHook', (_, [input]) => input.detach()),
  ],
  ...['noGrad', 'enableGrad', 'scope'].map((name) => [
    new RegExp(`${name}: a generator's body`),
    () => rl[name](function* () {}),
  ]),
])('warns once: %s', (message, mistake) => {
  expect(warningsOf(mistake)).toEqual([expect.stringMatching(message)]);
});

test.each([
  ['a mask', (t) => t.gt(0)],
  ['a slice', () => '1:'],
  ['several items', () => ['...', 0]],
])('an assignment through %s in brackets warns', (_, keyFor) => {
  jest.isolateModules(() => {
    const t = require('rushlight').ones(2);
    expect(warningsOf(() => Reflect.set(t, keyFor(t), 0))).toEqual([
      expect.stringMatching(/indexPut_/),
    ]);
  });
});

test('their right forms are silent', () => {
  const right = () => {
    F.binaryCrossEntropy(rl.rand(4), rl.rand(4));
    moduleWith(
      'E',
      (m) => Object.assign(m, { a: linear() }, { sizes: [2], steps: [new nn.ReLU()] }, {}).a,
    ).parameters();
    moduleWith('G', (m) =>
      Object.assign(Object.assign(m, { a: linear() }), { order: [m.a] }),
    ).parameters();
    // A fresh copy of the library, since this one has spent its warnings about tensors.
    jest.isolateModules(() => {
      const t = Object.assign(require('rushlight').ones(2), { my_note: 1 });
      expect([t, t.length, `${t}`]).toEqual([t, undefined, expect.any(String)]);
    });
  };
  expect(warningsOf(right)).toEqual([]);
});

test('the sanitizer reports integers that wrap, in place too', () => {
  const pixels = () => rl.tensor(new Uint8Array([200, 100]));
  for (const wrap of [() => pixels().sub(128.0), () => pixels().sub_(128)]) {
    expectError(
      () => rl.debug.sanitize(wrap),
      'NUMERICS',
      /-28 is outside the range of uint8.*\[1\]/,
    );
  }
  expectError(
    () => rl.debug.sanitize(() => rl.tensor([70000], { dtype: 'int32' }).square()),
    'NUMERICS',
    /int32/,
  );
  expect(rl.debug.sanitize(() => pixels().sub(100).bitwiseNot().tolist())).toEqual([155, 255]);
});

test('an error inside nested modules has their path, once', () => {
  const model = new nn.Sequential({ encoder: new nn.Sequential(linear(), new nn.Linear(3, 1)) });
  const { stack } = expectError(
    () => model.forward(rl.ones(2)),
    'SHAPE',
    /^linear: [^(]*\(in encoder\.1: Linear\)$/,
  );
  expect(stack).toMatch('(in encoder.1');
});

test('a tensor from another copy of the library is called that', () => {
  jest.isolateModules(() => {
    const other = require('rushlight').ones(2);
    for (const mix of [
      () => rl.ones(2).add(other),
      () => rl.cat([other]),
      () => new nn.Parameter(other),
    ]) {
      expectError(mix, 'INVALID_ARGUMENT', /another copy of rushlight/);
    }
  });
});

test('DISPOSED names the op, the argument and the tensor', () => {
  let plain, named;
  rl.scope(() => {
    plain = rl.ones(2, 7);
    named = Object.assign(rl.ones(1), { name: 'hidden' });
  });
  expectError(
    () => rl.stack([rl.ones(2, 7), plain]),
    'DISPOSED',
    /^stack: tensors\[1\] \(float32 of shape \[2, 7\]\)/,
  );
  expectError(() => rl.ones(1).add(named), 'DISPOSED', /^add: other \('hidden'\)/);
  expectError(() => rl.ones(2).index(plain), 'DISPOSED', /^index: an index \(float32/);
  expectError(() => rl.autograd.grad(plain, plain), 'DISPOSED', /^grad: an input \(float32/);
});

test("a scope keeps the tensors in a returned instance's fields, and runs no getter", () => {
  class Output {
    constructor(logits) {
      this.parts = [{ logits }];
      Object.defineProperty(this, 'trap', {
        enumerable: true,
        get: () => expect('run').toBe('not run'),
      });
    }
  }
  expectNoLeak(() =>
    expect(rl.scope(() => new Output(rl.ones(2))).parts[0].logits.tolist()).toEqual([1, 1]),
  );
});

function revokedProxy() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

function strictSettings() {
  const get = (_, key) => {
    throw new Error(`no setting ${String(key)}`);
  };
  return new Proxy({}, { get });
}

test.each([
  ['is revoked', revokedProxy],
  ['refuses unknown names', strictSettings],
])('scope and keep pass over a Proxy that %s', (_, makeProxy) => {
  class Output {
    settings = makeProxy();
    logits = rl.ones(2);
  }
  expectNoLeak(() => {
    expect(rl.scope(() => new Output()).logits.tolist()).toEqual([1, 1]);
    let kept;
    rl.scope(() => {
      kept = rl.keep(new Output());
    });
    expect(kept.logits.tolist()).toEqual([1, 1]);
    kept.logits.dispose();
  });
});

test.each(['scope', 'noGrad'])('%s may return settings that refuse every name but then', (name) => {
  const refuse = (_, key) => {
    if (key !== 'then') throw new Error(`no setting ${String(key)}`);
  };
  for (const trap of ['get', 'has']) {
    const settings = new Proxy({}, { [trap]: refuse });
    expect(rl[name](() => settings) === settings).toBe(true);
  }
});

test('a module may hold settings that refuse unknown names', () => {
  const fields = { a: linear(), settings: strictSettings(), more: [strictSettings()] };
  expect(moduleWith('I', (m) => Object.assign(m, fields)).parameters().length).toBe(2);
});

test('tensors and modules work inside a deep Proxy', () => {
  const deep = (target) =>
    new Proxy(target, {
      get(object, key, receiver) {
        const value = Reflect.get(object, key, receiver);
        return typeof value === 'object' && value !== null && !(value instanceof Map)
          ? deep(value)
          : value;
      },
    });
  const state = deep({ t: rl.tensor([1, 2]), model: new nn.Sequential(linear()) });
  expect([state.t.add(state.t).tolist(), state.t.shape, `${state.t}`]).toEqual([
    [2, 4],
    [2],
    `${rl.tensor([1, 2])}`,
  ]);
  state.model.forward(state.t).sum().backward();
  expect(state.model.parameters()[1].grad.tolist()).toEqual([1, 1]);
  state.t.dispose();
  expectError(() => state.t.shape, 'DISPOSED');
});

test("a scope finds a tagged instance's tensors, but does not go through its large collections", () => {
  const ownKeys = jest.fn(() => []);
  const counted = new Proxy({}, { ownKeys });
  const key = Symbol('hidden');
  const getter = jest.fn();
  class Trainer {
    rows = Array(50_000).fill(counted);
    settings = {
      get trap() {
        return getter();
      },
    };
    get [Symbol.toStringTag]() {
      return 'Trainer';
    }
  }
  const step = () => Object.assign(new Trainer(), { last: [rl.ones(1)], [key]: rl.zeros(1) });
  expectNoLeak(() => {
    const trainer = rl.scope(step);
    expect(getter).not.toHaveBeenCalled();
    expect([trainer.last[0].item(), trainer[key].item(), ownKeys.mock.calls.length]).toEqual([
      1, 0, 0,
    ]);
  });
});

test("Sequential does not free what a step's instances hold", () => {
  class Box {
    constructor(value) {
      this.value = value;
    }
  }
  const cache = new Box(null);
  const caching = moduleWith('Caching', (m) => Object.assign(m, { cache }));
  caching.forward = (x) => Object.assign(cache, { value: x }).value.neg();
  const boxing = Object.assign(new nn.Module(), { forward: (x) => new Box(x) });
  const output = new nn.Sequential(new nn.ReLU(), caching, boxing).forward(rl.ones(1));
  expect([cache.value.item(), output.value.item()]).toEqual([1, -1]);
});

test('the search for stray layers runs no getter', () => {
  const model = moduleWith('H', (m) => Object.assign(m, { a: linear(), settings: {} }));
  const get = jest.fn();
  Object.defineProperty(model.settings, 'lazy', { enumerable: true, get });
  expect([model.parameters().length, get.mock.calls.length]).toEqual([2, 0]);
});
