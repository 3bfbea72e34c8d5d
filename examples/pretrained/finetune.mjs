// @ts-check
// Teaches SmolLM2 a new voice, by training adapters beside its frozen, quantised weights.
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import * as rl from 'rushlight';
import { addAdapters } from '../models/lora.mjs';
import { Checkpoint } from '../shared/checkpoint.mjs';
import { fail, readCommandLine } from '../shared/command-line.mjs';
import { loadModel, loadTokenizer } from './smollm.mjs';

const USAGE = `usage: node finetune.mjs [options]

  --adapter adapter.safetensors  where the run is saved; it resumes if the file exists
  --steps 32                     in all, with one example each
  --bits 8                       the size of a frozen weight: 32, 16, 8 or 4
  --data FILE                    lines of {"question": ..., "answer": ...}
  --ask "Who are you?"           is answered before and after
  --model FOLDER                 has the model's files, which are otherwise downloaded`;

const options = readCommandLine(USAGE, {
  adapter: 'adapter.safetensors',
  steps: 32,
  bits: 8,
  data: fileURLToPath(new URL('keeper.jsonl', import.meta.url)),
  ask: 'Who are you?',
  model: undefined,
});

/** @param {string} path */
async function readExamples(path) {
  const lines = (await readFile(path, 'utf8')).trim().split('\n');
  return lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const { question, answer } = JSON.parse(line);
      if (typeof question === 'string' && typeof answer === 'string') return { question, answer };
    } catch {}
    throw new Error(`line ${index + 1} of ${path} is not JSON with a question and an answer`);
  });
}

async function main() {
  const examples = await readExamples(options.data);
  if (examples.length === 0) throw new Error(`${options.data} has no examples`);
  await rl.init({ wideVectors: true });
  rl.manualSeed(0);
  const model = await loadModel({ bits: options.bits, folder: options.model });
  const { encode, encodeChat, decode } = await loadTokenizer(options.model);
  const adapters = addAdapters(model);
  const optimizer = new rl.optim.AdamW(adapters.parameters(), { lr: 2e-3 });
  const progress = {
    step: 0,
    stateDict: () => ({ step: progress.step }),
    loadStateDict: (/** @type {{step: number}} */ state) => Object.assign(progress, state),
  };
  const parts = { adapters, optimizer, progress };
  const checkpoint = await Checkpoint.open(options.adapter, parts, { every: 8 });
  if (checkpoint.resumed) console.log(`resuming from step ${progress.step}`);

  /** @param {string} content */
  const promptFor = (content) => encodeChat([{ role: 'user', content }]);
  const reply = () => decode([...model.generate(promptFor(options.ask), 24)]);

  // Only the answer's tokens are predicted, and the one that ends it.
  /** @param {{question: string, answer: string}} example */
  function train({ question, answer }) {
    const said = encode(answer);
    const ids = rl.tensor([...promptFor(question), ...said], { dtype: 'int64' });
    const targets = rl.tensor([...said, model.config.eos_token_id], { dtype: 'int64' });
    const logits = model.forward(ids, { last: targets.numel() });
    const loss = rl.nn.functional.crossEntropy(logits, targets);
    optimizer.zeroGrad();
    loss.backward();
    rl.nn.utils.clipGradNorm_(adapters.parameters(), 1);
    optimizer.step();
    return loss.item();
  }

  console.log(`${options.ask}\nbefore: ${reply()}`);
  while (progress.step < options.steps) {
    const loss = rl.scope(() => train(examples[progress.step % examples.length]));
    console.log(`step ${++progress.step}: loss ${loss.toFixed(3)}`);
    // A turn of the event loop lets Ctrl-C through.
    await new Promise(setImmediate);
    await checkpoint.afterStep();
  }
  await checkpoint.save();
  console.log(`after: ${reply()}`);
}

main().catch(fail);
