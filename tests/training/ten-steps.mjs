// Trains the example's network from PyTorch's weights with a scope for each step, and prints the
// loss and the memory in use after each.
import * as rl from 'rushlight';
import { loadFashionMnist, SAMPLE } from '../../examples/fashion-mnist/dataset.mjs';
import { createModel } from '../../examples/fashion-mnist/model.mjs';

const model = createModel(rl.nn);
model.loadStateDict(await rl.load('tests/fixtures/training/weights.npz'));
const optimizer = new rl.optim.Adam(model.parameters(), { lr: 1e-3 });
const loader = new rl.data.DataLoader(await loadFashionMnist(SAMPLE, 'train'), { batchSize: 64 });
const batches = loader[Symbol.iterator]();

function trainStep() {
  const [images, labels] = batches.next().value;
  const loss = rl.nn.functional.crossEntropy(model.forward(images), labels);
  optimizer.zeroGrad();
  loss.backward();
  optimizer.step();
  return loss.item();
}

const steps = Array.from({ length: 10 }, () => ({
  loss: rl.scope(trainStep),
  ...rl.memoryStats(),
}));
console.log(JSON.stringify(steps));
