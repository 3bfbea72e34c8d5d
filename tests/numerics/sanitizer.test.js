const { spawnSync } = require('node:child_process');
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn, optim } = rl;
const { sanitize } = rl.debug;
const F = nn.functional;
const leaf = (values, dtype) => rl.tensor(values, { dtype, requiresGrad: true });
const wide = (values) => rl.tensor(values, { dtype: 'float64' });
const makeNaN = () => rl.zeros(1).div(0);

function caught(fn, message) {
  let error;
  expectNoLeak(() => {
    error = expectError(() => sanitize(fn), 'NUMERICS', message);
  });
  expect(error).toBeInstanceOf(rl.NumericsError);
  return error;
}

function overflowBatchNorm() {
  const [x, weight] = [leaf([[0], [0], [0], [0]]), leaf([1])];
  weight.name = 'bn.weight';
  const normalize = () => F.batchNorm(x, null, null, weight, null, true);
  normalize()
    .mul(rl.tensor([[0], [1e37], [-1e37], [0]]))
    .sum()
    .backward();
  return x.grad;
}

describe('a batch norm gradient that does not fit', () => {
  test('is infinite without the sanitizer', () => {
    expectClose(overflowBatchNorm(), [0, Infinity, -Infinity, 0]);
  });

  test('is reported with its true value and its history', () => {
    const error = caught(overflowBatchNorm);
    expect(error).toMatchObject({
      kind: 'float-cast-overflow',
      op: 'batchNorm',
      phase: 'backward',
      index: [1, 0],
    });
    expectClose(error.value, 1e37 / Math.sqrt(1e-5));
    expect(error.message.split('\n').map((line) => line.trim())).toEqual([
      'batchNorm backward: 3.16228e+39 is outside the range of float32 (gradient of input, element [1, 0])',
      'input: float32 [4, 1], all 0',
      'weight (bn.weight): float32 [1], all 1',
      'incoming gradient: float32 [4, 1], from -1e+37 to 1e+37',
      'backward nodes: SumBackward > MulBackward > BatchNormBackward',
      expect.stringMatching(/^forward call: normalize .*sanitizer\.test\.js:\d+/),
    ]);
    expect(error.forwardStack).toMatch(/^normalize .*\noverflowBatchNorm /);
  });
});

describe('births', () => {
  test('a NaN is found wherever it lies', () => {
    for (const position of [0, 15, 16, 70001, 99999]) {
      const error = caught(() => {
        const x = rl.ones(100000);
        x.narrow(0, position, 1).zero_();
        return x.div(x);
      });
      expect(error).toMatchObject({ kind: 'nan', op: 'div', phase: 'forward', index: [position] });
    }
  });

  test('an overflow comes with its true value, and a pole without', () => {
    const error = caught(() => rl.full([2, 2], 1e30).matmul(rl.full([2, 2], 1e30)));
    expect(error).toMatchObject({ kind: 'inf', op: 'matmul' });
    expectClose(error.value, 2e60);
    expect(caught(() => wide([-1]).div(0))).toMatchObject({ kind: 'inf', value: -Infinity });
  });

  test('in-place and out calls are judged by what they read', () => {
    const error = caught(() => rl.tensor([1, 1e30]).mul_(1e10), /from 1 to 1e\+30/);
    expect(error).toMatchObject({ op: 'mul_', index: [1] });
    expectClose(error.value, 1e40);
    caught(() => rl.div(rl.zeros(1), 0, { out: rl.full([1], Number.NaN) }), /^div: NaN/);
  });

  test('a mask does not hide an overflow beside it, or excuse a NaN', () => {
    expect(caught(() => rl.tensor([-Infinity, 1e30]).mul(1e30)).index).toEqual([1]);
    expect(caught(() => rl.tensor([1, -Infinity]).mul(0)).kind).toBe('nan');
  });

  test('the backward pass of a composed op has the name of that op', () => {
    const error = caught(() => {
      const y = rl.outer(leaf([1e-30]), rl.tensor([1e30]));
      y.backward(rl.full([1, 1], 1e30));
    });
    expect(error).toMatchObject({ op: 'outer', phase: 'backward' });
  });

  test.each([
    ['into .grad', (x) => [x.sum().mul(3e38), x.sum().mul(3e38)]],
    ['within a pass', (x) => [x.mul(3e38).add(x.mul(3e38)).sum()]],
  ])('gradients overflow as they are added %s', (_, losses) => {
    const error = caught(() => {
      for (const loss of losses(leaf([0]))) loss.backward();
    });
    expect(error).toMatchObject({ op: 'accumulateGrad', phase: 'backward', index: [0] });
    expectClose(error.value, 6e38);
  });

  test('a write through indices overflows as it accumulates', () => {
    const error = caught(() =>
      rl.zeros(2).indexPut_([rl.tensor([1n, 1n])], 3e38, { accumulate: true }),
    );
    expect(error).toMatchObject({ op: 'indexPut_', kind: 'inf', index: [1] });
    expectClose(error.value, 6e38);
  });

  test('an optimizer update names its parameter and its state', () => {
    const layer = new nn.Linear(2, 1, { bias: false });
    layer.weight.name = 'head.weight';
    layer.weight.grad = rl.tensor([[1, 1e30]]);
    const step = () => sanitize(() => new optim.Adam(layer.parameters()).step());
    const error = expectError(step, 'NUMERICS', /expAvgSq, element \[0, 1\].*\(head\.weight\)/s);
    expectClose(error.value, 1e57);
  });
});

