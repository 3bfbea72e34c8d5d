const { outputOf } = require('../training/run-node');

// Prints a digest of each result. The shapes are large enough to be split.
async function digests(threads) {
  const rl = require('rushlight');
  const { createHash } = require('node:crypto');
  await rl.init({ threads });
  rl.manualSeed(1);
  const values = rl.randn(601, 700);
  const quantized = [8, 4].map((bits) => rl.quantization.quantize(values, { bits }));
  const results = quantized.map((weight) => weight.dequantize());
  for (const weight of [...quantized, values.bfloat16(), values.T.half().T]) {
    for (const rows of [1, 70]) {
      const x = rl.randn(rows, 700).requiresGrad_();
      const y = rl.nn.functional.linear(x, weight);
      results.push(y, ...rl.autograd.grad(y.square().sum(), [x]));
    }
  }
  const digest = (t) => createHash('sha1').update(t.toTypedArray()).digest('hex');
  console.log(JSON.stringify([rl.info().threads, ...results.map(digest)]));
}

test('small weights give the same bits on any number of threads', async () => {
  const run = async (threads) => JSON.parse(await outputOf('-e', `(${digests})(${threads})`));
  const [one, three] = [await run(1), await run(3)];
  expect(three).toEqual([3, ...one.slice(1)]);
});
