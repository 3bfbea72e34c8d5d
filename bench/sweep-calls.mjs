// @ts-check
// Makes a row of the sweep runnable.
import { INPUTS } from './sweep-rows.mjs';

/** @typedef {import('../dist/types/index.js').Tensor} Tensor */

/** @param {string} call */
export const inputsOf = (call) =>
  Object.entries(INPUTS).filter(([name]) => new RegExp(`(?<![.\\w])${name}\\b`).test(call));

/**
 * Runs a call without gradients and, if it has any, with its backward pass.
 * @param {import('./host.mjs').Rushlight} rl
 * @param {string} call
 */
export function prepareCall(rl, call) {
  const named = inputsOf(call);
  /** @type {Tensor[]} */
  const inputs = named.map(([, maker]) =>
    rl.scope(() => new Function('rl', `return ${maker}`)(rl)),
  );
  const leaves = inputs.filter((t) => t.isFloatingPoint()).map((t) => t.requiresGrad_());
  const compiled = new Function('rl', 'F', ...named.map(([name]) => name), `return ${call}`);
  /** @returns {Tensor} */
  function result() {
    const value = compiled(rl, rl.nn.functional, ...inputs);
    return value instanceof rl.Tensor ? value : value[0];
  }
  const sample = rl.scope(result);
  const gradOutputs = sample.requiresGrad ? rl.randLike(sample) : null;
  const runs = [() => rl.scope(() => void rl.noGrad(result))];
  if (gradOutputs)
    runs.push(() => rl.scope(() => void rl.autograd.grad(result(), leaves, { gradOutputs })));
  function release() {
    for (const t of [...inputs, sample, gradOutputs]) t?.dispose();
  }
  return { runs, shape: sample.shape, release };
}
