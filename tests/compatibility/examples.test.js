// The programs of release 0.1.0's examples, unchanged, against the present package.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { join } = require('node:path');
const { gunzipSync } = require('node:zlib');
const { WaveFile } = require('wavefile');
const { ROOT, temporaryFolder } = require('../training/run-node');

const folder = temporaryFolder();
const inFolder = (...parts) => join(folder, ...parts);
const run = (...args) =>
  execFileSync(process.execPath, args, { cwd: folder, encoding: 'utf8', timeout: 100_000 });

beforeAll(() => {
  const archive = join(ROOT, 'tests/fixtures/released/examples-0.1.0.tar.gz');
  execFileSync('tar', ['-xzf', archive], { cwd: folder });
  fs.symlinkSync(join(ROOT, 'node_modules'), inFolder('node_modules'));
  fs.mkdirSync(inFolder('examples/node_modules'));
  fs.symlinkSync(ROOT, inFolder('examples/node_modules/rushlight'));
});

test('Fashion-MNIST trains, profiles, saves and resumes', () => {
  const [sample, count] = [join(ROOT, 'examples/fashion-mnist/sample'), 640];
  for (const file of fs.readdirSync(sample).filter((name) => name.endsWith('.gz'))) {
    const bytes = gunzipSync(fs.readFileSync(join(sample, file)));
    bytes.writeUInt32BE(count, 4);
    const length = file.includes('images') ? 16 + count * 28 * 28 : 8 + count;
    fs.writeFileSync(inFolder(file.slice(0, -3)), bytes.subarray(0, length));
  }
  const train = ['examples/fashion-mnist/train.mjs', '--data', '.', '--checkpoint', 'run.ckpt'];
  expect(run(...train, '--epochs', '3', '--profile')).toContain('conv2d');
  const resumed = run(...train, '--epochs', '4');
  expect(resumed).toMatch(/^resuming/);
  expect(Number(resumed.match(/test accuracy: ([\d.]+)%/)[1])).toBeGreaterThan(40);
});

test('the speech model trains, and transcribes from its checkpoint', () => {
  fs.mkdirSync(inFolder('clips'));
  for (let digit = 0; digit < 10; digit++) {
    const wav = new WaveFile();
    const tone = Array.from({ length: 800 }, (_, i) => 9000 * Math.sin(0.2 * (digit + 1) * i));
    wav.fromScratch(1, 8000, '16', tone.map(Math.round));
    for (const take of [0, 5])
      fs.writeFileSync(inFolder(`clips/${digit}_a_${take}.wav`), wav.toBuffer());
  }
  run('examples/speech/train.mjs', '--data', 'clips', '--steps', '5');
  expect(run('examples/speech/transcribe.mjs', 'digits.safetensors', 'clips/3_a_0.wav')).toMatch(
    /^clips.3_a_0.wav: (\d|\(no digits)/,
  );
});

// classify.mjs and generate.mjs download weights, so their models run with random ones.
test('ResNet-18 classifies, and GPT-2 generates the same with its cache as without', () => {
  const program = `import * as rl from 'rushlight';
    import { GPT2 } from './models/gpt2.mjs';
    import { ResNet18 } from './models/resnet.mjs';
    rl.manualSeed(0);
    const gpt = new GPT2({ vocab_size: 50, n_positions: 16, n_embd: 16, n_head: 2, n_layer: 2 });
    const tokens = [...gpt.generate([1, 2], 3)];
    const whole = gpt.forward(rl.tensor([1, 2, ...tokens], { dtype: 'int64' })).argmax(1).tolist();
    const { shape } = new ResNet18(10).eval().forward(rl.randn(1, 3, 32, 32));
    console.log(JSON.stringify({ tokens, whole, shape }));`;
  fs.writeFileSync(inFolder('examples/run-models.mjs'), program);
  const { tokens, whole, shape } = JSON.parse(run('examples/run-models.mjs'));
  expect([tokens, shape]).toEqual([whole.slice(1, 4), [1, 10]]);
});
