import * as rl from 'rushlight';

async function learns() {
  await rl.init();
  rl.manualSeed(0);
  const model = new rl.nn.Sequential(
    new rl.nn.Conv2d(1, 4, 3),
    new rl.nn.ReLU(),
    new rl.nn.Flatten(),
    new rl.nn.Linear(16, 2),
  );
  const adam = new rl.optim.Adam(model.parameters(), { lr: 0.03 });
  const [images, labels] = [rl.randn(8, 1, 4, 4), rl.randint(0, 2, [8])];
  const losses = Array.from({ length: 50 }, () => {
    adam.zeroGrad();
    const loss = rl.nn.functional.crossEntropy(model.forward(images), labels);
    loss.backward();
    adam.step();
    return loss.item();
  });
  return losses.at(-1) < losses[0] / 10;
}

globalThis.report = learns();
