const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');

const { gradcheck } = rl.autograd;
const leaf = (values) => rl.tensor(values, { dtype: 'float64', requiresGrad: true });

const define = (forward, backward) =>
  class Custom extends rl.autograd.Function {
    static forward = forward;
    static backward = backward;
  };

class Cube extends rl.autograd.Function {
  static forward(ctx, x) {
    ctx.saveForBackward(x);
    return x.mul(x).mul(x);
  }

  static backward(ctx, grad) {
    const [x] = ctx.savedTensors;
    return grad.mul(x).mul(x).mul(3);
  }
}

describe('autograd.Function', () => {
  test('records one node under its own name, and apply stays bound', () => {
    expectNoLeak(() => {
      const { apply } = Cube;
      const x = leaf([1, -2]);
      const y = apply(x);
      expect([y.tolist(), y.gradFn]).toEqual([[1, -8], { name: 'CubeBackward' }]);
      y.sum().backward();
      expect(x.grad.tolist()).toEqual([3, 12]);
      expect(rl.noGrad(() => apply(x)).requiresGrad).toBe(false);
    });
  });

  test('takes and returns other values, and fills missing gradients with zeros', () => {
    const seen = {};
    const Several = define(
      (ctx, x, scale, y) => {
        const order = x.argsort().double();
        ctx.scale = scale;
        ctx.saveForBackward(null, y);
        ctx.markNonDifferentiable(order);
        return [x.mul(scale), 'label', y.neg(), order];
      },
      (ctx, ...grads) => {
        const plain = (items) => items.map((t) => t?.tolist() ?? null);
        Object.assign(seen, { grads: plain(grads), saved: plain(ctx.savedTensors) });
        seen.needs = ctx.needsInputGrad;
        return [grads[0].mul(ctx.scale), null, null];
      },
    );
    expectNoLeak(() => {
      const x = leaf([2, 1]);
      const [scaled, label, , order] = Several.apply(x, 5, rl.ones([1]));
      expect([label, order.requiresGrad]).toEqual(['label', false]);
      scaled.sum().backward();
      expect(x.grad.tolist()).toEqual([5, 5]);
    });
    expect(seen).toEqual({
      grads: [[1, 1], null, [0], [0, 0]],
      saved: [null, [1]],
      needs: [true, false, false],
    });
  });

  test('tensors on ctx outlive scopes and end with the node, even its own result', () => {
    const Square = define(
      (ctx, x) => {
        Object.assign(ctx, { input: x, result: x.mul(x), list: [rl.tensor(2)] });
        ctx.saveForBackward(ctx.result);
        return ctx.result;
      },
      (ctx, grad) => grad.mul(ctx.input).mul(ctx.list[0]),
    );
    expectNoLeak(() => {
      const x = leaf([3]);
      rl.scope(() => Square.apply(x.clone())).backward();
      expect(x.grad.tolist()).toEqual([6]);
      Square.apply(x);
      Square.apply(x.detach());
    });
  });

  test('may return its input, which later writes leave alone', () => {
    const Reverse = define(
      (_, x) => x,
      (_, grad) => grad.neg(),
    );
    const x = leaf([1, 2]);
    Reverse.apply(x).mul_(2).sum().backward();
    expect([x.tolist(), x.grad.tolist(), x.isLeaf]).toEqual([[1, 2], [-2, -2], true]);
  });

  test('may run another backward pass, as checkpointing does', () => {
    const Checkpoint = define(
      (ctx, fn, x) => {
        ctx.fn = fn;
        ctx.saveForBackward(x);
        return fn(x);
      },
      (ctx, grad) => {
        const x = ctx.savedTensors[0].requiresGrad_();
        const y = rl.enableGrad(() => ctx.fn(x));
        return [null, ...rl.autograd.grad(y, x, grad)];
      },
    );
    expectNoLeak(() => gradcheck((x) => Checkpoint.apply(Cube.apply, x.mul(2)), leaf([1, -2])));
  });

  test('guards what it saved', () => {
    const x = leaf([1]).clone();
    const [first, second] = [Cube.apply(x), Cube.apply(x)];
    first.backward({ retainGraph: true });
    first.backward();
    expectError(() => first.backward(), 'AUTOGRAD', /retainGraph/);
    x.add_(1);
    expectError(() => second.backward(), 'AUTOGRAD', /after Cube saved it/);
  });

  test('lets exceptions through as they are, and leaks nothing', () => {
    const error = new TypeError('mine');
    const fail = (_, t) => {
      t.clone();
      throw error;
    };
    const copy = (_, x) => x.clone();
    expectNoLeak(() => {
      expect(() => define(fail).apply(leaf([1]))).toThrow(error);
      expect(() =>
        define(copy, fail)
          .apply(leaf([1]))
          .backward(),
      ).toThrow(error);
      expect(rl.isGradEnabled()).toBe(true);
    });
  });

  test('explains misuse', () => {
    const copy = (_, x) => x.clone();
    const run = (forward, backward) =>
      define(forward, backward)
        .apply(leaf([1]), 2)
        .backward();
    const Endless = define((_, x) => Endless.apply(x));
    for (const [call, code, message] of [
      [() => rl.autograd.Function.apply(leaf([1])), 'AUTOGRAD', /define static forward/],
      [() => run(() => 3), 'INVALID_ARGUMENT', /must return a tensor/],
      [() => run(async (_, x) => x), 'INVALID_ARGUMENT', /async/],
      [() => run((ctx) => ctx.savedTensors), 'STATE', /only in backward/],
      [() => run(copy, () => {}), 'INVALID_ARGUMENT', /gradient 0 must be a tensor/],
      [() => run(copy, () => []), 'AUTOGRAD', /each of the 2 arguments/],
      [() => run(copy, (_, g) => [g, g]), 'AUTOGRAD', /argument 1 is not a tensor/],
      [() => run(copy, () => rl.ones([])), 'SHAPE', /^CustomBackward: .* shape \[\]/],
      [() => Endless.apply(leaf([1])), 'AUTOGRAD', /nest more than/],
    ]) {
      expectNoLeak(() => expectError(call, code, message));
    }
  });
});

