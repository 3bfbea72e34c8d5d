const rl = require('rushlight');

const F = rl.nn.functional;

afterAll(() => rl.init({ threads: 1 }));

test.each([
  ['attention', [4, 150, 8], (x) => F.scaledDotProductAttention(x, x, x, null, 0.2, true)],
  ['crossEntropy', [300, 200], (x) => F.crossEntropy(x, rl.randint(200, [300]))],
  ['interpolate', [4, 8, 40, 40], (x) => F.interpolate(x, [61, 33], { mode: 'bilinear' })],
  ['rfft', [70, 1000], (x) => rl.fft.rfft(x)],
  ['a long prime fft', [20011], (x) => rl.fft.fft(x)],
])('%s and its gradient have the same bits on any number of threads', async (_, shape, compute) => {
  const results = [];
  for (const threads of [1, 3]) {
    await rl.init({ threads });
    rl.manualSeed(0);
    const x = rl.randn(shape).requiresGrad_();
    const y = compute(x);
    y.backward(rl.randnLike(y));
    results.push(Buffer.concat([y, x.grad].map((t) => Buffer.from(t.toTypedArray().buffer))));
  }
  expect(results[0].equals(results[1])).toBe(true);
});
