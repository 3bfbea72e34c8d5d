const rl = require('rushlight');
const { expectClose, seededRandom } = require('../support');
const { partsOf, tensorsIn } = require('./table');

/** Expects two results of an op to agree, up to the order of summation. */
function expectSameResult(actual, expected, tolerance = { rtol: 1e-4, atol: 1e-5 }) {
  const [got, want] = [[actual].flat(), [expected].flat()];
  expect(got.length).toBe(want.length);
  for (const [i, item] of want.entries()) {
    if (!(item instanceof rl.Tensor)) expect(got[i]).toBe(item);
    else {
      expect([got[i].dtype, got[i].shape]).toEqual([item.dtype, item.shape]);
      expectClose(got[i], item, tolerance);
    }
  }
}

/** A scalar that depends on every float in the result, each with its own fixed weight. */
function weightedSum(result) {
  const random = seededRandom(11);
  return tensorsIn(result)
    .map(partsOf)
    .filter((output) => output.isFloatingPoint())
    .map((output) => {
      const weights = Float64Array.from({ length: output.numel() }, () => random() - 0.4);
      return output.mul(rl.tensor(weights, { shape: output.shape })).sum();
    })
    .reduce((sum, term) => sum.add(term), rl.zeros([], { dtype: 'float64' }));
}

const leavesOf = (inputs) => inputs.map(({ tensor }) => tensor).filter((t) => t.requiresGrad);

/** The gradients of weightedSum(result), with zeros where there is none. */
function gradientsOf(result, leaves, options) {
  const total = weightedSum(result);
  const found = total.requiresGrad
    ? rl.autograd.grad(total, leaves, { allowUnused: true, ...options })
    : [];
  return leaves.map((leaf, i) => found[i] ?? rl.zerosLike(leaf));
}

module.exports = { expectSameResult, gradientsOf, leavesOf, weightedSum };
