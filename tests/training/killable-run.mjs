// node killable-run.mjs CHECKPOINT [STEPS]: trains, and prints a hash of the weights.
// After STEPS steps of this process it waits to be killed.
import { createHash } from 'node:crypto';
import * as rl from 'rushlight';
import { Checkpoint } from '../../examples/shared/checkpoint.mjs';

const { nn, optim, data } = rl;
const [file, lastStep] = process.argv.slice(2);

rl.manualSeed(3);
const model = new nn.Sequential(
  new nn.Linear(6, 16),
  new nn.BatchNorm1d(16),
  new nn.ReLU(),
  new nn.Dropout(0.3),
  new nn.Linear(16, 3),
);
const optimizer = new optim.Adam(model.parameters(), { lr: 0.01 });
const scheduler = new optim.lrScheduler.StepLR(optimizer, { stepSize: 1, gamma: 0.5 });
const dataset = await data.fromModule(new URL('noisy-dataset.mjs', import.meta.url));
const loader = new data.DataLoader(dataset, { batchSize: 8, shuffle: true, numWorkers: 2 });
const checkpoint = await Checkpoint.open(
  file,
  { model, optimizer, scheduler, loader },
  { every: 2 },
);

let steps = 0;
while (loader.epoch < 3) {
  for await (const [points, labels] of loader) {
    optimizer.zeroGrad();
    nn.functional.crossEntropy(model.forward(points), labels).backward();
    optimizer.step();
    await checkpoint.afterStep();
    if (++steps !== Number(lastStep)) continue;
    console.log('kill me');
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  }
  scheduler.step();
}

const hash = createHash('sha256');
for (const weights of Object.values(model.stateDict())) hash.update(weights.toTypedArray());
console.log(JSON.stringify({ steps, weights: hash.digest('hex') }));
