let rl;
beforeEach(() => {
  jest.resetModules();
  rl = require('rushlight');
});

// How far a huge pixel moves the outputs that a PixelCNN mask hides it from.
function leak() {
  rl.manualSeed(0);
  const mask = rl.tensor([
    [1, 1, 1],
    [1, 0, 0],
    [0, 0, 0],
  ]);
  const [x, weight] = [rl.randn(1, 32, 16, 16), rl.randn(32, 32, 3, 3).mul(mask)];
  const upToThePixel = () =>
    rl.nn.functional
      .conv2d(x, weight, { padding: 1 })
      .flatten(2)
      .narrow(2, 0, 9 * 16 + 10);
  const before = upToThePixel();
  x.select(2, 9).select(2, 9).fill_(1e9);
  return upToThePixel().sub(before).abs().max().item();
}

test('by default a hidden pixel reaches other outputs through rounding', async () => {
  expect(leak()).toBeGreaterThan(0);
  await rl.init({ threads: 1, winograd: true });
  await expect(rl.init({ winograd: false })).rejects.toThrow(/winograd cannot change/);
});

test('without the transform it has no effect, also after a reset', async () => {
  await rl.init({ threads: 1, winograd: false });
  expect(leak()).toBe(0);
  await rl.reset();
  expect(leak()).toBe(0);
});

test('the option must be a boolean', () =>
  expect(rl.init({ winograd: 0 })).rejects.toThrow(/winograd must be true or false/));
