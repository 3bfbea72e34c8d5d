// This network sees no solution, only the heat equation
// u_t = u_xx / 10, a sine for a start, and ends that stay cold.
import * as rl from 'rushlight';

const { Linear, Sequential, Tanh } = rl.nn;
rl.manualSeed(0);

const net = new Sequential(
  new Linear(2, 32),
  new Tanh(),
  new Linear(32, 32),
  new Tanh(),
  new Linear(32, 1),
);
const adam = new rl.optim.Adam(net.parameters(), { lr: 0.01 });
const STEPS = 1000;
const cooling = new rl.optim.lrScheduler.CosineAnnealingLR(adam, STEPS);

const heat = (x, t) => net.forward(rl.stack([x, t], 1)).squeeze(1);
const sine = (x) => x.mul(Math.PI).sin();
// With createGraph, a derivative has derivatives of its own.
const d = (u, by) =>
  rl.autograd.grad(u.sum(), by, { createGraph: true })[0];

const rod = rl.linspace(0, 1, 50);
const exact = sine(rod).mul(Math.exp(-(Math.PI ** 2) / 10));

for (let step = 1; step <= STEPS; step++) {
  rl.scope(() => {
    const x = rl.rand(64).requiresGrad_();
    const t = rl.rand(64).requiresGrad_();
    const u = heat(x, t);
    const equation = d(u, t).sub(d(d(u, x), x).div(10));
    const start = heat(x, rl.zeros(64)).sub(sine(x));
    const ends = heat(x.round(), t);
    const loss = rl.cat([equation, start, ends]).square().mean();
    adam.zeroGrad();
    loss.backward();
    adam.step();
    cooling.step();

    const learned = heat(rod, rl.ones(50));
    plot({ learned, exact }, { x: rod, title: 'The rod at t = 1' });
    plot({ loss }, { log: true });
  });
}

const error = heat(rod, rl.ones(50)).sub(exact).abs().max();
console.log('largest error:', error.item());
