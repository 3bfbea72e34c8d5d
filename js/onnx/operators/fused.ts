// What graph/fuse.ts puts in place of spelled-out layers. Shapes are not known at load, so each of
// these falls back on the long way where the core's fused op does not apply.
import { integerMatmul } from '../../generated/internal';
import * as rl from '../../index';
import { overAxis } from './activations';
import { normalize } from './normalization';
import { type Operator, type Operators, plain } from './operator';
import { integerProduct, suitsKernel } from './quantized';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

const norm = (centres: boolean): Operator => ({
  inputs: 'T W? B?',
  build(a) {
    const [axes, eps] = [a.numbers('axes'), a.float('eps')];
    return (x: Tensor, weight?: Tensor, bias?: Tensor) =>
      normalize(x, axes, centres, eps, weight, bias);
  },
});

function integerLinear(
  x: Tensor,
  weight: Tensor,
  xZero: Tensor | undefined,
  zero: Tensor | undefined,
  scale: Tensor,
  bias?: Tensor,
): Tensor {
  const isByColumn = scale.ndim <= 1 && [1, weight.size(-1)].includes(scale.numel());
  if (!isByColumn || scale.requiresGrad || !suitsKernel(x, weight, xZero, zero)) {
    const scaled = integerProduct(x, weight, xZero, zero).to('float32').mul(scale);
    return bias ? scaled.add(bias) : scaled;
  }
  if (bias?.requiresGrad) return integerMatmul(x, weight, xZero, zero, scale).add(bias);
  return integerMatmul(x, weight, xZero, zero, scale, bias);
}

/** Whether adding `mask` leaves the scores of `query` and the transposed `keys` their shape. */
function fitsScores(mask: Tensor, query: Tensor, keys: Tensor): boolean {
  const scores = [...query.shape.slice(0, -1), keys.size(-1)];
  return (
    mask.ndim <= scores.length &&
    mask.shape.every((size, i) => size === 1 || size === scores.at(i - mask.ndim))
  );
}

export const fused: Operators = {
  DotProductAttention: {
    inputs: 'T T T T?',
    build(a, { opset }) {
      const [scale, axis, guarded] = [a.float('scale'), a.int('axis'), a.flag('guarded')];
      return (query: Tensor, keys: Tensor, values: Tensor, mask?: Tensor) => {
        const rank = query.ndim;
        const isUsual =
          rank >= 2 && keys.ndim === rank && values.ndim === rank && [-1, rank - 1].includes(axis);
        if (isUsual && query.dtype === values.dtype && (!mask || fitsScores(mask, query, keys))) {
          return F.scaledDotProductAttention(
            query,
            keys.transpose(-1, -2),
            values,
            mask,
            0,
            false,
            scale,
          );
        }
        const scores = query.matmul(keys).mul(scale);
        const weights = overAxis(
          (x, at) => x.softmax(at),
          mask ? scores.add(mask) : scores,
          axis,
          opset,
        );
        return (guarded ? weights.nanToNum() : weights).to(values.dtype).matmul(values);
      };
    },
  },
  IntegerLinear: plain('t t t? t? T B?', integerLinear),
  LayerNorm: norm(true),
  Linear: plain('T W B', (x: Tensor, weight: Tensor, bias: Tensor) =>
    F.linear(x, weight.t(), bias),
  ),
  RMSNorm: norm(false),
};
