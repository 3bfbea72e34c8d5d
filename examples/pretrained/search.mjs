// @ts-check
// Searches help articles by meaning with MiniLM, teaches it one office's slang, and exports it.
import { writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import * as rl from 'rushlight';
import { loadEmbedder } from './embedder.mjs';

const USAGE = 'usage: node search.mjs [QUERY...] [--steps N] [--out FILE.onnx] [--model FOLDER]';

const ARTICLES = [
  'How to fix a paper jam in the printer',
  'Connecting to the VPN from home',
  'Claiming back travel expenses',
  'Booking a meeting room',
];

// Made-up, model-labelled lines, each with the number of the article that answers it.
/** @type {[string, number][]} */
const LABELLED = [
  ['Walter is acting up again', 0],
  ['who do I tell about Walter?', 0],
  ['the banana will not let me in', 1],
  ['is the banana down today?', 1],
  ['where do I send things to Narnia?', 2],
  ['I am still waiting for Narnia', 2],
  ['is the aquarium free?', 3],
  ['I need the aquarium at noon', 3],
];

const QUERIES = [
  'I want a refund for my train ticket',
  'trouble with the banana',
  'can we get the aquarium tomorrow?',
  'could someone look at Walter?',
];

async function main() {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      steps: { type: 'string', default: '5' },
      out: { type: 'string', default: 'minilm-tuned.onnx' },
      model: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (options.help) return console.log(USAGE);
  if (!/^\d+$/.test(options.steps)) throw new Error('--steps takes a whole number');
  const queries = positionals.length ? positionals : QUERIES;

  await rl.init({ wideVectors: true });
  const { model, embed } = await loadEmbedder(options.model);
  /** @param {string[]} texts */
  const similarities = (texts) => embed(texts).matmul(embed(ARTICLES).t());

  /** @param {string} title */
  function search(title) {
    const { values, indices } = rl.noGrad(() => similarities(queries).max(1));
    console.log(title);
    for (const [i, query] of queries.entries()) {
      const article = ARTICLES[indices.index(i).item()];
      console.log(`  ${query} -> ${article} (${values.index(i).item().toFixed(2)})`);
    }
  }

  search('As published:');
  const optimizer = new rl.optim.AdamW(model.requiresGrad_(true).parameters(), { lr: 1e-4 });
  const lines = LABELLED.map(([line]) => line);
  const labels = rl.tensor(LABELLED.map(([, article]) => BigInt(article)));
  for (let step = 1; step <= Number(options.steps); step++) {
    rl.scope(() => {
      optimizer.zeroGrad();
      const loss = rl.nn.functional.crossEntropy(similarities(lines).mul(20), labels);
      loss.backward();
      optimizer.step();
      console.log(`step ${step}: loss ${loss.item().toFixed(4)}`);
    });
  }
  search('Fine-tuned:');
  await writeFile(options.out, model.export());
  console.log(`wrote ${options.out}`);
}

main().catch((error) => {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 1;
});