describe('casts', () => {
  test.each([
    ['to', () => wide([1, 1e39]).to('float32'), 1e39],
    ['to', () => rl.tensor([255.5, 256]).to('uint8'), 256],
    ['to', () => rl.tensor([-(2 ** 63), 2 ** 63]).to('int64'), 2 ** 63],
    ['to', () => rl.tensor([0, Number.NaN]).to('int32'), Number.NaN],
    ['copy_', () => rl.zeros(2).copy_(wide([-Infinity, -1e39])), -1e39],
    ['copy_', () => rl.zeros([2], { dtype: 'int8' }).copy_(rl.tensor([-128.5, -129])), -129],
    ['add', () => rl.add(wide([1, 1e39]), 1, { out: rl.zeros(2) }), 1e39],
    ['indexPut_', () => rl.zeros(2).indexPut_([':'], wide([1, 1e39])), 1e39],
    ['indexPut_', () => rl.arange(2).indexPut_([':'], rl.tensor([1, 2 ** 70])), 2 ** 70],
    ['add_', () => rl.zeros(2).add_(wide([1, 1e39])), 1e39],
  ])('%s loses a value (%#)', (op, fn, value) => {
    expect(caught(fn)).toMatchObject({ kind: 'float-cast-overflow', op, value, index: [1] });
  });

  test('so does a float64 gradient on its way to a float32 leaf', () => {
    const error = caught(() => leaf([1]).to('float64').mul(1e100).sum().backward());
    expect(error).toMatchObject({ kind: 'float-cast-overflow', op: 'to', value: 1e100 });
  });
});

describe('custom Functions', () => {
  class Ratio extends rl.autograd.Function {
    static forward = (_ctx, x, by) => x.div(by);
    static backward = (_ctx, grad) => [grad.div(0), null];
  }

  test('are blamed in both phases, with the op inside', () => {
    const forward = caught(() => Ratio.apply(leaf([0]), 0), /It began in div: NaN/);
    expect(forward).toMatchObject({ op: 'Ratio', phase: 'forward', kind: 'nan' });
    const backward = caught(() =>
      Ratio.apply(leaf([1]), 1)
        .sum()
        .backward(),
    );
    expect(backward).toMatchObject({ op: 'Ratio', phase: 'backward', kind: 'inf' });
    expect(backward.forwardStack).toMatch(/sanitizer\.test\.js/);
  });

  test('are not taken for the ops whose names they have', () => {
    class sum extends rl.autograd.Function {
      static forward = (_ctx, x) => x.clamp(0, 1).to('float32');
    }
    expect(sanitize(() => sum.apply(wide([1e39]))).item()).toBe(1);
  });

  test('may discard bad temporaries, and use a mask of their own', () => {
    const mask = rl.tensor([-Infinity]);
    class Discards extends rl.autograd.Function {
      static forward = (_ctx, x) => rl.cat([x, makeNaN()]).narrow(0, 0, 1).clone();
    }
    class Masks extends rl.autograd.Function {
      static forward = (_ctx, x) => x.add(mask);
    }
    expectClose(
      sanitize(() => Masks.apply(Discards.apply(rl.ones(1)))),
      [-Infinity],
    );
  });
});

