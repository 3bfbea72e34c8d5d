// What PyTorch's numbers, in reference.test.js, do not show.
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');

const { nn } = rl;
const F = nn.functional;
const { weightNorm, spectralNorm } = nn.utils.parametrizations;
const { packPaddedSequence, padPackedSequence } = nn.utils.rnn;

beforeEach(() => rl.manualSeed(3));

const withModule = (build, check) => () =>
  expectNoLeak(() => {
    const module = build();
    check(module);
    module.dispose();
  });

describe('parametrizations', () => {
  test(
    'weightNorm keeps the weight, which cannot then be assigned or parametrized again',
    withModule(
      () => new nn.Conv1d(2, 3, 2),
      (conv) => {
        const before = conv.weight.detach().clone();
        expect(weightNorm(conv)).toBe(conv);
        expect(conv).toBeInstanceOf(nn.Conv1d);
        expectClose(conv.weight, before.flatten().tolist());
        expectError(() => Object.assign(conv, { weight: null }), 'INVALID_ARGUMENT', /computed/);
        expectError(() => spectralNorm(conv), 'INVALID_ARGUMENT', /already/);
        expectError(() => weightNorm(conv, 'kernel'), 'INVALID_ARGUMENT', /no parameter/);
      },
    ),
  );

  test(
    'a weight with a dot in its name is refused, and stays in the module',
    withModule(
      () => Object.assign(new nn.Module(), { 'a.weight': new nn.Parameter(rl.ones(2, 2)) }),
      (model) => {
        expectError(() => weightNorm(model, 'a.weight'), 'INVALID_ARGUMENT', /dot/);
        expect(Object.keys(model.stateDict())).toEqual(['a.weight']);
      },
    ),
  );

  test(
    'a state with weight_g and weight_v loads, also after skipInit',
    withModule(
      () => nn.utils.skipInit(() => new nn.Sequential(weightNorm(new nn.Linear(2, 1, false)))),
      (model) => {
        model.loadStateDict({ '0.weight_g': rl.tensor([[10]]), '0.weight_v': rl.tensor([[3, 4]]) });
        expectClose(model.forward(rl.eye(2)), [6, 8]);
      },
    ),
  );

  test(
    'a copy computes its weight from its own parameters',
    withModule(
      () => new nn.TransformerEncoderLayer(2, 1, 2),
      (layer) => {
        weightNorm(layer.linear1);
        const stack = new nn.TransformerEncoder(layer, 1);
        nn.init.zeros_(layer.linear1.parametrizations.weight.original0);
        expect(layer.linear1.weight.norm().item()).toBe(0);
        expect(stack.layers[0].linear1.weight.norm().item()).toBeGreaterThan(0);
        stack.dispose();
      },
    ),
  );

  test(
    'spectralNorm starts converged, and allows two passes before one backward',
    withModule(
      () => new nn.Linear(2, 2, false),
      (linear) => {
        rl.noGrad(() =>
          linear.weight.copy_(
            rl.tensor([
              [0, 4],
              [1, 0],
            ]),
          ),
        );
        expectClose(spectralNorm(linear).eval().weight, [0, 1, 0.25, 0]);
        linear
          .train()
          .forward(linear.forward(rl.ones([2])))
          .sum()
          .backward();
        expect(linear.parametrizations.weight.original.grad.isfinite().all().item()).toBe(true);
      },
    ),
  );
});

test(
  'parameters go to a vector and back',
  withModule(
    () => new nn.Linear(2, 2),
    (linear) => {
      nn.utils.vectorToParameters(rl.arange(6).float(), linear.parameters());
      expect(linear.weight.tolist()).toEqual([
        [0, 1],
        [2, 3],
      ]);
      const vector = nn.utils.parametersToVector(linear.parameters());
      vector.square().sum().backward();
      expect(linear.bias.grad.tolist()).toEqual([8, 10]);
      expectError(
        () => nn.utils.vectorToParameters(rl.zeros([5]), linear.parameters()),
        'SHAPE',
        /6 elements/,
      );
    },
  ),
);

