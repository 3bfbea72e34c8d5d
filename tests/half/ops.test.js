const rl = require('rushlight');
const { wholeNumbers } = require('../products/support');
const { expectClose, expectError, expectNoLeak } = require('../support');

const F = rl.nn.functional;

const whole = (...shape) => wholeNumbers(shape, 'float32');

describe.each(['float16', 'bfloat16'])('%s', (dtype) => {
  beforeEach(() => rl.manualSeed(3));

  test.each([
    [1, 1, 1],
    [1, 7, 5],
    [1, 700, 403],
    [3, 1030, 259],
    [5, 33, 300],
    [30, 530, 197],
    [530, 19, 100],
    [1, 20000, 3],
    [2, 0, 3],
  ])('a product of [%i, %i] by %i columns is exact in any layout', (m, k, n) => {
    expectNoLeak(() => {
      const [x, w, bias] = [whole(m, k), whole(n, k), whole(n)];
      const expected = F.linear(x, w, bias);
      const rows = w.to(dtype);
      const columns = rows.T.contiguous().T;
      const reversed = rows.flip(0).index('::-1');
      const gapped = rl.stack([rows, rows], -1).select(-1, 0);
      for (const weight of [rows, columns, reversed, gapped]) {
        const mixed = F.linear(x, weight, bias.to(dtype));
        expect([mixed.dtype, mixed.equal(expected)]).toEqual(['float32', true]);
        const rounded = F.linear(x.to(dtype), weight, bias.to(dtype));
        expect([rounded.dtype, rounded.equal(expected.to(dtype))]).toEqual([dtype, true]);
        expect(weight.matmul(x.T).T.add(bias).equal(expected)).toBe(true);
        expect(weight.mv(x.select(0, 0)).add(bias).equal(expected.select(0, 0))).toBe(true);
      }
    });
  });

  test('one row meets every value exactly, infinities and NaN too', () => {
    const values = rl.empty([65536], { dtype });
    values.data.set(Uint16Array.from({ length: 65536 }, (_, bits) => bits));
    const expected = values.float().add(0).toTypedArray();
    for (const [place, weight] of [
      [2, rl.zeros([65536, 8], { dtype })],
      [5, rl.zeros([8, 65536], { dtype }).T],
    ]) {
      weight.select(1, place).copy_(values);
      const result = F.linear(rl.ones(8), weight).add(0).toTypedArray();
      expect(result.findIndex((value, i) => !Object.is(value, expected[i]))).toBe(-1);
      weight.dispose();
    }
  });

  test('a large weight is read where it lies', () => {
    const weight = rl.zeros([10000, 500], { dtype });
    const [ids, x] = [rl.tensor([3n, 5n]), rl.ones(8, 500)];
    const uses = [
      () => F.linear(x, weight),
      () => F.linear(x.select(0, 0), weight),
      () => F.linear(x.clone().requiresGrad_(), weight).sum().backward(),
      () => F.embedding(ids, weight),
      () => weight.index(ids),
      () => weight.indexSelect(0, ids),
      () => weight.indexPut_([ids], 1),
      () => weight.mul_(2).add_(weight).clamp_(-1, 1).normal_(),
    ];
    for (const use of uses) {
      rl.scope(() => void use());
      const { peakBytes, allocatedBytes } = rl.memoryStats();
      expect(peakBytes - allocatedBytes).toBeLessThan(2_000_000);
    }
    weight.dispose();
  });

  test('floats beside it are promoted, and integers are refused by products', () => {
    const half = rl.ones([1, 2, 2], { dtype });
    for (const other of ['float32', 'float64']) {
      const wide = half.to(other);
      expect(half.matmul(wide).dtype).toBe(other);
      expect(F.conv1d(wide, half).dtype).toBe(other);
      expect(F.rmsNorm(wide, [2], half.index(0, 0)).dtype).toBe(other);
      expect(F.scaledDotProductAttention(wide, half, half).dtype).toBe(other);
    }
    expectError(() => half.matmul(half.long()), 'DTYPE', /int64/);
  });

  test('a number is not rounded before arithmetic, but is before a comparison', () => {
    const tenth = rl.tensor([0.1], { dtype });
    expect([tenth.eq(0.1).item(), tenth.ge(0.1).item(), tenth.le(0.1).item()]).toEqual([
      true,
      true,
      true,
    ]);
    expect(
      rl
        .tensor([2 ** -10], { dtype })
        .mul(2 ** 20)
        .item(),
    ).toBe(1024);
  });

  test('repeated indices are summed in float32', () => {
    const sums = rl.zeros([1], { dtype });
    sums.indexPut_([rl.zeros([4096], { dtype: 'int64' })], 1, { accumulate: true });
    expect(sums.item()).toBe(4096);
  });

  test('uniform values stay below the end of their range', () => {
    expect(rl.rand([100000], { dtype }).max().item()).toBeLessThan(1);
    const values = rl.empty([10000], { dtype }).uniform_(100, 102);
    expect([values.min().item(), values.max().item() < 102]).toEqual([100, true]);
    const normal = rl.randn([10000], { dtype }).float();
    expectClose([normal.mean().item(), normal.std().item()], [0, 1], { atol: 0.05 });
  });

  test('an op with an inplace flag writes to its input, and is recorded', () => {
    const leaf = rl.tensor([-2, 8], { dtype, requiresGrad: true });
    const x = leaf.clone();
    expect(rl.sharesMemory(F.leakyRelu(x, 0.5, true), x)).toBe(true);
    x.sum().backward();
    expect([x.tolist(), leaf.grad.tolist()]).toEqual([
      [-1, 8],
      [0.5, 1],
    ]);
  });

  test.each(['SGD', 'Adam', 'RMSprop'])('%s trains a model, with running statistics', (name) => {
    const model = new rl.nn.Sequential(new rl.nn.BatchNorm1d(2), new rl.nn.Linear(2, 1)).to(dtype);
    const optimizer = new rl.optim[name](model.parameters(), { lr: 0.02 });
    const x = rl.randn([32, 2], { dtype }).add_(3);
    const y = x.narrow(1, 0, 1).sub(3);
    const losses = Array.from({ length: 100 }, () =>
      rl.scope(() => {
        optimizer.zeroGrad();
        const loss = F.mseLoss(model.forward(x), y);
        loss.backward();
        optimizer.step();
        return loss.item();
      }),
    );
    expect(losses.at(-1)).toBeLessThan(losses[0] / 20);
    expectClose(model.at(0).running_mean, x.mean(0), { rtol: 0.04 });
  });

  test('nanToNum gives its largest finite value', () => {
    const largest = dtype === 'float16' ? 65504 : 255 * 2 ** 120;
    expect(rl.tensor([Infinity], { dtype }).nanToNum().item()).toBe(largest);
  });
});

describe('the sanitizer', () => {
  const half = (value) => rl.full([40], value, { dtype: 'float16' });

  test.each([
    ['a cast', () => rl.tensor([1, 70000]).half()],
    ['a cast of integers', () => rl.tensor([70000n]).half()],
    ['a cast of bfloat16', () => rl.tensor([70144]).bfloat16().half()],
    ['a fill', () => half(0).fill_(70000)],
    ['a product', () => half(700).mul(100)],
    ['a sum', () => half(1750).sum()],
    ['a matrix product', () => half(1750).dot(half(1))],
  ])('reports %s that overflows float16', (_, fn) => {
    expectError(
      () => rl.debug.sanitize(fn),
      'NUMERICS',
      /70(000|144)[\s\S]*float16|float16[\s\S]*70(000|144)/,
    );
  });

  test('lets through what rounds to the largest value, and finds a NaN', () => {
    expect(rl.debug.sanitize(() => rl.tensor(65519).half().item())).toBe(65504);
    expectError(() => rl.debug.sanitize(() => half(-1).sqrt()), 'NUMERICS', /sqrt/);
  });
});
