const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const leaf = (values) => rl.tensor(values, { requiresGrad: true });

describe('registerHook', () => {
  test("a parameter's hook outlasts a change of its module's dtype", () => {
    const layer = new rl.nn.Linear(1, 1);
    const handle = layer.bias.registerHook((grad) => grad.mul(10));
    layer.to('float64');
    const step = () => layer.forward(rl.ones([1], { dtype: 'float64' })).backward();
    step();
    handle.remove();
    step();
    expect(layer.bias.grad.item()).toBe(11);
  });

  test('hooks see the summed gradient in order, may replace it, and can be removed', () =>
    expectNoLeak(() => {
      const x = leaf([1, 2]);
      const doubled = x.mul(2);
      const seen = [];
      const first = doubled.registerHook((grad) => grad.mul(10));
      doubled.registerHook((grad) => seen.push(grad));
      doubled.retainGrad();
      const loss = doubled.add(doubled.mul(3)).sum();
      loss.backward({ retainGraph: true });
      expect([x.grad.tolist(), doubled.grad.tolist()]).toEqual([
        [80, 80],
        [40, 40],
      ]);
      first.remove();
      expectClose(rl.autograd.grad(loss, x)[0], [8, 8]);
      expect(seen.map((grad) => grad.tolist())).toEqual([
        [40, 40],
        [4, 4],
      ]);
    }));

  test("a leaf's hook runs in every pass, and is recorded under createGraph", () =>
    expectNoLeak(() => {
      const x = leaf(3);
      x.registerHook((grad) => grad.square());
      x.square().backward();
      expectClose(x.grad, 36);
      const [gradient] = rl.autograd.grad(x.square(), x, { createGraph: true });
      expectClose(rl.autograd.grad(gradient, x)[0], 24 ** 2);
    }));

  test('a hook that throws or returns a misfit fails the pass, and nothing leaks', () =>
    expectNoLeak(() => {
      const run = (hook) => {
        const y = leaf([1, 2]).exp();
        y.registerHook(hook);
        y.sum().backward();
      };
      const error = new Error('mine');
      expect(() =>
        run(() => {
          throw error;
        }),
      ).toThrow(error);
      expectError(() => run((grad) => grad.sum()), 'SHAPE', /return nothing/);
      expectError(() => run((grad) => grad.double()), 'DTYPE');
      expectError(() => run(3), 'INVALID_ARGUMENT');
      expectError(() => rl.ones(2).registerHook(() => {}), 'AUTOGRAD', /does not require/);
      expect(rl.isGradEnabled()).toBe(true);
    }));
});

describe('registerFullBackwardHook', () => {
  function model() {
    const linear = new rl.nn.Linear(2, 1, false);
    rl.noGrad(() => linear.weight.copy_(rl.tensor([[2, 3]])));
    return new rl.nn.Sequential(linear, new rl.nn.ReLU(true));
  }

  test('it gets both gradients, which outlive the pass, and may replace the first', () => {
    const net = model();
    let seen;
    const handle = net[0].registerFullBackwardHook((module, gradInput, gradOutput) => {
      seen = { module, gradInput, gradOutput };
      return [gradInput[0].neg()];
    });
    const x = leaf([[1, 1]]);
    net.forward(x).mul(5).sum().backward();
    expect(seen.module).toBe(net[0]);
    expect([seen.gradInput[0].tolist(), seen.gradOutput[0].tolist()]).toEqual([[[10, 15]], [[5]]]);
    expect([x.grad.tolist(), net[0].weight.grad.tolist()]).toEqual([[[-10, -15]], [[5, 5]]]);
    handle.remove();
    expectClose(rl.autograd.grad(net.forward(x).sum(), x)[0], [2, 3]);
  });

  test('it runs also when no input needs a gradient', () => {
    const net = model();
    const seen = [];
    net.registerFullBackwardHook((_, gradInput, [gradOutput]) =>
      seen.push(gradInput, gradOutput.tolist()),
    );
    net.forward(rl.ones(1, 2)).sum().backward();
    expect(seen).toEqual([[null], [[1]]]);
    expectNoLeak(() => net.forward(rl.ones(1, 2)).sum().backward());
  });
});

test('a backward hook sees the gradients of the tensors in a returned object', () => {
  class Pair extends rl.nn.Module {
    forward(x) {
      return { double: x.mul(2), triple: x.mul(3) };
    }
  }
  const [pair, seen] = [new Pair(), []];
  pair.registerFullBackwardHook((_, gradInput, gradOutput) => {
    seen.push(...[...gradInput, ...gradOutput].map((grad) => grad.item()));
  });
  const { double, triple } = pair.forward(rl.ones(1, { requiresGrad: true }));
  double.add(triple.mul(10)).sum().backward();
  expect(seen).toEqual([32, 1, 10]);
});
