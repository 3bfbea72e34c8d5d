// Values that come from JavaScript, and not from an op's arithmetic.
const rl = require('rushlight');
const { expectClose, expectError } = require('../support');

const { sanitize } = rl.debug;
const F = rl.nn.functional;
const x = () => rl.tensor([-1, 1]);
const first = () => rl.tensor([0n]);

describe.each([
  ['pad', (value) => F.pad(x(), [1, 0], 'constant', value)],
  ['threshold', (value) => F.threshold(x(), 0, value)],
  ['where', (value) => rl.where(x().lt(0), value, x())],
  ['where', (value) => rl.where(x().gt(0), x(), value)],
  ['nanToNum', (value) => rl.tensor([Number.NaN]).nanToNum(value)],
  ['nanToNum', (value) => rl.tensor([Infinity]).nanToNum({ posinf: value })],
  ['scatter', (value) => x().scatter(0, first(), value)],
  ['scatter', (value) => x().scatter(0, first(), value, { reduce: 'add' })],
  ['maskedFill', (value) => x().maskedFill(x().lt(0), value)],
  ['indexFill', (value) => x().indexFill(0, first(), value)],
  ['fullLike', (value) => rl.fullLike(x(), value)],
  ['clamp', (value) => x().clamp(value)],
  ['clampMin', (value) => x().clampMin(value)],
])('%s stores a given value (%#)', (op, fn) => {
  test('and reports one that does not fit', () => {
    const error = expectError(() => sanitize(() => fn(1e39)), 'NUMERICS');
    expect(error).toMatchObject({ op, value: 1e39 });
  });

  test('and passes an infinity', () => {
    expect(sanitize(() => fn(Infinity)).tolist()[0]).toBe(Infinity);
  });
});

describe('in a custom Function', () => {
  const apply = (body) => {
    class Custom extends rl.autograd.Function {
      static forward = (_ctx, input) => body(input);
    }
    return sanitize(() => Custom.apply(rl.tensor([0, 2])));
  };
  const inverses = (t) => rl.tensor(t.tolist().map((value) => 1 / value));

  test.each([
    ['as it is', inverses],
    ['through an op', (t) => inverses(t).mul(2)],
    ['through a view and an in-place op', (t) => inverses(t).view(1, 2).add_(t)],
    [
      'written through data',
      (t) => {
        const copy = t.clone();
        copy.data[0] = Infinity;
        return copy.neg();
      },
    ],
  ])('an infinity from JavaScript is blamed, %s', (_, body) => {
    const error = expectError(() => apply(body), 'NUMERICS');
    expect(error).toMatchObject({ op: 'Custom', kind: 'inf' });
  });

  const older = rl.tensor([-Infinity, 0]);
  test.each([
    ['a view of an older tensor', (t) => t.add(older.view(1, 2))],
    ['maskedFill', (t) => t.maskedFill(t.eq(0), -Infinity)],
    ['full', (t) => t.add(rl.cat([rl.full([1], -Infinity), rl.zeros(1)]))],
    ['indexPut_', (t) => t.clone().indexPut_([0], -Infinity)],
  ])('a mask from %s passes', (_, body) => expectClose(apply(body), [-Infinity, 2]));
});
