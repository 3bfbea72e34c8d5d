// @ts-check
// Whole ONNX models beside ONNX Runtime Web, from the same files.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { modelFile } from '../../examples/pretrained/hub.mjs';
import { loadRushlight, NODE_VERSION, ROOT } from '../host.mjs';
import { aim, number, printSection, table, time } from '../markdown.mjs';
import { startNative } from '../native.mjs';
import { race } from '../timing.js';

/** @typedef {import('../../dist/types/index.js').Tensor} Tensor */

const rl = loadRushlight();
/** @type {typeof import('../../dist/types/onnx/index.js')} */
const onnx = createRequire(`${ROOT}package.json`)('rushlight/onnx');
const ort = createRequire(import.meta.url)('onnxruntime-web');

const MINILM = 'Xenova/all-MiniLM-L6-v2';
const VOICE = 'en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx';

async function exportResNet() {
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-bench-'));
  const path = join(folder, 'resnet.onnx');
  const native = await startNative();
  try {
    const options = `${JSON.stringify(path)}, input_names=["x"], dynamo=False`;
    const model = 'torchvision.models.resnet18().eval(), torch.rand(1, 3, 224, 224)';
    await native.contender(`import torchvision; torch.onnx.export(${model}, ${options})`, 'None');
    return readFileSync(path);
  } finally {
    native.close();
    rmSync(folder, { recursive: true });
  }
}

/**
 * @param {string} repository
 * @param {string} name
 */
const download = async (repository, name) => readFileSync(await modelFile(repository, name));

/** @param {number[]} shape */
const sentences = (...shape) => ({
  input_ids: rl.randint(1000, 20000, shape),
  attention_mask: rl.ones(shape, { dtype: 'int64' }),
  token_type_ids: rl.zeros(shape, { dtype: 'int64' }),
});

await rl.init({ threads: 1 });
rl.manualSeed(0);
ort.env.wasm.numThreads = 1;

/** @type {{file: () => Promise<Uint8Array>, cases: [string, number, Record<string, Tensor>][]}[]} */
const MODELS = [
  {
    file: () => download(MINILM, 'onnx/model.onnx'),
    cases: [
      ['MiniLM, one sentence of 12 tokens', 1.25, sentences(1, 12)],
      ['MiniLM, 8 sentences of 64 tokens', 1.5, sentences(8, 64)],
    ],
  },
  {
    file: () => download(MINILM, 'onnx/model_quantized.onnx'),
    cases: [
      ['MiniLM in int8, one sentence', 1.1, sentences(1, 12)],
      ['MiniLM in int8, 8 sentences', 1.1, sentences(8, 64)],
    ],
  },
  {
    file: () => download('rhasspy/piper-voices', VOICE),
    cases: [
      [
        'Piper, 40 phonemes',
        1.3,
        {
          input: rl.randint(3, 100, [1, 40]),
          input_lengths: rl.tensor([40n]),
          scales: rl.tensor([0, 1, 0]),
        },
      ],
    ],
  },
  { file: exportResNet, cases: [['ResNet-18, one picture', 2, { x: rl.rand(1, 3, 224, 224) }]] },
];

const rows = [];
for (const { file, cases } of MODELS) {
  const bytes = await file();
  const model = await onnx.load(bytes);
  const session = await ort.InferenceSession.create(bytes, { graphOptimizationLevel: 'all' });
  const [{ name: output }] = model.outputs;
  for (const [title, target, inputs] of cases) {
    const feeds = Object.fromEntries(
      Object.entries(inputs).map(([name, t]) => [name, new ort.Tensor(t.toTypedArray(), t.shape)]),
    );
    const ours = () => rl.scope(() => model.forward(inputs)[output].toTypedArray());
    const theirs = async () => (await session.run(feeds))[output].data;
    const similarity = rl.cosineSimilarity(rl.tensor(ours()), rl.tensor(await theirs()), 0).item();
    if (!(similarity > 0.99)) throw new Error(`${title}: the results differ`);
    const [{ ms }, peer] = await race([ours, theirs], 2500, { warmUpMs: 800 });
    rows.push([
      title,
      time(ms),
      time(peer.ms),
      number(peer.ratio),
      aim(target, peer.ratio >= target),
    ]);
  }
  model.dispose();
  await session.release();
}

printSection(
  'ONNX models',
  `From the same file, on one thread of ${NODE_VERSION}, beside ONNX Runtime Web ${ort.env.versions.web} with all its graph optimisations. Both return a typed array. The ResNet is exported from torchvision, so \`PYTHON\` needs that and onnx.`,
  table(['Model', 'Time', "ONNX Runtime Web's", 'Times as fast', 'Aim'], rows),
);
