const rl = require('rushlight');
const { expectNoLeak } = require('../support');

const FORMATS = {
  float16: { fractionBits: 10, bias: 15, infinity: 0x7c00 },
  bfloat16: { fractionBits: 7, bias: 127, infinity: 0x7f80 },
};

// IEEE 754's definition, which for the bits of infinity gives the next power of two.
function sizeOf(bits, { fractionBits, bias }) {
  const [exponent, fraction] = [bits >> fractionBits, bits % 2 ** fractionBits];
  return (fraction / 2 ** fractionBits + (exponent > 0)) * 2 ** (Math.max(exponent, 1) - bias);
}

const firstDifference = (a, b) => a.findIndex((value, i) => !Object.is(value, b[i]));

describe.each(Object.entries(FORMATS))('%s', (dtype, format) => {
  test('every bit pattern is read as IEEE 754 says, dense or strided', () => {
    const all = rl.empty(65536, { dtype });
    all.data.set(Uint16Array.from({ length: 65536 }, (_, i) => i));
    const expected = Array.from(all.data, (bits) => {
      const rest = bits & 0x7fff;
      const size = rest < format.infinity ? sizeOf(rest, format) : Infinity;
      return rest > format.infinity ? NaN : bits >> 15 ? -size : size;
    });
    expect(all.toTypedArray()).toBeInstanceOf(Float32Array);
    expect(firstDifference(expected, all.toTypedArray())).toBe(-1);
    expect(firstDifference(expected, all.view(-1, 2).T.double().T.flatten().tolist())).toBe(-1);
    for (let bits = 0; bits < 65536; bits += 127)
      expect(all.select(0, bits).item()).toBe(expected[bits]);
  });

  test.each([
    ['float32', 2 ** -13],
    ['float64', 2 ** -40],
  ])('%s rounds once, to the nearest and ties to even', (from, nudge) => {
    const [values, expected] = [[], []];
    for (let bits = 0; bits < format.infinity; bits++) {
      const [low, high] = [sizeOf(bits, format), sizeOf(bits + 1, format)];
      for (const share of [0, 0.5 - nudge, 0.5, 0.5 + nudge]) {
        values.push(low + (high - low) * share);
        expected.push(bits + (share > 0.5 || (share === 0.5 && bits % 2)));
      }
    }
    const source = rl.tensor(Float64Array.from(values), { dtype: from });
    expect(firstDifference(expected, source.to(dtype).data)).toBe(-1);
    const strided = rl.empty([values.length - 1, 2], { dtype }).select(1, 0);
    strided.copy_(source.neg().narrow(0, 0, values.length - 1));
    const negated = expected.slice(0, -1).map((bits) => bits | 0x8000);
    expect(firstDifference(negated, strided.contiguous().data)).toBe(-1);
  });

  test('values are made, listed and printed', () => {
    expectNoLeak(() => {
      const t = rl.tensor([1.5, -2, NaN, Infinity, 1e300], { dtype });
      expect(t.tolist()).toEqual([1.5, -2, NaN, Infinity, Infinity]);
      expect(`${t.narrow(0, 0, 2)}`).toBe(`tensor([ 1.5000, -2.0000], shape=[2], dtype=${dtype})`);
      expect(rl.tensor([t, t]).dtype).toBe(dtype);
    });
  });

  test('a module is converted, and keeps its parameters', () => {
    const layer = new rl.nn.Linear(3, 2);
    const { weight } = layer;
    expect(layer.to(dtype).weight).toBe(weight);
    expect(layer.forward(rl.ones([3], { dtype })).dtype).toBe(dtype);
  });
});

test('half() and bfloat16() convert', () => {
  expect(rl.tensor(0.1).half().item()).toBe(1638 / 2 ** 14);
  expect(rl.tensor(0.1).bfloat16().item()).toBe(205 / 2 ** 11);
});

(globalThis.Float16Array ? test : test.skip)('a Float16Array gives float16', () => {
  const t = rl.tensor(Float16Array.of(9, 0.5, -3).subarray(1));
  expect([t.dtype, t.tolist()]).toEqual(['float16', [0.5, -3]]);
});

test('a core dump holds half precision, and parameters that are not loaded', () => {
  const kept = [rl.tensor([[1.5, -(2 ** -20)]]).half().T, rl.tensor([3, 2 ** 100]).bfloat16()];
  for (const t of kept) t.name = t.dtype;
  const layer = rl.nn.utils.skipInit(() => new rl.nn.Linear(3, 2));
  const { tensors } = rl.debug.readCoreDump(rl.debug.coreDump());
  const named = (name) => tensors.find((t) => t.name === name);
  for (const t of kept) expect(named(t.name).toTypedArray()).toEqual(t.toTypedArray());
  expect(named('weight').shape).toEqual(layer.weight.shape);
});
