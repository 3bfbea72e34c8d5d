const { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { gunzipSync } = require('node:zlib');
const { outputOf, ROOT, runNode, temporaryFolder } = require('./run-node');

const TRAIN = 'examples/fashion-mnist/train.mjs';
const SAMPLE = join(ROOT, 'examples/fashion-mnist/sample');
const folder = temporaryFolder();

const accuracies = (output) =>
  Array.from(output.matchAll(/^test accuracy: (\d+\.\d)%$/gm), ([, percent]) => Number(percent));

// A folder with the first 200 images of each split, not gzipped. `change` may damage a file.
function smallData(name, change = (_, bytes) => bytes) {
  const target = join(folder, name);
  mkdirSync(target);
  for (const file of readdirSync(SAMPLE).filter((each) => each.endsWith('.gz'))) {
    const bytes = gunzipSync(readFileSync(join(SAMPLE, file)));
    bytes.writeUInt32BE(200, 4);
    const length = file.includes('images') ? 16 + 200 * 28 * 28 : 8 + 200;
    writeFileSync(join(target, file.slice(0, -3)), change(file, bytes.subarray(0, length)));
  }
  return target;
}

test('it reaches 81% in three epochs', async () => {
  const output = await outputOf(TRAIN);
  expect(output).toMatch(/63\/63 +loss \d\.\d+ +\d+ images\/s/);
  expect(accuracies(output)).toHaveLength(3);
  expect(accuracies(output)[2]).toBeGreaterThanOrEqual(81);
});

test('Ctrl-C saves, and the same command then ends as an uninterrupted run does', async () => {
  const data = smallData('plain');
  const [stopped, whole] = [join(folder, 'stopped.ckpt'), join(folder, 'whole.ckpt')];
  const args = (file, epochs) => [
    TRAIN,
    '--data',
    data,
    '--epochs',
    `${epochs}`,
    '--checkpoint',
    file,
  ];
  const first = await runNode(args(stopped, 999), { when: /epoch 1/, signal: 'SIGINT' });
  expect(first).toMatchObject({ status: 130, stdout: expect.stringMatching(/saved .*stopped/) });
  const epochs = accuracies(first.stdout).length + 2;
  expect(await outputOf(...args(stopped, epochs))).toMatch(/^resuming/);
  await outputOf(...args(whole, epochs));
  expect(readFileSync(stopped).equals(readFileSync(whole))).toBe(true);
});

test('a version 1 checkpoint still resumes', async () => {
  const file = join(folder, 'version-1.safetensors');
  copyFileSync(join(__dirname, '../fixtures/training/checkpoint-v1.safetensors'), file);
  expect(JSON.parse(await outputOf('tests/training/killable-run.mjs', file)).steps).toBe(10);
});

const damaged = (name, pattern, damage) => () => [
  '--data',
  smallData(name, (file, bytes) => (pattern.test(file) ? damage(bytes) : bytes)),
];

test.each([
  [() => ['--data', join(folder, 'nowhere')], /no train-images-idx3-ubyte or .* in .*nowhere/],
  [
    damaged('short', /train-images/, (bytes) => bytes.subarray(0, 999)),
    /train-images.*needs 156800 bytes/,
  ],
  [
    damaged('gzip', /train-labels/, () => Buffer.from([0x1f, 0x8b, 8])),
    /train-labels.*gzip data is damaged/,
  ],
  [damaged('label', /t10k-labels/, (bytes) => bytes.fill(10, 20)), /label 10/],
  [() => ['--epochs', 'many'], /--epochs must be a positive whole number/],
  [() => ['--speed', '3'], /--speed[\s\S]*Usage/],
  [() => ['--checkpoint', 'LICENSE'], /cannot resume from LICENSE/],
])('bad input %# gets a message and no stack', async (args, message) => {
  const { status, stderr } = await runNode([TRAIN, ...args()]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/^ +at /m);
});

test('--help lists the options', async () => {
  expect(await outputOf(TRAIN, '--help')).toMatch(
    /--data DIR[\s\S]*--epochs N[\s\S]*--checkpoint FILE/,
  );
});