describe('gradcheck', () => {
  const Wrong = define(
    (_, x) => x.mul(2),
    (_, grad) => grad.mul(rl.tensor([2, 3])),
  );

  test('accepts right gradients, and leaves its inputs as they were', () => {
    expectNoLeak(() => {
      const x = leaf([0.1, 2, 3, -4]).detach().view(2, 2).t().requiresGrad_();
      expect(gradcheck((a, k) => [Cube.apply(a), a.argsort(), a.sum().mul(k)], [x, 2])).toBe(true);
      expect([x.flatten().tolist(), x.grad]).toEqual([[0.1, 3, 2, -4], null]);
    });
  });

  test('points to a wrong one', () => {
    const x = leaf([1, 2]);
    const message = /output 0 at \[1\] by input 0 at \[1\] is 3 by backward, but (2|1\.9999)/;
    expectError(() => gradcheck(Wrong.apply, [x]), 'AUTOGRAD', message);
    expect(gradcheck(Wrong.apply, x, { raiseException: false })).toBe(false);
    expect(gradcheck((t) => t.detach().mul(2), x, { raiseException: false })).toBe(false);
    expect(gradcheck((t) => t.mul(Number.NaN), x, { raiseException: false })).toBe(false);
  });

  test('refuses to pass with nothing to check', () => {
    expectError(() => gradcheck((t) => t, [rl.ones([1])]), 'INVALID_ARGUMENT', /no input/);
    expectError(() => gradcheck((t) => t.argsort(), leaf([1])), 'INVALID_ARGUMENT', /floating/);
  });
});
