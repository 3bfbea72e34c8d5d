const rl = require('rushlight');
const { expectClose, expectError } = require('../support');

beforeEach(() => rl.manualSeed(5));

// The known answer for a zero key and counter, from the Random123 library's kat_vectors.
test('a version 1 state continues the Philox4x32-10 stream', () => {
  rl.setRngState(require('../fixtures/random/state-v1.json'));
  const words = [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];
  expect(rl.rand(4).tolist()).toEqual(words.map((word) => (word >>> 8) / 2 ** 24));
});

test("normal numbers are Box and Muller's transform of the uniform ones", () => {
  const units = rl.rand(4000).tolist();
  rl.manualSeed(5);
  const expected = units.map((_, i) => {
    const first = i - (i & 4);
    const radius = Math.sqrt(-2 * Math.log(1 - units[first]));
    return radius * (i & 4 ? Math.sin : Math.cos)(2 * Math.PI * (units[first + 4] - 0.5));
  });
  expectClose(rl.randn(4000), expected, { atol: 5e-6 });
});

test('state survives JSON, and a generator is a stream of its own', () => {
  rl.rand(3);
  const state = JSON.parse(JSON.stringify(rl.getRngState()));
  const generator = new rl.Generator().setState(state);
  const own = [rl.randn(5, { generator }).tolist(), rl.randperm(9, { generator }).tolist()];
  expect(rl.getRngState()).toEqual(state);
  expect([rl.randn(5).tolist(), rl.randperm(9).tolist()]).toEqual(own);
  expect(generator.getState()).toEqual(rl.getRngState());
  expectError(() => rl.setRngState({ ...state, version: 2 }), 'STATE', /version 2/);
  expectError(() => rl.manualSeed(0.5), 'INVALID_ARGUMENT');
});

const frequencies = (t, classes) => {
  const counts = Array(classes).fill(0);
  for (const value of t.toTypedArray()) counts[Number(value)] += 1 / t.numel();
  return counts;
};

test.each(['float32', 'float64'])('%s draws have the right moments', (dtype) => {
  const moments = (t) => [t.mean().item(), t.sub(t.mean()).square().mean().item()];
  const blank = () => rl.empty(100_000, { dtype });
  expectClose(moments(blank().uniform_(-1, 3)), [1, 4 / 3], { atol: 0.02 });
  expectClose(moments(blank().normal_(2, 0.5)), [2, 0.25], { atol: 0.01 });
  expectClose(moments(blank().bernoulli_(0.25)), [0.25, 0.1875], { atol: 0.01 });
  expectClose(moments(rl.nn.functional.dropout(blank().fill_(1), 0.2)), [1, 0.25], { atol: 0.01 });
});

test('discrete draws have the right frequencies', () => {
  expectClose(frequencies(rl.randint(1, 4, [30_000]), 4), [0, 1 / 3, 1 / 3, 1 / 3], { atol: 0.01 });
  const weights = rl.tensor([1, 0, 3, 4, 2]);
  const drawn = weights.multinomial(30_000, true);
  expectClose(frequencies(drawn, 5), [0.1, 0, 0.3, 0.4, 0.2], { atol: 0.01 });
  const firsts = rl.tensor(Array.from({ length: 3000 }, () => rl.randperm(3).tolist()[0]));
  expectClose(frequencies(firsts, 3), Array(3).fill(1 / 3), { atol: 0.03 });
});

test('draws without replacement never repeat', () => {
  const weights = rl.tensor([1, 0, 1e-20, 4, 2]);
  expect(weights.multinomial(4).tolist().sort()).toEqual([0, 2, 3, 4]);
  expect(new Set(rl.randperm(500).tolist()).size).toBe(500);
  expectError(() => weights.multinomial(5), 'INVALID_ARGUMENT', /4 categories/);
  expectError(() => rl.tensor([1, -1]).multinomial(1), 'INVALID_ARGUMENT', /-1/);
});
