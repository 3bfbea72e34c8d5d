const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { gunzipSync } = require('node:zlib');
const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { expectClose, expectNoLeak } = require('../support');
const { outputOf, ROOT } = require('../training/run-node');
const { build } = require('./build');

const cases = JSON.parse(
  gunzipSync(readFileSync(join(ROOT, 'tests/fixtures/onnx/operators.json.gz'))),
);

const ARRAYS = {
  int64: BigInt64Array,
  int32: Int32Array,
  int16: Int16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
};

function tensorOf({ dtype, shape, data }) {
  const { buffer } = new Uint8Array(Buffer.from(data, 'base64'));
  return rl.tensor(new (ARRAYS[dtype] ?? Float32Array)(buffer), { shape, dtype });
}

const tensorsOf = (all) =>
  Object.fromEntries(Object.entries(all).map(([name, t]) => [name, tensorOf(t)]));

test.each(cases)("$title gives ONNX Runtime's answer", async ({ model: file, inputs, outputs }) => {
  const model = await onnx.load(Buffer.from(file, 'base64'));
  expectNoLeak(() => {
    const results = model.forward(tensorsOf(inputs));
    for (const [name, wanted] of Object.entries(tensorsOf(outputs))) {
      expect([results[name].dtype, results[name].shape]).toEqual([wanted.dtype, wanted.shape]);
      expectClose(
        results[name],
        wanted,
        wanted.isFloatingPoint() ? { rtol: 1e-4, atol: 1e-5 } : { rtol: 0, atol: 0 },
      );
    }
  });
  model.dispose();
});

// Each with the mean and the deviation of its draws.
const RANDOM = [
  ['RandomNormal', { shape: [4000], mean: 1.5, scale: 0.5 }, 1.5, 0.5],
  ['RandomNormalLike x', { scale: 2.5 }, 0, 2.5],
  ['RandomUniform', { shape: [4000], low: -1.5, high: 0.5 }, -0.5, 2 / Math.sqrt(12)],
  ['RandomUniformLike x', {}, 0.5, 1 / Math.sqrt(12)],
  ['Bernoulli x', {}, 0.2, 0.4],
  ['Multinomial x', {}, 0.5, 0.5],
];

test.each(RANDOM)(
  '%s draws afresh on each run, as manualSeed decides',
  async (op, attributes, mean, deviation) => {
    const model = await onnx.load(
      build({
        nodes: [
          [`drawn = ${op}`, attributes],
          ['y = Cast drawn', { to: 1 }],
        ],
      }),
    );
    const draw = () => model.forward({ x: rl.full([2000, 2], 0.2) }).y;
    rl.manualSeed(1);
    const [first, second] = [draw(), draw()];
    rl.manualSeed(1);
    expect([draw().equal(first), second.equal(first)]).toEqual([true, false]);
    expectClose([first.mean().item(), first.std().item()], [mean, deviation], {
      atol: deviation / 12,
    });
  },
);

test('the manual lists the operators of the table, and each has a test', async () => {
  const listed = await outputOf('scripts/onnx-operators.mjs');
  expect(readFileSync(join(ROOT, 'docs/onnx.md'), 'utf8')).toContain(listed);
  const tested = [
    ...cases.map(({ op }) => op),
    ...RANDOM.map(([op]) => op.split(' ')[0]),
    'If',
    'Loop',
  ];
  const names = Array.from(listed.matchAll(/`(\w+)`/g), ([, name]) => name);
  expect(names.sort()).toEqual([...new Set(tested)].sort());
});
