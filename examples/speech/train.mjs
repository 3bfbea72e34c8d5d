// Trains a transducer to transcribe strings of spoken digits.
import * as rl from 'rushlight';
import { Checkpoint } from '../shared/checkpoint.mjs';
import { fail, readCommandLine } from '../shared/command-line.mjs';
import { progressBar } from '../shared/progress.mjs';
import { collate, fixedStrings, loadClips, randomStrings } from './dataset.mjs';
import { logMel } from './features.mjs';
import { Transducer } from './model.mjs';

const USAGE = `Usage: node examples/speech/train.mjs --data DIR [options]

  --data DIR            recordings named DIGIT_SPEAKER_TAKE.wav
  --steps N             how many batches to train on (default: 1500)
  --checkpoint FILE     save here, also on Ctrl-C, and resume if the file exists (default: digits.safetensors)
  --checkpoint-every N  steps between saves (default: 100)
  --help                show this`;

const BATCH_SIZE = 16;

const args = readCommandLine(USAGE, {
  data: undefined,
  steps: 1500,
  checkpoint: 'digits.safetensors',
  'checkpoint-every': 100,
});
if (args.data === undefined) fail(`--data is missing\n\n${USAGE}`);

await rl.init({ wideVectors: true });
rl.manualSeed(0);

const clips = await loadClips(args.data).catch(fail);
const strings = randomStrings(clips.training, args.steps * BATCH_SIZE);
const loader = new rl.data.DataLoader(strings, { batchSize: BATCH_SIZE, collateFn: collate });

const model = new Transducer();
const optimizer = new rl.optim.Adam(model.parameters(), { lr: 3e-3 });
const scheduler = new rl.optim.lrScheduler.CosineAnnealingLR(optimizer, args.steps);

const parts = { model, optimizer, scheduler, loader };
const checkpoint = await Checkpoint.open(args.checkpoint, parts, {
  every: args['checkpoint-every'],
}).catch(fail);

async function train() {
  const bar = progressBar('training', loader, 'utterances');
  for await (const batch of loader) {
    rl.scope(() => {
      const loss = model.loss(batch);
      optimizer.zeroGrad();
      loss.backward();
      optimizer.step();
      scheduler.step();
      bar.step(loss.item(), BATCH_SIZE);
    });
    await checkpoint.afterStep();
  }
  bar.stop();
  await checkpoint.save();
}

/** The fewest insertions, deletions and substitutions that turn one list into the other. */
function editDistance(said, heard) {
  let costs = [...Array(heard.length + 1).keys()];
  for (const digit of said) {
    const next = [costs[0] + 1];
    for (const [i, guess] of heard.entries()) {
      next.push(Math.min(costs[i + 1] + 1, next[i] + 1, costs[i] + Number(guess !== digit)));
    }
    costs = next;
  }
  return costs.at(-1);
}

if (checkpoint.resumed) console.log(`resuming from ${args.checkpoint}`);
if (loader.epoch === 0) await train();

model.eval();
let errors = 0;
for (const { samples, digits } of fixedStrings(clips.test)) {
  errors += editDistance(
    digits,
    rl.scope(() => model.transcribe(logMel(samples))),
  );
}
console.log(`digit error rate: ${((100 * errors) / clips.test.length).toFixed(1)}%`);
console.log(`the model is in ${args.checkpoint}`);
