// What the op table does not cover: values in JavaScript, views, writes and the tools.
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const c = (re, im) => ({ re, im });
const i = c(0, 1);
const leaf = (...shape) => rl.randn(shape, { dtype: 'complex128', requiresGrad: true });

describe('values', () => {
  test('go in and come out as {re, im}, and lie in memory as pairs', () => {
    const z = rl.tensor([
      [c(1, 2), 3],
      [c(0, -1), true],
    ]);
    expect([z.dtype, z.isComplex(), z.isFloatingPoint(), z.elementSize()]).toEqual([
      'complex64',
      true,
      false,
      8,
    ]);
    expect(z.t().tolist()).toEqual([
      [c(1, 2), c(0, -1)],
      [c(3, 0), c(1, 0)],
    ]);
    expect([...z.t().toTypedArray()]).toEqual([1, 2, 0, -1, 3, 0, 1, 0]);
    z.data[3] = 7;
    expect(z.index(0, 1).item()).toEqual(c(3, 7));
    expect(rl.tensor([z.index(0), z.index(1)]).equal(z)).toBe(true);
  });

  test('print with both parts', () => {
    expect(`${rl.tensor([c(1.5, -2), c(0, 0.25)])}`).toBe(
      'tensor([1.5000-2.0000i, 0.0000+0.2500i], shape=[2], dtype=complex64)',
    );
  });

  test('are operands, which promote as numbers do and keep their precision', () => {
    const dtypes = ['int64', 'float16', 'float32', 'float64'].map(
      (dtype) => rl.ones(2, { dtype }).mul(i).dtype,
    );
    expect(dtypes).toEqual(['complex64', 'complex64', 'complex64', 'complex128']);
    const x = rl.ones([], { dtype: 'complex128', requiresGrad: true });
    const product = x.mul(c(0.1, 0.3));
    product.backward(rl.onesLike(x));
    expect([product.item(), x.grad.item()]).toEqual([c(0.1, 0.3), c(0.1, -0.3)]);
    expect(rl.add(i, rl.ones([]), { alpha: 2 }).item()).toEqual(c(2, 1));
    expect(rl.full([1], i).fill_(c(4, 5)).tolist()).toEqual([c(4, 5)]);
  });

  test('are right at the edges', () => {
    const of = (re, im) => rl.tensor(c(re, im), { dtype: 'complex128' });
    expect(of(-4, 0).sqrt().item()).toEqual(c(0, 2));
    expect(of(0, 1).pow(2).item()).toEqual(c(-1, 0));
    expect(of(3e300, 4e300).abs().item()).toBe(5e300);
    expect(of(1e300, 1e300).div(of(1e300, 1e300)).item()).toEqual(c(1, 0));
    expectClose(of(1000, 1).tanh(), [1, 0]);
    expectClose(of(0, 0).pow(rl.tensor([0, 2.5])), [1, 0, 0, 0]);
    expect(of(1, Number.NaN).isnan().item()).toBe(true);
    expect(of(1, 1).allclose(of(1, -1))).toBe(false);
  });
});

test.each(['abs', 'angle', 'sgn'])('%s has a gradient of 0 at 0', (name) => {
  const z = rl.zeros(1, { dtype: 'complex64', requiresGrad: true });
  z[name]().real.sum().backward();
  expectClose(z.grad, [0, 0]);
});

test.each(['complex64', 'complex128'])('%s is indexed, and written through indices', (dtype) => {
  const z = rl.zeros(2, 3, { dtype });
  z.indexPut_(
    [
      [0, 0, 1],
      [2, 2, 0],
    ],
    c(1, 2),
    { accumulate: true },
  );
  z.indexPut_([1, '1:'], i);
  expect(z.index(z.ne(0)).tolist()).toEqual([c(2, 4), c(1, 2), i, i]);
  expect(z.mH.index(2).tolist()).toEqual([c(2, -4), c(0, -1)]);
});

test('einsum and tensordot contract complex operands', () => {
  const [a, b] = [leaf(2, 3, 4), leaf(3, 5, 4)];
  expectClose(rl.einsum('bix,iox->box', a, b), a.unsqueeze(2).mul(b).sum(1));
  expectClose(rl.tensordot(a.mT, b, 1), rl.einsum('bix,ioy->bxoy', a, b));
});

test('long strided complex128 operands pass through the staging buffers whole', () => {
  const [a, b] = [leaf(700, 3).t(), leaf(700)];
  const re = a.real.mul(b.real).sub(a.imag.mul(b.imag));
  expectClose(a.mul(b).real, re);
  expectClose(a.t().mul(b.unsqueeze(1)).real, re.t());
});

test('normal numbers have variance 1, shared by their parts', () => {
  rl.manualSeed(0);
  const z = rl.randn(20000, { dtype: 'complex64' });
  expectClose([z.real.var().item(), z.imag.var().item()], [0.5, 0.5], { atol: 0.02 });
});

