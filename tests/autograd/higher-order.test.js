const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const F = rl.nn.functional;
const { grad, gradcheck, gradgradcheck } = rl.autograd;
const leaf = (...shape) => rl.randn(shape, { dtype: 'float64', requiresGrad: true });

beforeEach(() => rl.manualSeed(0));

test('derivatives go to any order', () => {
  const x = rl.tensor(0.7, { dtype: 'float64', requiresGrad: true });
  let y = x.mul(2).sin();
  for (let order = 1; order <= 6; order++) {
    [y] = grad(y, x, { createGraph: true });
    expectClose(y, 2 ** order * Math.sin(1.4 + (order * Math.PI) / 2));
  }
});

test('second derivatives pass through views and writes to them', () => {
  const written = (a, b) => {
    const base = a.exp().clone();
    const row = base.select(0, 1);
    base.narrow(1, 1, 2).mul_(b);
    base.diagonal().sin_();
    return [row.mul(row), base.unfold(1, 2, 1), base.asStrided([2, 2], [1, 1], 1).square()];
  };
  expect(gradgradcheck(written, [leaf(2, 3), leaf(2)])).toBe(true);
});

test("attention's recorded gradient drops what its forward dropped", () => {
  const inputs = [leaf(2, 3, 2), leaf(2, 19, 2), leaf(2, 19, 2)];
  const attend = (...tensors) => {
    rl.manualSeed(3);
    return F.scaledDotProductAttention(...tensors, { dropoutP: 0.4 });
  };
  const [plain, recorded] = [false, true].map((createGraph) =>
    grad(
      attend(...inputs)
        .square()
        .sum(),
      inputs,
      { createGraph },
    ),
  );
  for (const [i, gradient] of recorded.entries()) expectClose(gradient, plain[i]);
  expect(gradgradcheck(attend, inputs)).toBe(true);
});

test('a sequence loss has a recorded gradient, which throws when it is differentiated', () => {
  const logProbs = leaf(4, 3);
  const loss = F.ctcLoss(logProbs, rl.tensor([1n]), [4], [1]);
  const [gradient] = grad(loss, logProbs, { createGraph: true });
  expectError(() => grad(gradient.sum(), logProbs), 'AUTOGRAD', /no derivative of its own/);
});

test("a gradient's history ends with its leaf's last handle", () => {
  expectNoLeak(() => {
    const [x, y] = [leaf(5), leaf(5)];
    const product = x.mul(y);
    product.retainGrad();
    for (let pass = 0; pass < 2; pass++) product.exp().sum().backward({ createGraph: true });
    expect([x, y, product].map((t) => t.grad.requiresGrad)).toEqual([true, true, true]);
  });
});

test.each([true, false])('zeroGrad({setToNone: %s}) lets go of the last graph', (setToNone) => {
  const model = new rl.nn.Linear(3, 3);
  const optimizer = new rl.optim.SGD(model.parameters(), { lr: 0.1 });
  const step = (owner) =>
    rl.scope(() => {
      owner.zeroGrad({ setToNone });
      model.forward(rl.randn(4, 3)).tanh().sum().backward({ createGraph: true });
    });
  step(model);
  for (const owner of [model, optimizer, model, optimizer]) expectNoLeak(() => step(owner));
});

test('backward with inputs leaves the other gradients alone', () => {
  const [x, y] = [leaf(2), leaf(2)];
  const product = x.mul(y);
  product.sum().backward({ inputs: [x, product, x] });
  expectClose(x.grad, y);
  expectClose(product.grad, [1, 1]);
  expect(y.grad).toBeNull();
});

describe('a value that a repeated index overwrites gets no gradient', () => {
  const twice = () => rl.tensor([1n, 1n, 0n]);

  test('indexFill', () => {
    const value = leaf();
    const filled = rl.zeros(3, { dtype: 'float64' }).indexFill(0, rl.tensor([1n, 1n, -2n]), value);
    expectClose(grad(filled.sum(), value)[0], 1);
  });

  test.each([
    ['indexCopy', (input, values) => input.indexCopy(0, twice(), values)],
    ['scatter', (input, values) => input.scatter(0, twice(), values)],
    ['indexPut_', (input, values) => input.clone().indexPut_([twice()], values)],
    ['indexPut_ of one value', (input, values) => input.clone().indexPut_([twice()], values.sum())],
  ])('%s', (_, store) => {
    expect(gradcheck(store, [leaf(3), leaf(3)])).toBe(true);
  });
});

describe('custom Functions', () => {
  const define = (methods) => Object.assign(class extends rl.autograd.Function {}, methods).apply;

  test.each([
    ['a saved input', (ctx, x) => ctx.saveForBackward(x), (ctx) => ctx.savedTensors[0].exp()],
    ['a saved result', (ctx, _, y) => ctx.saveForBackward(null, y), (ctx) => ctx.savedTensors[1]],
    ['an input in a field', (ctx, x) => Object.assign(ctx, { x }), (ctx) => ctx.x.exp()],
    [
      'a result in an array',
      (ctx, _, y) => Object.assign(ctx, { kept: [y] }),
      (ctx) => ctx.kept[0],
    ],
  ])('have second derivatives through %s', (_, store, slope) => {
    const exp = define({
      forward(ctx, x) {
        const y = x.exp();
        store(ctx, x, y);
        return y;
      },
      backward: (ctx, gradient) => gradient.mul(slope(ctx)),
    });
    expectNoLeak(() => expect(gradgradcheck(exp, leaf(3))).toBe(true));
  });

  const exp_ = define({
    forward(ctx, x) {
      ctx.markDirty(x.exp_());
      ctx.saveForBackward(x);
      return x;
    },
    backward: (ctx, gradient) => gradient.mul(ctx.savedTensors[0]),
  });

  test('markDirty gives an argument, or the base of a view, the history of the write', () =>
    expectNoLeak(() => {
      const written = (x) => {
        const [whole, base] = [x.clone(), x.clone()];
        expect(exp_(whole)).toBe(whole);
        exp_(base.narrow(0, 1, 2));
        return [whole, base];
      };
      expect([gradcheck(written, leaf(3)), gradgradcheck(written, leaf(3))]).toEqual([true, true]);
    }));

  test('markDirty refuses a leaf, and a tensor that is not returned', () =>
    expectNoLeak(() => {
      expectError(() => exp_(leaf(2)), 'AUTOGRAD', /leaf/);
      const forward = (ctx, x) => ctx.markDirty(x) ?? x.clone();
      expectError(() => define({ forward })(leaf(2).clone()), 'AUTOGRAD', /marked dirty/);
    }));
});

test('observers see a second backward pass like any other', () => {
  const x = rl.tensor([0, 1], { requiresGrad: true });
  const curvature = () => grad(grad(x.pow(1.5).sum(), x, { createGraph: true })[0].sum(), x);
  const names = rl.profiler
    .profile(curvature)
    .events()
    .map((event) => event.name);
  expect(names.filter((name) => /Backward$/.test(name))).toEqual(
    expect.arrayContaining(['PowBackward', 'MulScaledBackward']),
  );
  const error = expectError(() => rl.debug.sanitize(curvature), 'NUMERICS', /pow/i);
  expect(error.message).toMatch(/higher-order\.test\.js/);
});
