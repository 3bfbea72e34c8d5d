const { I, T, V } = require('../specs');

module.exports = {
  embedding: [
    [I([2, 3]), T([5, 6])],
    [I([], { dtype: 'int32' }), T([5, 2])],
    [V([0, 2, 2]), T([4, 3]), -1],
  ],
  one_hot: [[I([2, 3])], [I([4]), 7]],
};
