// Published ONNX models, beside ONNX Runtime Web, which is one of the benchmark's peers.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import * as rl from 'rushlight';
import * as onnx from 'rushlight/onnx';
import { loadTokenizer, MINILM } from '../../examples/pretrained/embedder.mjs';
import { modelFile } from '../../examples/pretrained/hub.mjs';

const ort = createRequire(new URL('../../bench/package.json', import.meta.url))('onnxruntime-web');
ort.env.wasm.numThreads = 1;

/** The first output: ours, and then ONNX Runtime's. */
async function runBoth(path, inputs) {
  const model = await onnx.load(path);
  const [{ name }] = model.outputs;
  const ours = model.forward(inputs)[name];
  model.dispose();
  const session = await ort.InferenceSession.create(readFileSync(path));
  const feeds = Object.entries(inputs).map(([key, x]) => [
    key,
    new ort.Tensor(x.toTypedArray(), x.shape),
  ]);
  const { data, dims } = (await session.run(Object.fromEntries(feeds)))[name];
  await session.release();
  assert.deepEqual(ours.shape, [...dims]);
  return [ours, rl.tensor(data, { shape: [...dims] })];
}

function assertClose(t, [ours, theirs], bound) {
  const error = ours.sub(theirs).abs().max().item();
  t.diagnostic(`largest difference: ${error.toExponential(1)}`);
  assert.ok(error <= bound, `the outputs differ by ${error}`);
}

await rl.init();
const tokenize = await loadTokenizer();
const sentences = tokenize(['The lighthouse keeper trims the lamp at dusk.', 'A short one.']);
const published = await modelFile(MINILM, 'onnx/model.onnx');

test('MiniLM agrees with ONNX Runtime on a padded batch', async (t) => {
  assertClose(t, await runBoth(published, sentences), 1e-4);
});

// A last-bit difference can round an activation to the next of its 256 steps, and that spreads.
test('MiniLM in int8 is much nearer to ONNX Runtime than to its float file', async (t) => {
  const [ours, theirs] = await runBoth(
    await modelFile(MINILM, 'onnx/model_quantized.onnx'),
    sentences,
  );
  const [exact] = await runBoth(published, sentences);
  const [apart, rounding] = [theirs, exact].map(
    (other) => ours.sub(other).norm().item() / other.norm().item(),
  );
  t.diagnostic(
    `relative difference: ${apart.toExponential(1)}; from float: ${rounding.toExponential(1)}`,
  );
  assert.ok(apart < 0.1 && apart < 0.75 * rounding);
});

test('Piper without noise agrees with ONNX Runtime', async (t) => {
  const voice = 'en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx';
  // "Hello world", with Piper's marks for the start, the gaps and the end.
  const phonemes = [1, 20, 59, 24, 120, 27, 100, 3, 35, 120, 62, 122, 24, 17].flatMap((id) => [
    id,
    0,
  ]);
  const input = rl.tensor([[...phonemes, 2]], { dtype: 'int64' });
  const inputs = {
    input,
    input_lengths: rl.tensor([BigInt(input.numel())]),
    scales: rl.tensor([0, 1, 0]),
  };
  const sounds = await runBoth(await modelFile('rhasspy/piper-voices', voice), inputs);
  assert.ok(sounds[0].abs().max().item() > 0.1, 'the sound is silent');
  assertClose(t, sounds, 1e-3);
});

test('search.mjs learns the slang, and ONNX Runtime agrees with us on its export', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-search-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const out = join(folder, 'tuned.onnx');
  const script = fileURLToPath(new URL('../../examples/pretrained/search.mjs', import.meta.url));
  const { stdout, stderr, status } = spawnSync(process.execPath, [script, '--out', out], {
    encoding: 'utf8',
  });
  assert.equal(status, 0, stderr);
  const [before, after] = stdout.split('Fine-tuned:');
  const allRight =
    /ticket -> Claiming.*banana -> Connecting.*tomorrow\? -> Booking.*Walter\? -> How to fix/s;
  assert.doesNotMatch(before, allRight);
  assert.match(after, allRight);
  const tuned = await runBoth(out, sentences);
  assertClose(t, tuned, 1e-4);
  const [original] = await runBoth(published, sentences);
  assert.ok(tuned[1].sub(original).abs().max().item() > 0.01, 'the export has the old weights');
});
