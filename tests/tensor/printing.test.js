const { inspect } = require('node:util');
const rl = require('rushlight');
const { expectError } = require('../support');

test('a tensor prints its values, shape and dtype', () => {
  const t = rl.tensor(
    [
      [1.5, -2],
      [30, Number.NaN],
    ],
    { requiresGrad: true },
  );
  const text = `tensor([[ 1.5000, -2.0000],
        [30.0000,     NaN]], shape=[2, 2], dtype=float32, requiresGrad=true)`;
  expect([`${t}`, inspect(t)]).toEqual([text, text]);
  expect(`${rl.tensor(true)}`).toBe('tensor(true, shape=[], dtype=bool)');
  expect(`${t.sum()}`).toBe('tensor(NaN, shape=[], dtype=float32, gradFn=SumBackward)');
});

test('a huge view prints its edges only', () => {
  expect(`${rl.tensor([7n]).expand(2 ** 40)}`).toMatch(/^tensor\(\[7, 7, 7, \.\.\., 7, 7, 7\]/);
  expect(`${rl.ones(1).expand(Array(16).fill(6))}`.length).toBeLessThan(100_000);
});

test('operators throw and point to item()', () => {
  const t = rl.ones(1);
  expectError(() => t < 1, 'INVALID_ARGUMENT', /item\(\)/);
  expectError(() => 1 + t, 'INVALID_ARGUMENT', /item\(\)/);
});
