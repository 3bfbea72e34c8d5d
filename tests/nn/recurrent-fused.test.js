// float32 layers run fused, and float64 ones step by step in ordinary ops, whose answers PyTorch checks.
const rl = require('rushlight');
const { expectClose } = require('../support');

/** The results, their gradients, and the gradients of those. */
function derivatives(layer, dtype, inputs) {
  layer.to(dtype);
  const [x, ...state] = inputs.map((t) => t.to(dtype).detach().requiresGrad_());
  const leaves = [x, ...state, ...layer.parameters()];
  const energy = (tensors) => tensors.map((t) => t.sin().sum()).reduce((a, b) => a.add(b));
  const results = [layer.forward(x, state.length > 1 ? state : state[0])].flat(2);
  const plain = rl.autograd.grad(energy(results), leaves, { retainGraph: true });
  const recorded = rl.autograd.grad(energy(results), leaves, { createGraph: true });
  return [...results, ...plain, ...recorded, ...rl.autograd.grad(energy(recorded), leaves)];
}

describe.each(['LSTM', 'GRU'])('a fused %s', (kind) => {
  const statesOf = (shape) => (kind === 'LSTM' ? [0, 1] : [0]).map(() => rl.randn(shape));

  test.each([
    ['packed weights', '', { hiddenSize: 37 }, [4, 7, 3], [1, 7, 37]],
    ['several blocks of terms', '', { hiddenSize: 88 }, [2, 4, 3], [1, 4, 88]],
    ['both directions', '', { numLayers: 2, bidirectional: true }, [3, 2, 3], [4, 2, 5]],
    ['the batch first and no bias', '', { batchFirst: true, bias: false }, [5, 3, 3], [1, 5, 5]],
    ['no batch', '', {}, [4, 3], [1, 5]],
    ['an empty batch', '', {}, [2, 0, 3], [1, 0, 5]],
    ['one step', 'Cell', {}, [6, 3], [6, 5]],
    ['one step and no batch', 'Cell', {}, [3], [5]],
  ])('agrees to the second order, with %s', (_, form, options, shape, stateShape) => {
    rl.manualSeed(1);
    const layer = new rl.nn[kind + form]({ inputSize: 3, hiddenSize: 5, ...options });
    const inputs = [rl.randn(shape), ...statesOf(stateShape)];
    const fused = derivatives(layer, 'float32', inputs);
    for (const [i, want] of derivatives(layer, 'float64', inputs).entries()) {
      const scale = want.numel() ? want.abs().max().item() : 0;
      expectClose(fused[i], want, { rtol: 0, atol: 1e-6 + 1e-4 * scale });
    }
  });

  test('is one op, whose outputs may be written to', () => {
    const layer = new rl.nn[kind](3, 5);
    const profile = rl.profiler.profile(() => {
      layer
        .forward(rl.ones(9, 2, 3))[0]
        .mul_(2)
        .sum()
        .backward();
    });
    expect(profile.events().filter(({ name }) => /sigmoid|^recur$/.test(name))).toHaveLength(1);
  });
});
