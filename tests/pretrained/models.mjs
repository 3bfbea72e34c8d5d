import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import * as rl from 'rushlight';
import { KVCache } from '../../examples/models/gpt2.mjs';
import { modelFile } from '../../examples/pretrained/hub.mjs';
import { loadGPT2, loadResNet, normalize } from '../../examples/pretrained/load.mjs';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/pretrained/${name}`, import.meta.url));
const example = (name) =>
  fileURLToPath(new URL(`../../examples/pretrained/${name}`, import.meta.url));
const sharp = createRequire(example('package.json'))('sharp');
const run = (name, ...args) =>
  spawnSync(process.execPath, [example(name), ...args], { encoding: 'utf8' });

function assertClose(t, actual, expected) {
  assert.deepEqual(actual.shape, expected.shape);
  const error = actual.sub(expected).abs().max().item();
  t.diagnostic(`largest difference: ${error.toExponential(1)}`);
  assert.ok(error <= 1e-3, `the logits differ by ${error}`);
}

await rl.init();
rl.setGradEnabled(false);
const resnet = await loadResNet();
const { model: gpt, tokenizer } = await loadGPT2();
const { prompt, ids, stride, greedy, text } = JSON.parse(readFileSync(fixture('gpt2.json')));
const tokens = (list) => rl.tensor(list, { dtype: 'int64' });

test("ResNet-18 gives PyTorch's logits", async (t) => {
  const image = normalize(await sharp(fixture('cat-224.png')).raw().toBuffer());
  assertClose(t, resnet.forward(image), await rl.load(fixture('resnet-logits.npy')));
});

test("classify.mjs picks PyTorch's class, with weights from a folder", async () => {
  const best = (await rl.load(fixture('resnet-logits.npy'))).argmax().item();
  const label = readFileSync(example('imagenet-labels.txt'), 'utf8').split('\n')[best];
  const folder = dirname(await modelFile('timm/resnet18.a1_in1k', 'model.safetensors'));
  assert.match(
    run('classify.mjs', '--model', folder).stdout.split('\n')[1],
    RegExp(`%  ${label}$`),
  );
  const missing = run('classify.mjs', '--model', example('absent'));
  assert.equal(missing.status, 1);
  assert.match(missing.stderr, /cannot read .*model\.safetensors/);
});

test("DistilGPT2 gives PyTorch's logits, at once and through the cache", async (t) => {
  const expected = await rl.load(fixture('gpt2-logits.npy'));
  assert.deepEqual(tokenizer.encode(prompt).ids, ids);
  assertClose(t, gpt.forward(tokens(ids)).index(':', `::${stride}`), expected);
  const cache = new KVCache(gpt.config, ids.length);
  const pieces = [ids.slice(0, 4), ids.slice(4, 5), ids.slice(5)];
  const logits = rl.cat(pieces.map((piece) => gpt.forward(tokens(piece), { cache })));
  assertClose(t, logits.index(':', `::${stride}`), expected);
});

test("greedy generation gives PyTorch's 20 tokens, and memory stays flat over 500", () => {
  const made = [];
  const usage = [];
  for (const id of gpt.generate(ids, 500)) {
    made.push(id);
    usage.push(rl.memoryStats());
  }
  assert.deepEqual(made.slice(0, 20), greedy);
  assert.equal(usage.length, 500);
  for (const key of ['liveTensors', 'allocatedBytes', 'heapBytes']) {
    assert.equal(new Set(usage.map((stats) => stats[key])).size, 1, `${key} changed`);
  }
});

test('generate.mjs prints the same text, and its speed', () => {
  const { stdout } = run('generate.mjs', prompt, '--tokens', '20', '--temperature', '0');
  assert.equal(
    stdout.replace(/[\d.]+ tokens per/, 'N tokens per'),
    `${prompt}${text}\n\n20 tokens, N tokens per second\n`,
  );
});
