// Trains a small convolutional network to tell ten kinds of clothing apart.
import * as rl from 'rushlight';
import { Checkpoint } from '../shared/checkpoint.mjs';
import { fail, readCommandLine } from '../shared/command-line.mjs';
import { progressBar } from '../shared/progress.mjs';
import { loadFashionMnist, SAMPLE } from './dataset.mjs';
import { createModel } from './model.mjs';
import { profileSomeSteps } from './profile.mjs';

const { nn, optim, data } = rl;

const args = readCommandLine(
  `Usage: npm start -- [options]

  --data DIR            the four Fashion-MNIST files, gzipped or not (default: a sample of 5,000)
  --epochs N            how many epochs to reach (default: 3)
  --checkpoint FILE     save here, also on Ctrl-C, and resume if the file exists
  --checkpoint-every N  steps between saves (default: 100)
  --profile             print where five steps spend their time, and write trace.json
  --help                show this`,
  { data: SAMPLE, epochs: 3, checkpoint: undefined, 'checkpoint-every': 100, profile: false },
);

await rl.init({ wideVectors: true });
rl.manualSeed(0);

const trainingData = await loadFashionMnist(args.data, 'train').catch(fail);
const testData = await loadFashionMnist(args.data, 't10k').catch(fail);
const trainLoader = new data.DataLoader(trainingData, { batchSize: 64, shuffle: true });
const testLoader = new data.DataLoader(testData, { batchSize: 64 });

const model = createModel(nn);
const lossFn = new nn.CrossEntropyLoss();
const optimizer = new optim.Adam(model.parameters(), { lr: 1e-3 });
// Runs longer than the default halve the rate every three epochs.
const scheduler = new optim.lrScheduler.StepLR(optimizer, { stepSize: 3, gamma: 0.5 });

const checkpoint = await Checkpoint.open(
  args.checkpoint,
  { model, optimizer, scheduler, loader: trainLoader },
  { every: args['checkpoint-every'] },
).catch(fail);

const profiler = args.profile ? profileSomeSteps() : null;

async function train() {
  model.train();
  const bar = progressBar(`epoch ${trainLoader.epoch + 1}/${args.epochs}`, trainLoader, 'images');
  for await (const [images, labels] of trainLoader) {
    const loss = lossFn.forward(model.forward(images), labels);

    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();

    bar.step(loss.item(), labels.size(0));
    profiler?.step();
    await checkpoint.afterStep();
  }
  bar.stop();
}

async function test() {
  model.eval();
  let correct = 0;
  for await (const [images, labels] of testLoader) {
    const scores = rl.noGrad(() => model.forward(images));
    correct += scores.argmax(1).eq(labels).sum().item();
  }
  console.log(`test accuracy: ${((100 * correct) / testData.length).toFixed(1)}%`);
}

if (checkpoint.resumed) console.log(`resuming from ${args.checkpoint}`);
if (trainLoader.epoch >= args.epochs) await test();

while (trainLoader.epoch < args.epochs) {
  await train();
  scheduler.step();
  await test();
  await checkpoint.save();
}
profiler?.report();
