const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak } = require('../support');
const { signal, testCases } = require('./cases');

const { fromImage, makeGrid, toImageData } = rl.vision;

describe("torchvision's results", () => testCases(rl.vision));

test('makeGrid takes a list, and records nothing', () => {
  const batch = signal([3, 3, 2, 2]).requiresGrad_();
  const grid = makeGrid(batch.unbind(), 2, 1);
  expectClose(grid, makeGrid(batch, { nrow: 2, padding: 1 }));
  expect([grid.shape, grid.requiresGrad]).toEqual([[3, 7, 7], false]);
});

const picture = {
  data: Uint8ClampedArray.of(255, 0, 51, 255, 0, 255, 102, 0),
  width: 2,
  height: 1,
};

test('fromImage gives planes in 0 to 1', () => {
  const rgb = fromImage(picture);
  expect([rgb.shape, rgb.dtype, rgb.isContiguous()]).toEqual([[3, 1, 2], 'float32', true]);
  expectClose(rgb, [1, 0, 0, 1, 0.2, 0.4]);
  expectClose(fromImage(picture, { channels: 4 }).select(0, 3), [1, 0]);
  expectClose(fromImage(picture, { channels: 1 }), [0.2989 + 0.114 * 0.2, 0.587 + 0.114 * 0.4]);
});

test('every byte survives the round trip', () => {
  const data = Uint8ClampedArray.from({ length: 1024 }, (_, i) => (i * 7 + (i >> 8)) % 256);
  const back = toImageData(fromImage({ data, width: 32, height: 8 }, { channels: 4 }));
  expect([back.width, back.height, ...back.data]).toEqual([32, 8, ...data]);
});

test('toImageData clamps floats, repeats grey and makes it opaque', () => {
  const grey = rl.tensor([[-1, 0.5, 7, Number.NaN]], { requiresGrad: true });
  expect([...toImageData(grey).data]).toEqual([0, 128, 255, 0].flatMap((v) => [v, v, v, 255]));
  expect(grey.tolist()).toEqual([[-1, 0.5, 7, Number.NaN]]);
  const bytes = rl.tensor(Uint8Array.of(1, 2, 3), { shape: [3, 1, 1] });
  expect([...toImageData(bytes).data]).toEqual([1, 2, 3, 255]);
});

test.each([
  [() => fromImage({ ...picture, width: 3 }), 'SHAPE', /take 12 bytes, but data has 8/],
  [() => fromImage({ ...picture, data: new Float32Array(8) }), 'INVALID_ARGUMENT', /Uint8/],
  [() => fromImage('cat.jpg'), 'INVALID_ARGUMENT', /expected \{data, width, height\}/],
  [() => fromImage(picture, { channels: 2 }), 'INVALID_ARGUMENT', /1, 3 or 4/],
  [() => toImageData(rl.ones(8, 8, 3)), 'SHAPE', /channels before/],
  [() => toImageData(rl.ones(2, 2).long()), 'DTYPE', /floats or uint8/],
  [() => makeGrid(rl.ones(0, 3, 2, 2)), 'SHAPE', /some pixels/],
  [() => makeGrid(rl.ones(2, 3, 2, 2), 0), 'INVALID_ARGUMENT', /nrow/],
])('refuses %s', (call, code, message) => {
  expectNoLeak(() => expectError(call, code, message));
});
