// A Gaussian process fits its length scale and its noise by the
// marginal likelihood, with gradients through a Cholesky factor.
import * as rl from 'rushlight';

rl.manualSeed(1);
const x = rl.rand(30, 1).mul(8).double();
const y = x.sin().add(rl.randn(30, 1).mul(0.15));

const logs = rl.tensor([-1.5, 0]).double().requiresGrad_();
const adam = new rl.optim.Adam([logs], { lr: 0.05 });

function kernel(a, b) {
  const distance = a.sub(b.mT).div(logs.index(0).exp());
  return distance.square().mul(-0.5).exp();
}

function factor() {
  const noise = rl.eye(30).double().mul(logs.index(1).mul(2).exp());
  return rl.linalg.cholesky(kernel(x, x).add(noise));
}

for (let step = 0; step < 150; step++) {
  rl.scope(() => {
    const L = factor();
    const misfit = y.mul(rl.choleskySolve(y, L)).sum().div(2);
    adam.zeroGrad();
    misfit.add(L.diagonal().log().sum()).backward();
    adam.step();
  });
}

const grid = rl.linspace(-1, 10, 120).double().unsqueeze(1);
const weights = rl.choleskySolve(kernel(x, grid), factor());
const mean = weights.mul(y).sum(0);
const spread = weights.mul(kernel(x, grid)).sum(0).neg().add(1).sqrt();
const [low, high] = [-2, 2].map((n) => mean.add(spread.mul(n)));
plot({ mean, low, high }, { x: grid });
plot({ seen: y }, { x, dots: true });
const [scale, noise] = logs.exp().tolist();
console.log('length scale:', scale);
console.log('noise:', noise);
