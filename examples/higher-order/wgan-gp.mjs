// @ts-check
// A Wasserstein GAN (Gulrajani et al., 2017) learns points on a ring. Its critic is penalised for
// slopes other than 1, which takes the gradient of a gradient.
import * as rl from 'rushlight';
import { readCommandLine } from '../shared/command-line.mjs';
import { descend, perceptron } from './perceptron.mjs';

const { steps } = readCommandLine('usage: node wgan-gp.mjs [--steps N]', { steps: 1500 });
await rl.init({ wideVectors: true });
rl.manualSeed(0);

const [BATCH, RADIUS, PENALTY, CRITIC_STEPS] = [128, 2, 0.1, 5];
const generator = perceptron([2, 64, 64, 2], () => new rl.nn.ReLU());
const critic = perceptron([2, 64, 64, 1], () => new rl.nn.ReLU());
const [generatorAdam, criticAdam] = [generator, critic].map(
  (network) => new rl.optim.Adam(network.parameters(), { lr: 0.002, betas: [0.5, 0.9] }),
);
const schedule = new rl.optim.lrScheduler.LinearLR(generatorAdam, 1, 0, steps);

function realPoints() {
  const angle = rl.rand(BATCH).mul(2 * Math.PI);
  return rl.stack([angle.cos(), angle.sin()], 1).mul(RADIUS);
}

const fakePoints = (count = BATCH) => generator.forward(rl.randn(count, 2));

function criticLoss() {
  const [real, fake] = [realPoints(), rl.noGrad(() => fakePoints())];
  const between = real.lerp(fake, rl.rand(BATCH, 1)).requiresGrad_();
  const [slopes] = rl.autograd.grad(critic.forward(between).sum(), between, { createGraph: true });
  const penalty = slopes.norm(2, 1).sub(1).square().mean();
  return critic.forward(fake).sub(critic.forward(real)).mean().add(penalty, { alpha: PENALTY });
}

for (let step = 1; step <= steps; step++) {
  let value = 0;
  for (let i = 0; i < CRITIC_STEPS; i++) value = descend(criticAdam, criticLoss);
  descend(generatorAdam, () => critic.forward(fakePoints()).mean().neg());
  schedule.step();
  if (step % 250 === 0) console.log(`step ${step}: critic's loss ${value.toFixed(3)}`);
}

const points = fakePoints(2000).detach();
const [x, y] = points.unbind(1);
const eighths = rl
  .atan2(y, x)
  .mul(4 / Math.PI)
  .floor()
  .remainder(8)
  .long();
console.log(
  `mean distance from the ring: ${points.norm(2, 1).sub(RADIUS).abs().mean().item().toFixed(3)}`,
);
console.log(
  `share of the emptiest eighth: ${(eighths.bincount({ minlength: 8 }).min().item() / 2000).toFixed(3)}`,
);
