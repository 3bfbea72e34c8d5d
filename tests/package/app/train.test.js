const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { train } = require('./train.cjs');

test('trains', async () => {
  const report = await train(rl, onnx, { dataset: 'public/dataset.mjs' });
  expect(report).toEqual({ learned: true, restored: true, profiled: true, onnx: true, threads: 2 });
}, 100_000);

test('gives the values and errors of this realm', async () => {
  expect(rl.tensor(new Float32Array([1, 2])).toTypedArray()).toStrictEqual(Float32Array.of(1, 2));
  expect(() => rl.ones(2).add(rl.ones(3))).toThrow(rl.RushlightError);
  for (const file of ['saved.safetensors', 'saved.npz']) {
    await rl.save({ größe: rl.arange(3) }, file);
    expect((await rl.load(file)).größe.tolist()).toStrictEqual([0, 1, 2]);
  }
});
