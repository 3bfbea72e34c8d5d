// @ts-check
// Runs in a page: rushlight and wllama take turns to continue a prompt, each on one thread.
import { Wllama } from '@wllama/wllama/esm/index.js';
import { Llama } from '../examples/models/llama.mjs';

const [ROUNDS, NEW_TOKENS] = [3, 17];

/**
 * The first round is for warming up, and is left out.
 * @param {import('./host.mjs').Rushlight} rl
 * @param {{weights: string, gguf: string, ids: number[], prompt: string}} job
 */
export async function takeTurns(rl, { weights, gguf, ids, prompt }) {
  await rl.init({ threads: 1 });
  const model = Llama.fromState(await rl.load(weights, { widen: false }));
  const wllama = new Wllama({
    default: '/bench/node_modules/@wllama/wllama/esm/wasm/wllama.wasm',
  });
  const file = await (await fetch(gguf)).blob();
  await wllama.loadModel([file], { n_threads: 1, n_gpu_layers: 0, n_ctx: 256 });

  function ours() {
    const start = performance.now();
    const made = Array.from(model.generate(ids, NEW_TOKENS), (id) => ({
      id,
      ms: performance.now() - start,
    }));
    const [first, last] = [made[0], made[made.length - 1]];
    const tokenMs = (last.ms - first.ms) / (made.length - 1);
    return { promptMs: first.ms, tokenMs, ids: made.map(({ id }) => id) };
  }

  async function theirs() {
    const request = { prompt, max_tokens: NEW_TOKENS, temperature: 0, cache_prompt: false };
    const { timings, choices } = await wllama.createCompletion(request);
    if (timings?.prompt_n !== ids.length) throw new Error('wllama read another prompt');
    // As with ours, the first new token comes from the prompt's pass.
    const tokenMs = timings.predicted_ms / (timings.predicted_n - 1);
    return { promptMs: timings.prompt_ms, tokenMs, text: choices[0].text };
  }

  const rounds = [];
  for (let i = 0; i <= ROUNDS; i++) rounds.push({ ours: ours(), theirs: await theirs() });
  return rounds.slice(1);
}