describe('no false alarm', () => {
  test("on the user's own infinities and NaNs", () => {
    const result = sanitize(() => {
      const mask = rl.full([2, 2], -Infinity).triu(1);
      return rl.cat([mask.add(1).neg().sum(1), rl.tensor([Number.NaN]).mul(2)]).to('float64');
    });
    expectClose(result, [Infinity, -2, Number.NaN]);
  });

  test('on a mask that is written through indices', () => {
    const mask = sanitize(() => rl.zeros(2).indexPut_([0], -Infinity).indexPut_([1], 2));
    expectClose(mask, [-Infinity, 2]);
  });

  test('on a transducer step with padding and masked scores', () => {
    const [encoder, norm] = [new nn.Conv1d(2, 4, 1), new nn.BatchNorm1d(4)];
    const predictor = new nn.Embedding(4, 4);
    const adam = new optim.Adam([encoder, norm, predictor].flatMap((part) => part.parameters()));
    const targets = rl.tensor([
      [1n, 2n],
      [2n, 0n],
    ]);
    const loss = sanitize(() => {
      const frames = norm.forward(encoder.forward(rl.randn([2, 2, 5]))).transpose(1, 2);
      const joined = frames
        .unsqueeze(2)
        .add(predictor.forward(F.pad(targets, [1, 0])).unsqueeze(1));
      const scores = joined.tanh().add(rl.tensor([0, 0, 0, -Infinity]));
      const total = F.rnntLoss(scores, targets, [5, 3], [2, 1], { blank: 0 });
      total.backward();
      adam.step();
      return total.item();
    });
    expect([loss, ...encoder.weight.toTypedArray()].every(Number.isFinite)).toBe(true);
  });

  test('on memory that was never written', () => {
    rl.full([64], 3e38).dispose();
    expect(sanitize(() => rl.empty(64).mul(2).to('int32')).shape).toEqual([64]);
  });

  test('on an intermediate that overflows inside an op', () => {
    expectClose(
      sanitize(() => rl.tensor([-1e20, 1e20]).std(false)),
      1e20,
    );
  });

  test('on masked attention', () => {
    const mask = rl.full([5, 5], -Infinity).triu(1);
    const attentions = [
      (q) => F.scaledDotProductAttention(q, q, q, { attnMask: mask }),
      (q) => F.scaledDotProductAttention(q, q, q, { isCausal: true }),
      (q) => q.matmul(q.transpose(1, 2)).add(mask).softmax(-1).matmul(q),
      (q) => q.matmul(q.transpose(1, 2)).maskedFill(mask.isinf(), -Infinity).logSoftmax(-1).exp(),
    ];
    for (const attend of attentions) {
      const q = rl.randn([2, 5, 8], { requiresGrad: true });
      sanitize(() => attend(q).sum().backward());
      expect(q.grad.toTypedArray().every(Number.isFinite)).toBe(true);
    }
  });

  test('on training, whose results stay the same', () => {
    const train = () => {
      rl.manualSeed(0);
      const model = new nn.Sequential(
        new nn.Conv2d(1, 4, 3),
        new nn.BatchNorm2d(4),
        new nn.ReLU(),
        new nn.MaxPool2d(2),
        new nn.Dropout(),
        new nn.Flatten(),
        new nn.Linear(64, 3),
      );
      const adam = new optim.Adam(model.parameters());
      return [0, 1, 2].map(() => {
        adam.zeroGrad();
        const loss = F.crossEntropy(model.forward(rl.randn(3, 1, 10, 10)), rl.arange(3));
        loss.backward();
        adam.step();
        return loss.item();
      });
    };
    expect(sanitize(train)).toEqual(train());
  });
});

describe('on several threads', () => {
  beforeAll(() => rl.init({ threads: 3 }));
  afterAll(() => rl.init({ threads: 1 }));

  test.each([0, 299_999, 599_999])('element %d of a large tensor is found', (position) => {
    const x = rl.ones([600_000]).indexPut_([position], 0).requiresGrad_();
    expect(caught(() => x.log())).toMatchObject({ phase: 'forward', index: [position] });
    const error = caught(() => x.sqrt().sum().backward());
    expect(error).toMatchObject({ op: 'sqrt', phase: 'backward', index: [position] });
  });

  test('an overflow comes with its true value', () => {
    expectClose(caught(overflowBatchNorm).value, 1e37 / Math.sqrt(1e-5));
  });
});

describe('switching', () => {
  test('it nests, and ends with the function, also one that throws', () => {
    caught(() => {
      expect(sanitize(() => 7)).toBe(7);
      makeNaN();
    });
    expect(makeNaN().item()).toBeNaN();
    expectError(() => sanitize(7), 'INVALID_ARGUMENT', /expected a function/);
  });

  test('it lasts until the last promise settles', async () => {
    const quick = sanitize(async () => 7);
    const slow = sanitize(async () => {
      await quick;
      makeNaN();
    });
    await expect(slow).rejects.toBeInstanceOf(rl.NumericsError);
    expect([await quick, makeNaN().item()]).toEqual([7, Number.NaN]);
  });

  test('a graph made before it was on is checked, without a stack', () => {
    const y = leaf([0]).div(0).sum();
    const error = expectError(() => sanitize(() => y.backward()), 'NUMERICS');
    expect(error).toMatchObject({ op: 'div', phase: 'backward', forwardStack: '' });
  });

  test('a long run does not push out the stack of an old node', () => {
    const error = caught(() => {
      const x = leaf([0]);
      const early = () => x.mul(1e30);
      const y = early();
      for (let i = 0; i < 5000; i++) x.neg().dispose();
      y.backward(rl.tensor([1e30]));
    });
    expect(error.forwardStack).toMatch(/^early /);
  });

  test('RUSHLIGHT_SANITIZE=1 turns it on for the process', () => {
    const script = `require(${JSON.stringify(require.resolve('rushlight'))}).zeros(1).div(0)`;
    const env = { ...process.env, RUSHLIGHT_SANITIZE: '1' };
    const { stderr } = spawnSync(process.execPath, ['-e', script], { env, encoding: 'utf8' });
    expect(stderr).toMatch(/NumericsError.*div: NaN was made \(result, element \[0\]\)/);
  });
});
