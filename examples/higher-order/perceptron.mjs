// @ts-check
import * as rl from 'rushlight';

/**
 * Linear layers of these sizes, with an activation between each two.
 * @param {number[]} sizes
 * @param {() => rl.nn.Module} activation
 */
export function perceptron(sizes, activation) {
  const layers = sizes
    .slice(1)
    .flatMap((size, i) => [activation(), new rl.nn.Linear(sizes[i], size)]);
  return new rl.nn.Sequential(...layers.slice(1));
}

/**
 * Takes one step of `optimizer` down `loss()`, and returns the loss.
 * @param {rl.optim.Optimizer} optimizer
 * @param {() => rl.Tensor} loss
 */
export function descend(optimizer, loss) {
  return rl.scope(() => {
    optimizer.zeroGrad();
    const value = loss();
    value.backward();
    optimizer.step();
    return value.item();
  });
}
