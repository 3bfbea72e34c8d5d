// @ts-check
// MAML (Finn et al., 2017) learns weights from which one gradient step fits any sine wave. It
// differentiates through that step.
import * as rl from 'rushlight';
import { readCommandLine } from '../shared/command-line.mjs';
import { descend, perceptron } from './perceptron.mjs';

const { steps } = readCommandLine('usage: node maml.mjs [--steps N]', { steps: 4000 });
await rl.init({ wideVectors: true });
rl.manualSeed(0);

const [SHOTS, TASKS, INNER_RATE] = [10, 4, 0.01];
const network = perceptron([1, 40, 40, 1], () => new rl.nn.ReLU());
const optimizer = new rl.optim.Adam(network.parameters(), { lr: 0.003 });
const weights = Object.fromEntries(network.namedParameters());

/** @typedef {{x: rl.Tensor, y: rl.Tensor}} Points */

/** @type {(state: Record<string, rl.Tensor>, points: Points) => rl.Tensor} */
const errorOn = (state, { x, y }) =>
  rl.nn.functional.mseLoss(rl.func.functionalCall(network, state, [x]), y);

/** The errors on fresh points of a new wave, before and after a step on a few others. */
function tryTask() {
  const [amplitude, phase] = [rl.empty(1).uniform_(0.1, 5), rl.empty(1).uniform_(0, Math.PI)];
  const [seen, unseen] = [0, 1].map(() => {
    const x = rl.empty(SHOTS, 1).uniform_(-5, 5);
    return { x, y: x.add(phase).sin().mul(amplitude) };
  });
  const gradients = rl.func.grad(errorOn)(weights, seen);
  const adapted = Object.entries(weights).map(([name, weight]) => [
    name,
    weight.sub(gradients[name], { alpha: INNER_RATE }),
  ]);
  return {
    before: () => errorOn(weights, unseen),
    after: errorOn(Object.fromEntries(adapted), unseen),
  };
}

const meanOf = (/** @type {rl.Tensor[]} */ errors) => rl.stack(errors).mean();

for (let step = 1; step <= steps; step++) {
  const value = descend(optimizer, () =>
    meanOf(Array.from({ length: TASKS }, () => tryTask().after)),
  );
  if (step % 1000 === 0) console.log(`step ${step}: loss ${value.toFixed(2)}`);
}

const trials = rl.noGrad(() => Array.from({ length: 200 }, tryTask));
console.log(
  `error on new waves before adapting: ${meanOf(trials.map(({ before }) => before()))
    .item()
    .toFixed(2)}`,
);
console.log(
  `error after one step on ${SHOTS} points: ${meanOf(trials.map(({ after }) => after))
    .item()
    .toFixed(2)}`,
);
