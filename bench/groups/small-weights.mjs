// @ts-check
// SmolLM2-135M-Instruct with weights of each size, on one thread. It downloads the model once.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KVCache } from '../../examples/models/llama.mjs';
import { modelFile } from '../../examples/pretrained/hub.mjs';
import { loadModel, SMOLLM } from '../../examples/pretrained/smollm.mjs';
import { loadRushlight, measureApart, NODE_VERSION, ROOT } from '../host.mjs';
import { quantizedProducts } from '../libraries/onnx-quantized.js';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { race } from '../timing.js';

/** @typedef {import('../../examples/models/llama.mjs').Llama} Llama */

const rl = loadRushlight();
const F = rl.nn.functional;

/** @type {{prose: number[], perplexity: Record<number, number>}} */
const { prose, perplexity: simulated } = JSON.parse(
  readFileSync(`${ROOT}tests/fixtures/pretrained/smollm.json`, 'utf8'),
);

const SIZES = [
  { name: 'float32', bits: 32 },
  {
    name: 'bfloat16',
    bits: 16,
    decoding: 1.4,
    prompt: 0.85,
    perplexity: 1.01,
    heap: 320,
    load: 1000,
  },
  { name: '8 bits', bits: 8, decoding: 2.2, prompt: 1.1, perplexity: 1.02, heap: 200 },
  {
    name: '4 bits',
    bits: 4,
    decoding: 2.8,
    prompt: 1,
    perplexity: (1.03 * simulated[4]) / simulated[32],
    heap: 140,
  },
];

/** @param {number[]} ids */
const tokens = (ids) => rl.tensor(ids, { dtype: 'int64' });

/** @type {(model: Llama, past: number, count: number) => () => void} */
function stepOf(model, past, count) {
  const cache = new KVCache(model.config, past + count);
  const ids = tokens(prose.slice(past, past + count));
  return () => {
    cache.length = past;
    rl.scope(() => model.forward(ids, { cache, last: 1 }).argmax().item());
  };
}

/** @param {Llama} model */
const perplexityOf = (model) =>
  rl.scope(() => {
    const logits = model.forward(tokens(prose.slice(0, -1)));
    return Math.exp(F.crossEntropy(logits, tokens(prose.slice(1))).item());
  });

/** @type {(model: Llama, bits: number) => Promise<{ms: number, heapMiB: number}>} */
async function loadApart(model, bits) {
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-bench-'));
  const path =
    bits < 16 ? join(folder, 'model.safetensors') : await modelFile(SMOLLM, 'model.safetensors');
  if (bits < 16) await rl.save(model.stateDict({ copy: false }), path);
  const cost = measureApart('load-llama.mjs', [path, `${bits}`]);
  rmSync(folder, { recursive: true });
  return cost;
}

/** @type {(model: Llama, bits: number) => Promise<string[]>} */
async function compareProducts(model, bits) {
  const weights = model.modules().filter((m) => m instanceof rl.quantization.QuantizedWeight);
  const rows = weights.map(({ shape }) => rl.randn(1, shape[1]));
  const peer = await quantizedProducts(
    weights.map(({ shape }) => shape),
    bits,
  );
  const run = () =>
    rl.scope(
      () =>
        void rl.cat(
          weights.map((w, i) => F.linear(rows[i], w)),
          1,
        ),
    );
  const [ours, theirs] = await race([run, peer.run], 1500);
  return [
    `${bits} bits`,
    time(ours.ms),
    `${peer.name}, ${time(theirs.ms)}`,
    `**${number(theirs.ratio)}**`,
  ];
}

/** @type {(shown: string, target: number | undefined, isMet: (target: number) => boolean) => string} */
const withAim = (shown, target, isMet) =>
  target ? `${shown}; aim ${aim(number(target), isMet(target))}` : shown;

/** @type {(result: {ms: number, ratio: number}, target?: number) => string} */
const speed = ({ ms, ratio }, target) =>
  withAim(`${time(ms)}, **${number(1 / ratio)}**`, target, (least) => 1 / ratio >= least);

await rl.init({ threads: 1 });
const models = [];
for (const { bits } of SIZES) models.push(await loadModel({ bits }));
const decoding = await race(
  models.map((model) => stepOf(model, 64, 1)),
  4000,
  { burstMs: 60, warmUpMs: 700 },
);
const prompt = await race(models.map((model) => stepOf(model, 0, 128)));
const perplexities = models.map(perplexityOf);

const rows = [];
for (const [i, size] of SIZES.entries()) {
  const { ms, heapMiB } = await loadApart(models[i], size.bits);
  const perplexity = perplexities[i] / perplexities[0];
  rows.push([
    size.name,
    speed(decoding[i], size.decoding),
    speed(prompt[i], size.prompt),
    withAim(perplexity.toFixed(3), size.perplexity, (most) => perplexity <= most),
    withAim(time(ms), size.load, (most) => ms < most),
    withAim(`${number(heapMiB)} MiB`, size.heap, (most) => heapMiB < most),
  ]);
}

printSection(
  'Small weights',
  `SmolLM2-135M-Instruct on one thread of ${NODE_VERSION}. Bold figures are speeds over float32's, and the perplexity is over float32's too.`,
  table(['Weights', 'A token, after 64', 'A 128-token prompt', 'Perplexity', 'Load', 'Heap'], rows),
  `The perplexity is of ${prose.length} tokens of English (\`tests/fixtures/pretrained/prose.txt\`), where float32's is ${number(perplexities[0])}. The aim for 4 bits is 3% above PyTorch's simulation of the same rounding. Loading is from a file of that size which the system has cached (bfloat16 for float32), in a new process, and the heap is measured after a short generation.`,
  table(
    ["One token's products alone", 'rushlight', 'ONNX Runtime Web', 'Ratio'],
    [await compareProducts(models[2], 8), await compareProducts(models[3], 4)],
  ),
);
