// A generator learns to put points on a ring, from a critic's
// verdicts alone. The critic is penalised for steep slopes.
import * as rl from 'rushlight';

const { Linear, ReLU, Sequential } = rl.nn;
rl.manualSeed(0);

function player(outputs) {
  const net = new Sequential(
    new Linear(2, 48),
    new ReLU(),
    new Linear(48, 48),
    new ReLU(),
    new Linear(48, outputs),
  );
  const options = { lr: 0.002, betas: [0.5, 0.9] };
  const adam = new rl.optim.Adam(net.parameters(), options);
  function learn(loss) {
    adam.zeroGrad();
    loss.backward();
    adam.step();
  }
  return [(x) => net.forward(x), learn];
}

const [generate, teachGenerator] = player(2);
const [judge, teachCritic] = player(1);

function ring(count) {
  const angle = rl.rand(count).mul(2 * Math.PI);
  return rl.stack([angle.cos(), angle.sin()], 1).mul(2);
}

function criticLoss() {
  const real = ring(96);
  const fake = generate(rl.randn(96, 2)).detach();
  const mix = real.lerp(fake, rl.rand(96, 1)).requiresGrad_();
  const [slope] = rl.autograd.grad(judge(mix).sum(), mix, {
    createGraph: true,
  });
  const penalty = slope.norm(2, 1).sub(1).square().mean();
  return judge(fake).sub(judge(real)).mean().add(penalty.div(10));
}

const noise = rl.randn(300, 2);
const [x, real] = ring(150).unbind(1);
plot({ real }, { x, dots: true });

for (let step = 0; step < 600; step++) {
  rl.scope(() => {
    for (let i = 0; i < 4; i++) teachCritic(criticLoss());
    teachGenerator(
      judge(generate(rl.randn(96, 2)))
        .mean()
        .neg(),
    );
    const [x, fake] = generate(noise).unbind(1);
    plot({ fake }, { x, dots: true });
  });
}

const misses = generate(noise).norm(2, 1).sub(2).abs();
console.log('mean distance from the ring:', misses.mean().item());
