// @ts-check
// A conversation with SmolLM2-135M-Instruct.
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import * as rl from 'rushlight';
import { addAdapters } from '../models/lora.mjs';
import { loadModel, loadTokenizer } from './smollm.mjs';

const USAGE = `usage: node chat.mjs [QUESTION] [options]
Without a question, it answers each line that you type.

  --bits 16         the size of a weight: 32, 16, 8 or 4
  --save FILE       writes the weights in that size, as .safetensors, and ends
  --weights FILE    reads such a file
  --adapter FILE    adds what finetune.mjs has trained
  --tokens 200      the longest answer
  --temperature 0.3 0 always picks the likeliest token
  --seed N
  --model FOLDER    has the model's files, which are otherwise downloaded`;

const readOptions = () =>
  parseArgs({
    allowPositionals: true,
    options: {
      bits: { type: 'string', default: '16' },
      save: { type: 'string' },
      weights: { type: 'string' },
      adapter: { type: 'string' },
      tokens: { type: 'string', default: '200' },
      temperature: { type: 'string', default: '0.3' },
      seed: { type: 'string', default: `${Date.now()}` },
      model: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });

/**
 * Prints the tokens as they come, and returns their text.
 * @param {Iterable<number>} tokens
 * @param {(ids: number[]) => string} decode
 */
function stream(tokens, decode) {
  const made = [];
  let [text, start] = ['', 0];
  for (const id of tokens) {
    start ||= performance.now();
    made.push(id);
    // A character may take several tokens, and is held back until it is whole.
    const longer = decode(made).replace(/\ufffd+$/, '');
    process.stdout.write(longer.slice(text.length));
    text = longer;
  }
  process.stdout.write('\n');
  const rate = (1000 * (made.length - 1)) / (performance.now() - start);
  if (rate > 0) console.error(`(${made.length} tokens, ${rate.toFixed(1)} tokens per second)`);
  return text;
}

async function main() {
  const { values: options, positionals } = readOptions();
  if (options.help) return console.log(USAGE);
  const [count, temperature] = [Number(options.tokens), Number(options.temperature)];
  if (!Number.isInteger(count) || count < 1) throw new Error('--tokens must be 1 or more');
  if (!(temperature >= 0)) throw new Error('--temperature must be 0 (greedy) or more');

  await rl.init({ wideVectors: true });
  const { weights, model: folder } = options;
  const model = await loadModel({ bits: Number(options.bits), folder, weights });
  if (options.save) return rl.save(model.stateDict({ copy: false }), options.save);
  if (options.adapter) {
    /** @type {{adapters?: rl.nn.StateDict}} */
    const { adapters } = await rl.load(options.adapter);
    if (!adapters) throw new Error(`${options.adapter} was not written by finetune.mjs`);
    addAdapters(model).loadStateDict(adapters, { assign: true });
  }
  const { encodeChat, decode } = await loadTokenizer(folder);
  rl.manualSeed(Number(options.seed));

  /** @type {import('./smollm.mjs').Message[]} */
  const messages = [];
  /** @param {string} question */
  const answer = (question) => {
    messages.push({ role: 'user', content: question });
    const tokens = model.generate(encodeChat(messages), count, { temperature });
    messages.push({ role: 'assistant', content: stream(tokens, decode) });
  };
  if (positionals.length) return answer(positionals.join(' '));
  const output = process.stdin.isTTY ? process.stdout : undefined;
  const lines = createInterface({ input: process.stdin, output });
  lines.prompt();
  for await (const line of lines) {
    if (line.trim()) answer(line);
    if (output) lines.prompt();
  }
}

main().catch((error) => {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(1);
});
