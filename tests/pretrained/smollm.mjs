import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import * as rl from 'rushlight';
import { KVCache } from '../../examples/models/llama.mjs';
import { modelFile } from '../../examples/pretrained/hub.mjs';
import { loadModel, loadTokenizer, SMOLLM } from '../../examples/pretrained/smollm.mjs';
import { withPage } from '../browser/harness.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const fixture = (name) => inCheckout(`tests/fixtures/pretrained/${name}`);
const expected = JSON.parse(readFileSync(fixture('smollm.json')));
const tokens = (list) => rl.tensor(list, { dtype: 'int64' });

const folder = mkdtempSync(join(tmpdir(), 'rushlight-smollm-'));
after(() => rmSync(folder, { recursive: true }));

function run(name, args, input) {
  const script = inCheckout(`examples/pretrained/${name}`);
  const options = { encoding: 'utf8', cwd: folder, input };
  const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], options);
  assert.equal(status, 0, stderr);
  return stdout;
}

await rl.init();
const published = await modelFile(SMOLLM, 'model.safetensors');

test("SmolLM2 in bfloat16 gives PyTorch's logits, at once and through the cache", async () => {
  const { ids, stride, question } = expected;
  const { encodeChat } = await loadTokenizer();
  assert.deepEqual(encodeChat([{ role: 'user', content: question }]), ids);
  const model = await loadModel();
  const logits = await rl.load(fixture('smollm-logits.npy'));
  const cache = new KVCache(model.config, ids.length);
  const pieces = [ids.slice(0, 4), ids.slice(4, 5), ids.slice(5)];
  const cached = rl.cat(pieces.map((piece) => model.forward(tokens(piece), { cache })));
  for (const actual of [model.forward(tokens(ids)), cached]) {
    const error = actual.index(':', `::${stride}`).sub(logits).abs().max().item();
    assert.ok(error <= 1e-3, `the logits differ by ${error}`);
  }
  model.dispose();
});

const answers = { 16: expected.greedy.slice(0, 4) };

for (const [bits, slack] of [
  [8, 0.002],
  [4, 0.03],
]) {
  test(`in ${bits} bits it is saved, and has the perplexity of PyTorch's simulation`, async (t) => {
    const weights = join(folder, `${bits}.safetensors`);
    run('chat.mjs', ['--bits', `${bits}`, '--save', weights]);
    const model = await loadModel({ weights });
    const { prose, perplexity, ids } = expected;
    const loss = rl.scope(() => {
      const logits = model.forward(tokens(prose.slice(0, -1)));
      return rl.nn.functional.crossEntropy(logits, tokens(prose.slice(1))).item();
    });
    const ratio = Math.exp(loss) / perplexity[bits];
    t.diagnostic(`${ratio.toFixed(4)} of the simulation's`);
    assert.ok(Math.abs(ratio - 1) <= slack, `the perplexity is ${ratio} of the simulation's`);
    answers[bits] = [...model.generate(ids, 4)];
    model.dispose();
  });
}

test("chat.mjs gives PyTorch's answer to a line of input", () => {
  const answer = run(
    'chat.mjs',
    ['--tokens', '20', '--temperature', '0'],
    `${expected.question}\n`,
  );
  assert.equal(answer, `${expected.text}\n`);
});

test('finetune.mjs changes the answer and resumes, and chat.mjs uses its adapter', () => {
  const first = run('finetune.mjs', ['--steps', '3']);
  assert.doesNotMatch(first, /before: Ahoy/);
  const second = run('finetune.mjs', ['--steps', '16']);
  assert.match(second, /^resuming from step 3\n.*\nbefore: .*\nstep 4: /s);
  assert.match(second, /after: Ahoy/);
  const options = ['--weights', '8.safetensors', '--adapter', 'adapter.safetensors'];
  const answer = run('chat.mjs', [
    'Is it raining?',
    ...options,
    '--tokens',
    '4',
    '--temperature',
    '0',
  ]);
  assert.match(answer, /^Ahoy/);
});

// With the Cache API as docs/small-weights.md shows it.
async function generateInPage([url, ids, keeps]) {
  const imports = { rushlight: '/dist/browser/index.mjs' };
  const map = { type: 'importmap', textContent: JSON.stringify({ imports }) };
  document.head.append(Object.assign(document.createElement('script'), map));
  const rl = await import('rushlight');
  const { Llama } = await import('/examples/models/llama.mjs');
  await rl.init();
  const cache = await caches.open('models');
  if (keeps) await cache.add(url);
  const model = Llama.fromState(await rl.load((await cache.match(url)) ?? url, { widen: false }));
  return { made: [...model.generate(ids, 4)], heapMiB: rl.memoryStats().heapBytes / 2 ** 20 };
}

test('in Chromium it answers as in Node, within its heap', async (t) => {
  for (const name of ['dist', 'examples']) symlinkSync(inCheckout(name), join(folder, name));
  symlinkSync(published, join(folder, '16.safetensors'));
  await withPage({ root: folder }, async (page) => {
    for (const [bits, limit] of [
      [4, 140],
      [8, 200],
      [16, 320],
    ]) {
      await page.reload();
      const input = [`/${bits}.safetensors`, expected.ids, bits === 4];
      const { made, heapMiB } = await page.evaluate(generateInPage, input);
      t.diagnostic(`${bits} bits: ${heapMiB.toFixed(0)} MiB`);
      assert.deepEqual(made, answers[bits]);
      assert.ok(heapMiB < limit, `${bits} bits take a heap of ${heapMiB} MiB`);
    }
  });
});
