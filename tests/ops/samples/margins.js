const { I, T, V } = require('../specs');

const signs = V([1, -1, -1, 1], 'float');
const positive = (shape) => T(shape, { low: 0.2, high: 3 });
const none = { reduction: 'none' };
const [tokens, offsets] = [V([1, 3, 0, 1, 2]), V([0, 2, 2])];

module.exports = {
  margin_ranking_loss: [
    [T([4]), T([4]), signs],
    [T([4]), T([4]), signs, 0.7, none],
  ],
  hinge_embedding_loss: [
    [T([4]), signs],
    [T([2, 4]), signs, 0.3, none],
  ],
  cosine_embedding_loss: [
    [T([4, 2]), T([4, 2]), signs],
    [T([3]), T([3]), V(-1), -0.9, none],
  ],
  triplet_margin_loss: [
    [T([3, 2]), T([3, 2]), T([3, 2])],
    [T([3, 2]), T([3, 2]), T([3, 2]), 2, 3, 0.01, true, none],
  ],
  multi_margin_loss: [
    [T([3, 4]), V([2, 0, 3])],
    [T([3, 4]), V([2, 0, 3]), 2, 0.5, V([1, 2, 3, 4], 'float'), none],
    [T([4]), V(1), none],
  ],
  soft_margin_loss: [
    [T([4]), signs],
    [T([4]), signs, { reduction: 'sum' }],
  ],
  multilabel_soft_margin_loss: [
    [T([2, 3]), T([2, 3], { low: 0, high: 1 })],
    [T([2, 3]), I([2, 3], { high: 2 }), positive([3]), none],
  ],
  poisson_nll_loss: [
    [T([4]), positive([4])],
    [positive([4]), positive([4]), false, true, { eps: 0.1, ...none }],
  ],
  gaussian_nll_loss: [
    [T([2, 3]), T([2, 3]), positive([2, 3])],
    [T([2, 3]), T([2, 3]), positive([2]), true, none],
    [T([3]), T([3]), 0.25, false, 0.5],
  ],
  embedding_bag: [
    ...['sum', 'mean', 'max'].flatMap((mode) => [
      [tokens, T([4, 5]), offsets, { mode }],
      [I([2, 3], { high: 4 }), T([4, 2]), { mode, paddingIdx: -3 }],
    ]),
    [
      tokens,
      T([4, 2]),
      V([0, 1, 5]),
      { mode: 'sum', perSampleWeights: T([5]), includeLastOffset: true },
    ],
  ],
  local_response_norm: [
    [T([1, 4, 2]), 3, 0.5],
    [T([2, 3, 1, 2]), 2, 0.3, 0.6, 2],
  ],
  dropout3d: { random: true, samples: [[T([2, 3, 1, 2, 2]), 0.4]] },
  alpha_dropout: { random: true, samples: [[T([2, 4]), 0.4, true], [T([3])]] },
};
