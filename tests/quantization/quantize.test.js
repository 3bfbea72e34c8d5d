const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const F = nn.functional;
const { quantize, quantize_, QuantizedWeight } = rl.quantization;

beforeEach(() => rl.manualSeed(5));

// The rounding as docs/small-weights.md defines it.
function simulate(weight, bits, groupSize) {
  const round = (group) => {
    if (bits === 8) {
      const scale = group.abs().amax(1, true).div(127);
      return group.div(scale).round().nanToNum(0).mul(scale);
    }
    const low = group.amin(1, true);
    const scale = group.amax(1, true).sub(low).div(15);
    return group.sub(low).div(scale).round().nanToNum(0).mul(scale).add(low);
  };
  return rl.cat(weight.split(groupSize, 1).map(round), 1);
}

describe.each([
  [8, null, 1, 1],
  [8, null, 37, 601],
  [8, 20, 16, 45],
  [8, null, 300, 1100],
  [4, null, 1, 1],
  [4, null, 37, 601],
  [4, 5, 9, 23],
  [4, 200, 24, 256],
  [4, null, 520, 600],
])('%i bits in groups of %s, of [%i, %i]', (bits, groupSize, rows, columns) => {
  const withWeight = (check) => () =>
    expectNoLeak(() => {
      const weight = rl.randn(rows, columns).mul_(rl.rand(rows, 1));
      const quantized = quantize(weight.T.contiguous().T, { bits, groupSize });
      check(quantized, simulate(weight, bits, groupSize ?? (bits === 4 ? 32 : columns)));
      quantized.dispose();
    });

  test(
    'holds the nearest values, whose rows embedding reads',
    withWeight((quantized, values) => {
      expect(quantized.shape).toEqual([rows, columns]);
      expect(quantized.dequantize().equal(values)).toBe(true);
      const ids = rl.randint(0, rows, [3, 5]);
      expect(F.embedding(ids, quantized).equal(F.embedding(ids, values))).toBe(true);
    }),
  );

  test(
    'multiplies within the rounding of the input, row by row',
    withWeight((quantized, values) => {
      const [x, bias] = [rl.randn(71, columns), rl.randn(rows)];
      const result = F.linear(x, quantized, bias);
      // Each input is off by at most half a step, and errors of random sign mostly cancel.
      const step = x
        .abs()
        .amax(1, true)
        .div(bits === 4 ? 127 : 32767);
      const bound = step.mul(values.norm(2, 1)).mul(1.5).add(1e-5);
      expect(
        result
          .sub(F.linear(x, values, bias))
          .abs()
          .le(bound)
          .all()
          .item(),
      ).toBe(true);
      const alone = F.linear(x.select(0, 2), { weight: quantized, bias });
      expect(alone.equal(result.select(0, 2))).toBe(true);
    }),
  );

  test(
    'passes gradients to the input and the bias',
    withWeight((quantized, values) => {
      for (const count of [1, 30]) {
        const inputs = [
          rl.randn(2, count, columns).requiresGrad_(),
          rl.randn(rows).requiresGrad_(),
        ];
        const gradOutputs = rl.randn(2, count, rows);
        const [got, want] = [quantized, values].map((weight) =>
          rl.autograd.grad(F.linear(inputs[0], weight, inputs[1]), inputs, gradOutputs),
        );
        for (const i of [0, 1]) expect(got[i].allclose(want[i], 1e-4, 1e-4)).toBe(true);
      }
    }),
  );
});

describe.each([8, 4])('in %i bits', (bits) => {
  test('the largest sums do not overflow', () => {
    const weight = rl.ones(8, 4096);
    weight.index(':', '::32').zero_();
    const x = rl.tensor([[1], [-1], [1e30], [1e-30], [0]]).expand(5, 4096);
    expectClose(F.linear(x, quantize(weight, { bits })), F.linear(x, weight), {
      rtol: 1e-4,
      atol: 0,
    });
  });

  test('an input that is not finite spoils its own row alone', () => {
    const x = rl.ones(5, 40);
    x.index(1, 33).fill_(NaN);
    x.index(4, 0).fill_(Infinity);
    const finite = F.linear(x, quantize(rl.randn(3, 40), { bits })).isfinite();
    expect(finite.sum(1).tolist()).toEqual([3, 0, 3, 3, 0]);
  });

  test('empty shapes and other floats work', () => {
    const weight = (...shape) => quantize(rl.ones(shape, { dtype: 'bfloat16' }), { bits });
    expect(F.linear(rl.ones(1, 0), weight(2, 0)).tolist()).toEqual([[0, 0]]);
    expect(F.linear(rl.ones(2, 3), weight(0, 3)).shape).toEqual([2, 0]);
    expect(F.linear(rl.ones(0, 3), weight(2, 3)).shape).toEqual([0, 2]);
    const result = F.linear(rl.ones(3).half(), weight(2, 3), rl.ones(2).bfloat16());
    expect(result.dtype).toBe('float32');
    expectClose(result, [4, 4]);
  });

  test('the gradient has a gradient', () => {
    const weight = quantize(rl.randn(6, 10), { bits });
    const x = rl.randn(10).requiresGrad_();
    const [got, want] = [weight, weight.dequantize()].map((w) => {
      const [slope] = rl.autograd.grad(F.linear(x, w).square().sum(), [x], { createGraph: true });
      return rl.autograd.grad(slope.sum(), [x])[0];
    });
    expectClose(got, want, { rtol: 1e-3, atol: 1e-3 });
  });
});

