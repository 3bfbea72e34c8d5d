// @ts-check
// A physics-informed network. It sees no solution, only the heat equation u_t = u_xx / 10 with a sine
// for a start and ends that stay cold.
import * as rl from 'rushlight';
import { readCommandLine } from '../shared/command-line.mjs';
import { descend, perceptron } from './perceptron.mjs';

const { steps } = readCommandLine('usage: node pinn.mjs [--steps N]', { steps: 2000 });
await rl.init({ wideVectors: true });
rl.manualSeed(0);

const DIFFUSIVITY = 0.1;
const network = perceptron([2, 32, 32, 1], () => new rl.nn.Tanh());
const optimizer = new rl.optim.Adam(network.parameters(), { lr: 0.01 });
const schedule = new rl.optim.lrScheduler.CosineAnnealingLR(optimizer, steps);

/** @type {(x: rl.Tensor, t: rl.Tensor) => rl.Tensor} */
const temperature = (x, t) => network.forward(rl.stack([x, t], 1)).squeeze(1);

/** @type {(u: rl.Tensor, by: rl.Tensor) => rl.Tensor} */
const derivative = (u, by) => rl.autograd.grad(u.sum(), by, { createGraph: true })[0];

function loss() {
  const [x, t] = [rl.rand(128).requiresGrad_(), rl.rand(128).requiresGrad_()];
  const u = temperature(x, t);
  const residual = derivative(u, t).sub(derivative(derivative(u, x), x).mul(DIFFUSIVITY));
  const along = rl.rand(64);
  const atStart = temperature(along, rl.zeros(64)).sub(along.mul(Math.PI).sin());
  const atEnds = temperature(rl.rand(64).round(), along);
  return rl.cat([residual, atStart, atEnds]).square().mean();
}

for (let step = 1; step <= steps; step++) {
  const value = descend(optimizer, loss);
  schedule.step();
  if (step % 500 === 0) console.log(`step ${step}: loss ${value.toExponential(1)}`);
}

const [x, t] = [rl.rand(1000), rl.rand(1000)];
const exact = x
  .mul(Math.PI)
  .sin()
  .mul(t.mul(-DIFFUSIVITY * Math.PI ** 2).exp());
console.log(
  `mean error against the exact solution: ${temperature(x, t).sub(exact).abs().mean().item().toFixed(4)}`,
);
