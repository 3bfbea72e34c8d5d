// @ts-check
// Quantised SmolLM2 beside llama.cpp's WebAssembly build, which runs only in browsers.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { modelFile } from '../../examples/pretrained/hub.mjs';
import { loadModel, loadTokenizer, SMOLLM } from '../../examples/pretrained/smollm.mjs';
import { withPage } from '../../tests/browser/harness.js';
import { loadRushlight, ROOT, useCores } from '../host.mjs';
import { number, printSection, table, time } from '../markdown.mjs';
import { bundleForPage } from '../page.mjs';
import { median } from '../timing.js';

/** @typedef {Awaited<ReturnType<typeof import('../generate-in-page.mjs').takeTurns>>} Rounds */

const { PYTHON = 'python3' } = process.env;
const [WEIGHTS, GGUF] = ['build/bench/smollm.safetensors', 'build/bench/smollm.gguf'];

const rl = loadRushlight();
const { encode, decode } = await loadTokenizer();
const ids = encode(readFileSync(`${ROOT}tests/fixtures/pretrained/prose.txt`, 'utf8')).slice(
  0,
  128,
);

/** @param {number} bits */
async function writeModels(bits) {
  const model = await loadModel({ bits });
  await rl.save(model.stateDict({ copy: false }), ROOT + WEIGHTS);
  model.dispose();
  const names = ['config.json', 'tokenizer.json', 'model.safetensors'];
  const files = await Promise.all(names.map((name) => modelFile(SMOLLM, name)));
  const script = `${ROOT}bench/python/write_gguf.py`;
  execFileSync(PYTHON, ['-B', script, ...files, `Q${bits}_0`, ROOT + GGUF]);
}

/** @param {object} job */
async function runInPage(job) {
  const imports = { rushlight: '/dist/browser/index.mjs' };
  const map = { type: 'importmap', textContent: JSON.stringify({ imports }) };
  document.head.append(Object.assign(document.createElement('script'), map));
  const { takeTurns } = await import(`${location.origin}/build/bench/generate-in-page.mjs`);
  return takeTurns(await import(`${location.origin}${imports.rushlight}`), job);
}

/** @type {(rounds: Rounds, part: 'promptMs' | 'tokenMs') => string[]} */
const cells = (rounds, part) => [
  time(median(rounds.map(({ ours }) => ours[part]))),
  `**${number(median(rounds.map(({ ours, theirs }) => theirs[part] / ours[part])))}**`,
];

useCores(2);
await bundleForPage('generate-in-page.mjs');
const rows = [];
for (const bits of [8, 4]) {
  await writeModels(bits);
  const job = { weights: `/${WEIGHTS}`, gguf: `/${GGUF}`, ids, prompt: decode(ids) };
  /** @type {(page: import('playwright-core').Page) => Promise<Rounds>} */
  const measure = (page) => page.evaluate(runInPage, job);
  /** @type {Rounds} */
  const rounds = await withPage({}, measure);
  const [{ ours, theirs }] = rounds;
  // Four bits round too coarsely for two schemes to agree.
  if (bits === 8 && !theirs.text.startsWith(decode(ours.ids.slice(0, 3))))
    throw new Error('wllama continues the prompt differently');
  rows.push([`${bits} bits`, ...cells(rounds, 'tokenMs'), ...cells(rounds, 'promptMs')]);
}
for (const file of [WEIGHTS, GGUF]) rmSync(ROOT + file);

const { version } = JSON.parse(
  readFileSync(`${ROOT}bench/node_modules/@wllama/wllama/package.json`, 'utf8'),
);
printSection(
  'Small weights beside wllama',
  `The same model in Chromium, on one thread, beside wllama ${version}, llama.cpp's WebAssembly build, with Q8_0 and Q4_0 weights. A ratio is its time, by its own clock, over ours. \`PYTHON\` needs gguf and safetensors to write its files.`,
  table(['Weights', 'A token, after 128', 'Ratio', 'A 128-token prompt', 'Ratio'], rows),
);