test(
  'ParameterDict sorts the names of an object, and keeps the order of pairs',
  withModule(
    () => new nn.ParameterDict({ b: rl.ones([1]), a: rl.ones([2]) }),
    (dict) => {
      dict.update([
        ['z', rl.ones([3])],
        ['c', rl.ones([4])],
      ]);
      expect(Object.keys(dict.stateDict())).toEqual(['a', 'b', 'z', 'c']);
      expect(dict.get('z')).toBe(dict.z);
      expect(dict.z.requiresGrad).toBe(true);
      expectError(() => dict.set('d', 1), 'INVALID_ARGUMENT', /tensor/);
    },
  ),
);

test(
  'EmbeddingBag takes a table, and refuses offsets that are out of order',
  withModule(
    () =>
      nn.EmbeddingBag.fromPretrained(
        rl.tensor([
          [1, 2],
          [3, 5],
        ]),
        { mode: 'sum' },
      ),
    (bags) => {
      const indices = rl.tensor([0n, 1n, 1n]);
      expect(bags.forward(indices, rl.tensor([0n, 2n])).tolist()).toEqual([
        [4, 7],
        [3, 5],
      ]);
      expect(bags.weight.requiresGrad).toBe(false);
      for (const offsets of [[1n], [0n, 4n], [0n, 2n, 1n]])
        expectError(() => bags.forward(indices, rl.tensor(offsets)), 'INDEX', /offsets/);
      expectError(() => bags.forward(rl.tensor([[2n]])), 'INDEX', /index 2/);
    },
  ),
);

test(
  'Transformer starts its layers apart, and has the causal mask',
  withModule(
    () => new nn.Transformer(4, 2, 2, 1, 4),
    (model) => {
      const [first, second] = model.encoder.layers;
      expect(first.linear1.weight.equal(second.linear1.weight)).toBe(false);
      expect(nn.Transformer.generateSquareSubsequentMask(2).tolist()).toEqual([
        [0, -Infinity],
        [0, 0],
      ]);
    },
  ),
);

test('packing refuses lengths that do not suit the batch', () =>
  expectNoLeak(() => {
    const input = rl.zeros([3, 2, 1]);
    expectError(() => packPaddedSequence(input, [2, 3]), 'INVALID_ARGUMENT', /enforceSorted/);
    expectError(() => packPaddedSequence(input, [2, 0]), 'INVALID_ARGUMENT', /at least 1/);
    for (const lengths of [[4, 1], [2]])
      expectError(() => packPaddedSequence(input, lengths), 'SHAPE', /lengths/);
    const packed = packPaddedSequence(input, rl.tensor([3n, 1n]));
    expect(packed.batchSizes.tolist()).toEqual([2, 1, 1]);
    expectError(
      () => padPackedSequence(packed, { totalLength: 2 }),
      'INVALID_ARGUMENT',
      /totalLength/,
    );
    expectError(() => padPackedSequence([input, packed.batchSizes]), 'SHAPE', /batchSizes/);
  }));

describe('random layers', () => {
  test('AlphaDropout keeps a mean of 0 and a variance of 1', () =>
    expectNoLeak(() => {
      const input = rl.randn([40000]);
      const output = new nn.AlphaDropout(0.3).forward(input);
      const [variance, mean] = rl.varMean(output);
      expectClose(
        rl.stack([mean, variance, output.eq(output.mode().values).float().mean()]),
        [0, 1, 0.3],
        { rtol: 0, atol: 0.025 },
      );
    }));

  test('Dropout3d drops whole channels', () =>
    expectNoLeak(() => {
      const output = new nn.Dropout3d().forward(rl.ones([4, 8, 2, 2, 2]));
      expect(output.mean([2, 3, 4]).unique().tolist()).toEqual([0, 2]);
    }));

  test('a hard gumbelSoftmax picks each class with its probability', () =>
    expectNoLeak(() => {
      const picks = F.gumbelSoftmax(rl.tensor([0.1, 0.6, 0.3]).log().expand(20000, 3), 0.5, true);
      expect(picks.unique().tolist()).toEqual([0, 1]);
      expectClose(picks.mean(0), [0.1, 0.6, 0.3], { rtol: 0, atol: 0.015 });
    }));
});
