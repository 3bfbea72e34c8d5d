const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { func, nn } = rl;
const { vjp, jvp, jacobian, hessian, hvp } = rl.autograd.functional;

describe('autograd.functional', () => {
  const pair = (x, y) => [x.mul(y), x.square().sum()];
  const cubic = (x, y) => x.pow(3).mul(y).sum();
  const point = () => [rl.tensor([1, 2]), rl.tensor([3, 5])];
  const lists = (value) => (Array.isArray(value) ? value.map(lists) : value.tolist());

  test('first derivatives', () =>
    expectNoLeak(() => {
      expect(lists(jacobian(pair, point()))).toEqual([
        [
          [
            [3, 0],
            [0, 5],
          ],
          [
            [1, 0],
            [0, 2],
          ],
        ],
        [
          [2, 4],
          [0, 0],
        ],
      ]);
      expect(lists(vjp(pair, point(), [rl.tensor([1, 10]), rl.tensor(100)]))).toEqual([
        [[3, 10], 5],
        [
          [203, 450],
          [1, 20],
        ],
      ]);
      expect(lists(jvp(pair, point(), [rl.tensor([1, 0]), rl.tensor([0, 10])])[1])).toEqual([
        [3, 20],
        2,
      ]);
      expect(lists(rl.noGrad(() => vjp(rl.square, rl.tensor(3))))).toEqual([9, 6]);
    }));

  test('second derivatives', () =>
    expectNoLeak(() => {
      const [[xx, xy], [yx, yy]] = lists(hessian(cubic, point()));
      expect([xx, xy, yx, yy]).toEqual([
        [
          [18, 0],
          [0, 60],
        ],
        [
          [3, 0],
          [0, 12],
        ],
        [
          [3, 0],
          [0, 12],
        ],
        [
          [0, 0],
          [0, 0],
        ],
      ]);
      expect(lists(hvp(cubic, point(), [rl.tensor([1, 0]), rl.tensor([0, 1])]))).toEqual([
        43,
        [
          [18, 12],
          [3, 0],
        ],
      ]);
      expect(hessian((x) => x.sum(), rl.ones(2)).tolist()).toEqual([
        [0, 0],
        [0, 0],
      ]);
    }));

  test('results have history only with createGraph', () => {
    const x = rl.tensor([0.3, 0.7], { dtype: 'float64', requiresGrad: true });
    const wave = (t) => t.sin().prod();
    expect(
      [...hvp(wave, x, x), ...jvp(wave, x, x), jacobian(wave, x)].some((t) => t.requiresGrad),
    ).toBe(false);
    const options = { createGraph: true };
    const all = (t) => [
      hessian(wave, t, options),
      jacobian(wave, t, options),
      ...hvp(wave, t, t, options),
      ...jvp(wave, t, t, options),
    ];
    expect(rl.autograd.gradcheck(all, x)).toBe(true);
  });

  test('bad input is named', () =>
    expectNoLeak(() => {
      expectError(() => jacobian(pair, point(), { strict: true }), 'AUTOGRAD', /strict/);
      expectError(() => vjp(pair, point()), 'INVALID_ARGUMENT', /left out/);
      expectError(() => jvp(pair, point(), rl.ones(2)), 'SHAPE', /\[\[2\],\[2\]\]/);
      expectError(() => hessian(rl.exp, rl.ones(2)), 'SHAPE', /one element/);
    }));
});

describe('func.grad', () => {
  test('nests, and keeps the levels apart', () =>
    expectNoLeak(() => {
      const third = func.grad(func.grad(func.grad(rl.sin)))(rl.tensor(0.5));
      expectClose(third, -Math.cos(0.5));
      expect(third.requiresGrad).toBe(false);
      const outer = (x) => x.mul(func.grad((y) => x.add(y))(x));
      expectClose(func.grad(outer)(rl.tensor(1)), 1);
      const mixed = (x) => func.grad((y) => x.mul(y).square())(rl.tensor(3));
      expectClose(func.grad(mixed)(rl.tensor(2)), 24);
    }));

  test('takes objects, several arguments and an auxiliary result', () => {
    const loss = ({ w, unused }, x) => [w.mul(x).sum(), { size: unused.sum() }];
    const state = { w: rl.tensor([1, 2]), unused: rl.ones(1) };
    const [[byState, byX], aux] = func.grad(loss, { argnums: [0, 1], hasAux: true })(
      state,
      rl.tensor([3, 4]),
    );
    expect([byState.w, byState.unused, byX, aux.size].map((t) => t.tolist())).toEqual([
      [3, 4],
      [0],
      [1, 2],
      1,
    ]);
    expectError(() => func.grad(rl.exp)(rl.ones(2)), 'SHAPE', /0-d/);
    expectError(() => func.grad(rl.exp, 1)(rl.ones([])), 'INVALID_ARGUMENT', /argument 1/);
  });
});

describe('func.functionalCall', () => {
  const tiedModel = () => {
    const model = new nn.Sequential(new nn.Linear(1, 1, false), new nn.Linear(1, 1, false));
    model[1].weight = model[0].weight;
    return model;
  };

  test('uses the given tensors, keeps ties, and leaves the module as it was', () => {
    const model = tiedModel();
    const { weight } = model[0];
    expectNoLeak(() => {
      const loss = (state) => func.functionalCall(model, state, [rl.tensor([2])]).sum();
      expectClose(func.grad(loss)({ '0.weight': rl.tensor([[3]]) })['0.weight'], 12);
      expectError(() => loss({ '0.weight': rl.ones(2, 2) }), 'SHAPE');
      expectError(() => loss({ '0.wieght': rl.ones(1, 1) }), 'INVALID_ARGUMENT', /0.wieght/);
      expectError(
        () => loss({ '0.weight': rl.ones(1, 1), '1.weight': rl.ones(1, 1) }),
        'INVALID_ARGUMENT',
        /tied/,
      );
    });
    expect(model.parameters()).toEqual([weight]);
    expect([model[1].weight === weight, weight.grad]).toEqual([true, null]);
  });

  const double = { dtype: 'float64' };
  test.each([
    ['LSTM', () => new nn.LSTM(2, 2), [3, 1, 2]],
    ['GRU', () => new nn.GRU(2, 2), [3, 1, 2]],
    ['BatchNorm1d', () => new nn.BatchNorm1d(2), [4, 2]],
    ['TransformerEncoderLayer', () => new nn.TransformerEncoderLayer(4, 2, 2, 0.25), [2, 1, 4]],
  ])('%s has second derivatives by its input and a weight', (_, build, shape) => {
    rl.manualSeed(0);
    const module = build().to('float64');
    const [[name, weight]] = module.namedParameters();
    const call = (x, w) => {
      rl.manualSeed(1);
      return func.functionalCall(module, { [name]: w }, [x]);
    };
    const inputs = [rl.randn(shape, double), rl.randn(weight.shape, double)].map((t) =>
      t.requiresGrad_(),
    );
    expect(rl.autograd.gradgradcheck(call, inputs)).toBe(true);
  });
});