describe('gradients', () => {
  const WRITES = {
    'a part of a complex base': (z, w) => {
      const base = z.clone();
      base.imag.index('1:').mul_(w.real.index('1:'));
      return base;
    },
    'a complex view of a real base': (z, w) => {
      const base = rl.viewAsReal(z).clone();
      rl.viewAsComplex(base).index('::2').mul_(w.index('::2'));
      return base;
    },
    'a base whose parts were viewed before': (z, w) => {
      const base = z.clone();
      const { real } = base;
      base.exp_().div_(w);
      return real;
    },
    'repeated indices': (z, w) =>
      z
        .clone()
        .indexPut_([[0, 0, 2]], w, { accumulate: true })
        .index([0, 0, 2]),
  };

  test.each(Object.entries(WRITES))('follow a write to %s', (_, write) => {
    rl.manualSeed(2);
    expectNoLeak(() => {
      const inputs = [leaf(3), leaf(3)];
      expect(rl.autograd.gradcheck(write, inputs)).toBe(true);
      expect(rl.autograd.gradgradcheck(write, inputs)).toBe(true);
    });
  });

  test('gradcheck finds a missing conjugate', () => {
    class Turn extends rl.autograd.Function {
      static forward = (_ctx, z) => z.mul(i);
      static backward = (_ctx, grad) => grad.mul(i);
    }
    expect(rl.autograd.gradcheck((z) => Turn.apply(z), leaf(2), { raiseException: false })).toBe(
      false,
    );
  });

  test.each(['SGD', 'Adam', 'RMSprop', 'Adagrad', 'Adadelta', 'Adamax', 'NAdam', 'RAdam'])(
    '%s moves a complex parameter as it does its parts',
    (kind) => {
      const start = rl.randn(4, 2);
      const ends = [start.clone(), rl.viewAsComplex(start.clone())].map((values) => {
        const p = new rl.nn.Parameter(values);
        const optimizer = new rl.optim[kind]([p], { lr: 0.1, weightDecay: 0.1 });
        for (let step = 0; step < 3; step++) {
          optimizer.zeroGrad();
          (p.isComplex() ? p : rl.viewAsComplex(p)).sub(i).abs().sum().backward();
          rl.nn.utils.clipGradNorm_([p], 1);
          optimizer.step();
          optimizer.loadStateDict(rl.io.decode(rl.io.encode(optimizer.stateDict())));
        }
        return p;
      });
      expectClose(ends[1], ends[0]);
    },
  );

  test('LBFGS finds a complex minimum, and Muon refuses to look', () => {
    const p = new rl.nn.Parameter(rl.zeros([2, 2], { dtype: 'complex128' }));
    const optimizer = new rl.optim.LBFGS([p]);
    optimizer.step(() => {
      optimizer.zeroGrad();
      const loss = p.sub(c(2, -3)).abs().square().sum();
      loss.backward();
      return loss;
    });
    expectClose(rl.viewAsReal(p).flatten(), [2, -3, 2, -3, 2, -3, 2, -3]);
    expectError(() => new rl.optim.Muon([p]), 'DTYPE');
  });
});

test('normal_ and uniform_ fill both parts', () => {
  rl.manualSeed(0);
  const z = rl.zeros(20000, { dtype: 'complex64' });
  const moments = () => rl.stack([z.real.mean(), z.imag.mean(), z.var()]);
  z.normal_(1, 2);
  expectClose(moments(), [1, 1, 4], { rtol: 0.05 });
  z.uniform_(0, 6);
  expectClose(moments(), [3, 3, 6], { rtol: 0.05 });
});

test('log1p and expm1 keep their accuracy near 0, and log1p far from it', () => {
  const tiny = rl.tensor([c(1e-20, -2e-20)]);
  for (const result of [tiny.log1p(), tiny.expm1()])
    expectClose(rl.viewAsReal(result).mul(1e20), [[1, -2]]);
  expectClose(rl.viewAsReal(rl.tensor([c(0, 1e30)]).log1p()), [[Math.log(1e30), Math.PI / 2]]);
});

describe('tools', () => {
  const report = (fn) => expectError(() => rl.debug.sanitize(fn), 'NUMERICS');

  test('the sanitizer sees a bad value born in either part, and not one passed on', () => {
    expect(report(() => rl.tensor([1, c(1, 1e30)]).mul(1e30)).message).toMatch(/mul.*\[1\]/s);
    expect(report(() => rl.fft.rfft(rl.full([4], 3e38))).message).toMatch(/rfft/);
    report(() => rl.tensor([c(0, 1e300)], { dtype: 'complex128' }).to('complex64'));
    const bad = rl.tensor([c(0, Number.NaN)]);
    expectClose(
      rl.debug.sanitize(() => bad.abs()),
      [Number.NaN],
    );
  });

  test('the profiler has the dtypes and the flops', () => {
    const z = rl.ones(3, 8, { dtype: 'complex64' });
    const profile = rl.profiler.profile(() => rl.fft.fft(z), {
      recordShapes: true,
      withFlops: true,
    });
    const event = profile.events().find(({ name }) => name === 'dft');
    expect([event.inputDtypes[0], event.flops]).toEqual(['complex64', 3 * 5 * 8 * 3]);
  });
});

test.each([
  [() => leaf(2).relu(), 'DTYPE', /complex128 is not supported/],
  [() => leaf(2).gt(0), 'DTYPE', /complex128 is not supported/],
  [() => rl.ones(2).mul_(i), 'DTYPE', /the result is complex64/],
  [() => rl.ones(2).fill_(i), 'DTYPE', /does not fit float32/],
  [() => rl.ones(2).imag, 'DTYPE', /must be complex/],
  [() => leaf(2).sum({ dtype: 'float64' }), 'DTYPE', /lose the imaginary parts/],
  [() => rl.viewAsComplex(rl.ones(2, 2).t()), 'SHAPE', /clone\(\)/],
  [() => leaf(2).sum().backward(), 'AUTOGRAD', /complex output needs a gradient/],
])('refuses %s', (call, code, message) => {
  expectNoLeak(() => expectError(call, code, message));
});
