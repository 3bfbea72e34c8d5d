// Continues a text with DistilGPT2.
import { parseArgs } from 'node:util';
import * as rl from 'rushlight';
import { loadGPT2 } from './load.mjs';

const USAGE =
  'usage: node generate.mjs [PROMPT] [--tokens 60] [--temperature 0.8] [--seed N] [--model FOLDER]';

async function main() {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      tokens: { type: 'string', default: '60' },
      temperature: { type: 'string', default: '0.8' },
      seed: { type: 'string', default: `${Date.now()}` },
      model: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (options.help) return console.log(USAGE);
  const [count, temperature] = [Number(options.tokens), Number(options.temperature)];
  if (!Number.isInteger(count) || count < 1) throw new Error('--tokens must be 1 or more');
  if (!(temperature >= 0)) throw new Error('--temperature must be 0 (greedy) or more');

  await rl.init({ wideVectors: true });
  const { model, tokenizer } = await loadGPT2(options.model);
  rl.manualSeed(Number(options.seed));
  const { ids } = tokenizer.encode(
    positionals.join(' ') || 'The lighthouse keeper lit the lamp and',
  );

  let printed = 0;
  const print = (text) => {
    process.stdout.write(text.slice(printed));
    printed = text.length;
  };
  const made = [];
  const start = performance.now();
  for (const id of model.generate(ids, count, { temperature })) {
    made.push(id);
    if (id === model.config.eos_token_id) break;
    // A character may take several tokens, and is held back until it is whole.
    print(tokenizer.decode([...ids, ...made]).replace(/\ufffd+$/, ''));
  }
  const seconds = (performance.now() - start) / 1000;
  console.log(`\n\n${made.length} tokens, ${(made.length / seconds).toFixed(1)} tokens per second`);
}

main().catch((error) => {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 1;
});
