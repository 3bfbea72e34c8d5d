const { B, T } = require('../specs');

module.exports = {
  attention_dropout: { testedIn: 'tests/autograd/higher-order.test.js' },
  scaled_dot_product_attention: [
    [T([3, 4]), T([5, 4]), T([5, 2])],
    [T([2, 3, 2]), T([1, 5, 2]), T([5, 3]), B([3, 5])],
    [T([2, 2, 2]), T([2, 5, 2]), T([2, 5, 1]), T([2, 1, 5]), { scale: 0.3 }],
    [T([4, 3, 2]), T([2, 2, 2]), T([2, 2, 2]), { isCausal: true, enableGqa: true }],
  ],
};
