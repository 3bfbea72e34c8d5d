import * as rl from '../../index';
import { malformed } from '../errors';
import { Small } from '../values';
import { type Operator, type Operators, plain, type SmallKernel, unary } from './operator';

type Tensor = rl.Tensor;
type Pairwise = (a: Tensor, b: Tensor) => Tensor;
type OnItems = (a: number, b: number, c: number) => number | boolean;

/** Applies `f` to the items of up to three values, which broadcast. */
function zip(inputs: Small[], dtype: Small['dtype'], f: OnItems): Small | undefined {
  const length = inputs.find(({ items }) => items.length !== 1)?.items.length ?? 1;
  if (
    inputs.length > 3 ||
    inputs.some(({ items }) => items.length !== length && items.length !== 1)
  )
    return;
  const item = (input: number, i: number) => inputs[input]?.items[i] ?? inputs[input]?.items[0];
  const items = Array.from({ length }, (_, i) => Number(f(item(0, i), item(1, i), item(2, i))) + 0);
  return Small.of(
    items,
    inputs.every(({ isScalar }) => isScalar),
    dtype,
  );
}

const onSmall = (dtype: Small['dtype'], count: number, f: OnItems) => ({
  small:
    (): SmallKernel =>
    (...inputs) =>
      inputs.length === count ? zip(inputs, dtype, f) : undefined,
});

const arithmetic = (kernel: Pairwise, f: OnItems) => plain('T T', kernel, onSmall('int64', 2, f));
const test = (kernel: Pairwise, f: OnItems) => plain('t t', kernel, onSmall('bool', 2, f));

const folding = (kernel: Pairwise, f: OnItems): Operator =>
  plain('T T*', (...xs: Tensor[]) => xs.reduce((a, b) => kernel(a, b)), onSmall('int64', 2, f));

const divide: Pairwise = (a, b) =>
  a.isFloatingPoint() ? a.div(b) : a.div(b, { roundingMode: 'trunc' });

// A plain number takes the short ways for squares and roots.
const power: Pairwise = (x, y) => x.pow(y.ndim === 0 && !y.requiresGrad ? y.item() : y).to(x.dtype);

const bound = (x: Tensor, limit?: Tensor) => limit?.to(x.dtype).reshape([]) ?? null;

export const elementwise: Operators = {
  Abs: unary(rl.abs),
  Acos: unary(rl.acos),
  Acosh: unary((x) => rl.acosh(x)),
  Add: arithmetic(rl.add, (a, b) => a + b),
  And: test(rl.logicalAnd, (a, b) => a && b),
  Asin: unary(rl.asin),
  Asinh: unary((x) => rl.asinh(x)),
  Atan: unary(rl.atan),
  Atanh: unary(rl.atanh),
  BitShift: {
    inputs: 't t',
    build: (a) =>
      a.choice<Pairwise>('direction', { LEFT: rl.bitwiseLeftShift, RIGHT: rl.bitwiseRightShift }),
  },
  BitwiseAnd: plain('t t', rl.bitwiseAnd),
  BitwiseNot: plain('t', rl.bitwiseNot),
  BitwiseOr: plain('t t', rl.bitwiseOr),
  BitwiseXor: plain('t t', rl.bitwiseXor),
  Cast: {
    inputs: 'T',
    moves: true,
    build(a) {
      const dtype = a.dtype('to');
      if (!dtype) throw malformed('the attribute to is missing');
      return (x: Tensor) => x.to(dtype);
    },
    small(a) {
      const dtype = a.dtype('to');
      if (dtype === 'bool') return (x) => zip([x], dtype, (item) => item !== 0);
      return (x) => (dtype === 'int64' ? new Small(x.items, x.isScalar) : undefined);
    },
  },
  CastLike: plain('T d', (x: Tensor, like: Tensor | Small) => x.to(like.dtype), { moves: true }),
  Ceil: unary(rl.ceil),
  Clip: plain('T t:min? t:max?', (x: Tensor, low?: Tensor, high?: Tensor) =>
    low || high ? x.clamp(bound(x, low), bound(x, high)) : x,
  ),
  Cos: unary(rl.cos),
  Cosh: unary(rl.cosh),
  Div: arithmetic(divide, (a, b) => (a - (a % b)) / b),
  Equal: test(rl.eq, (a, b) => a === b),
  Erf: unary(rl.erf),
  Exp: unary(rl.exp),
  Floor: unary(rl.floor),
  Greater: test(rl.gt, (a, b) => a > b),
  GreaterOrEqual: test(rl.ge, (a, b) => a >= b),
  IsInf: {
    inputs: 't',
    build(a) {
      const [negative, positive] = [
        a.flag('detect_negative', true),
        a.flag('detect_positive', true),
      ];
      // NaN equals nothing.
      return (x: Tensor) =>
        x.eq(negative ? -Infinity : NaN).logicalOr(x.eq(positive ? Infinity : NaN));
    },
  },
  IsNaN: plain('t', rl.isnan),
  Less: test(rl.lt, (a, b) => a < b),
  LessOrEqual: test(rl.le, (a, b) => a <= b),
  Log: unary(rl.log),
  Max: folding(rl.maximum, (a, b) => Math.max(a, b)),
  Mean: plain('T T*', (...xs: Tensor[]) => xs.reduce((a, b) => a.add(b)).div(xs.length)),
  Min: folding(rl.minimum, (a, b) => Math.min(a, b)),
  Mod: { inputs: 'T T', build: (a) => (a.flag('fmod') ? rl.fmod : rl.remainder) },
  Mul: arithmetic(rl.mul, (a, b) => a * b),
  Neg: plain(
    'T',
    rl.neg,
    onSmall('int64', 1, (a) => -a),
  ),
  Not: plain(
    't',
    rl.logicalNot,
    onSmall('bool', 1, (a) => !a),
  ),
  Or: test(rl.logicalOr, (a, b) => a || b),
  Pow: plain('T T', power),
  Reciprocal: unary(rl.reciprocal),
  Round: unary(rl.round),
  Sign: unary(rl.sign),
  Sin: unary(rl.sin),
  Sinh: unary(rl.sinh),
  Sqrt: unary(rl.sqrt),
  Sub: arithmetic(rl.sub, (a, b) => a - b),
  Sum: folding(rl.add, (a, b) => a + b),
  Tan: unary(rl.tan),
  Where: plain('t T T', (mask: Tensor, yes: Tensor, no: Tensor) => rl.where(mask, yes, no), {
    small: () => (mask, yes, no) => zip([mask, yes, no], yes.dtype, (m, a, b) => (m ? a : b)),
  }),
  Xor: test(rl.logicalXor, (a, b) => a !== b),
};
