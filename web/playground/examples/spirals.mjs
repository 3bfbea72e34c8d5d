// A small network learns to tell two spirals apart.
import * as rl from 'rushlight';

const { Linear, Sequential, Tanh, functional: F } = rl.nn;
rl.manualSeed(0);

const radius = rl.rand(400);
const labels = rl.rand(400).round();
const angle = radius.mul(9).add(labels.mul(Math.PI));
const points = rl.stack([angle.cos(), angle.sin()]).mul(radius).t();

const axis = rl.linspace(-1, 1, 64);
const grid = rl.stack(
  [axis.expand([64, 64]), axis.expand([64, 64]).t()],
  2,
);

const model = new Sequential(
  new Linear(2, 32),
  new Tanh(),
  new Linear(32, 32),
  new Tanh(),
  new Linear(32, 1),
);
const adam = new rl.optim.Adam(model.parameters(), { lr: 0.02 });

for (let step = 0; step <= 600; step++) {
  // A scope frees the tensors of each step.
  rl.scope(() => {
    const scores = model.forward(points).squeeze(1);
    const loss = F.binaryCrossEntropyWithLogits(scores, labels);
    adam.zeroGrad();
    loss.backward();
    adam.step();
    plot({ loss });
    if (step % 20 > 0) return;
    show(model.forward(grid).squeeze(2).sigmoid(), 'Its guess');
  });
}

const guesses = model.forward(points).squeeze(1).gt(0).float();
console.log('accuracy:', guesses.eq(labels).float().mean().item());