test('bad input is refused', () => {
  const weight = rl.ones(2, 3);
  expectError(() => quantize(weight, { bits: 2 }), 'INVALID_ARGUMENT', /8 or 4/);
  expectError(() => quantize(weight, { groupSize: 0 }), 'INVALID_ARGUMENT', /groupSize/);
  expectError(() => quantize(rl.ones(3)), 'SHAPE', /2-d/);
  expectError(() => quantize(weight.long()), 'DTYPE', /int64/);
  expectError(() => quantize(rl.tensor([[1, NaN]])), 'INVALID_ARGUMENT', /finite/);
  expectError(() => new QuantizedWeight(), 'INVALID_ARGUMENT', /quantize\(/);
  const quantized = quantize(weight);
  expectError(() => F.linear(rl.ones(4), quantized), 'SHAPE', /last size is 3/);
  expectError(() => F.embedding(rl.tensor([2n]), quantized), 'INDEX', /out of range/);
  quantized.dispose();
  expectError(() => F.linear(rl.ones(3), quantized), 'DISPOSED');
});

describe('a module', () => {
  function build() {
    const model = new nn.Sequential(
      new nn.Embedding(11, 40),
      new nn.TransformerEncoderLayer(40, 2, 24, 0),
      new nn.Linear(40, 11),
    );
    model.at(2).weight = model.at(0).weight;
    return model;
  }
  const run = (model) => model.forward(rl.tensor([[1n], [10n], [4n]]));
  const quantizedPaths = (model) =>
    model
      .namedModules()
      .flatMap(([path, module]) => (module instanceof QuantizedWeight ? path : []));

  test('keeps its ties and its results, and frees its old weights', () => {
    const model = build();
    const [old, expected] = [model.at(0).weight, run(model)];
    expect(quantize_(model)).toBe(model);
    expect(quantizedPaths(model)).toEqual([
      '0.weight',
      '1.self_attn.out_proj.weight',
      '1.linear1.weight',
      '1.linear2.weight',
    ]);
    expect(model.at(2).weight).toBe(model.at(0).weight);
    expectError(() => old.sum(), 'DISPOSED');
    expectClose(run(model), expected, { atol: 0.2 });
    expect(`${model}`).toContain('QuantizedWeight(shape=[11, 40], bits=8, groupSize=40)');
  });

  test('is filtered by layer and path, and a tie to a layer that stays is not cut', () => {
    const filter = (layer, path) => layer instanceof nn.Linear && !path.includes('attn');
    expect(quantizedPaths(quantize_(build(), { filter }))).toEqual([
      '1.linear1.weight',
      '1.linear2.weight',
    ]);
  });

  test.each([8, 4])('is saved in %i bits, and loads into one without memory', (bits) => {
    const model = quantize_(build(), { bits });
    const state = rl.io.decode(rl.io.encode(model.stateDict()));
    for (const assign of [false, true]) {
      const copy = quantize_(nn.utils.skipInit(build), { bits });
      expectError(() => run(copy), 'STATE', /skipInit/);
      copy.loadStateDict(state, { assign });
      expect(run(copy).tolist()).toEqual(run(model).tolist());
    }
  });

  test('refuses bytes of another shape, grouping or version', () => {
    const layer = (rows, groupSize) => quantize_(new nn.Linear(16, rows, false), { groupSize });
    const state = layer(7, 9).stateDict();
    expectError(() => layer(8, 9).loadStateDict(state), 'STATE', /got shape=\[7, 16\]/);
    expectError(() => layer(7, 10).loadStateDict(state), 'STATE', /got .*groupSize=9/);
    state['weight.format'].select(0, 0).fill_(2);
    expectError(() => layer(7, 9).loadStateDict(state), 'STATE', /version 2/);
  });

  test('trains an adapter beside its frozen weights', () => {
    const base = quantize_(
      new nn.Sequential(new nn.Linear(12, 12, false), new nn.Linear(12, 4, false)),
      { bits: 4 },
    );
    expect(base.parameters()).toEqual([]);
    const adapter = new nn.Linear(12, 12, false);
    const optimizer = new rl.optim.Adam(adapter.parameters(), { lr: 0.03 });
    const x = rl.randn(64, 12);
    const y = x.narrow(1, 0, 4);
    const losses = Array.from({ length: 150 }, () =>
      rl.scope(() => {
        optimizer.zeroGrad();
        const loss = F.mseLoss(
          base.at(1).forward(base.at(0).forward(x).add(adapter.forward(x))),
          y,
        );
        loss.backward();
        optimizer.step();
        return loss.item();
      }),
    );
    expect(losses.at(-1)).toBeLessThan(losses[0] / 100);
  });
});

// NumPy wrote the file from the documented layout, in tests/reference/quantized.py.
test.each([
  [8, 19],
  [4, 12],
])('version 1 of the %i-bit form is read, and is what is written', (bits, groupSize) => {
  const file = rl.io.decode(
    readFileSync(join(__dirname, '../fixtures/quantization/version-1.safetensors')),
  );
  const [packed, format, values] = ['packed', 'format', 'values'].map(
    (key) => file[`${bits}.${key}`],
  );
  const layer = quantize_(
    nn.utils.skipInit(() => new nn.Linear(19, 10, false)),
    { bits, groupSize },
  );
  layer.loadStateDict({ 'weight.packed': packed, 'weight.format': format });
  expect(layer.weight.dequantize().tolist()).toEqual(values.tolist());
  expect(quantize(file.weight, { bits, groupSize }).stateDict().packed.tolist()).toEqual(
    packed.tolist(),
  );
});
