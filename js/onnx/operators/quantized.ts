import { integerMatmul, quantizeDynamic } from '../../generated/internal';
import type * as rl from '../../index';
import { demand } from '../errors';
import type { Attributes } from '../format/attributes';
import { along, countOf } from '../values';
import { convolve, readConvolution } from './convolution';
import { padWith } from './layout';
import { type Operators, plain } from './operator';
import { windowsOf } from './windows';

type Tensor = rl.Tensor;

const LIMITS: Partial<Record<rl.DType, [number, number]>> = {
  uint8: [0, 255],
  int8: [-128, 127],
  int16: [-32768, 32767],
};

/** Rounds `steps`, moves them by the zero point and saturates. */
function toIntegers(steps: Tensor, zero: Tensor | undefined, dtype: rl.DType): Tensor {
  const limits = LIMITS[dtype];
  demand(limits, 'DTYPE', () => `cannot quantize to ${dtype}`);
  return steps
    .to('float32')
    .round()
    .add(zero ?? 0)
    .clamp(...limits)
    .to(dtype);
}

const centred = (x: Tensor, zero: Tensor | undefined, dtype: rl.DType): Tensor =>
  zero ? x.to(dtype).sub(zero) : x.to(dtype);

/** Lays a scale or a zero point over `x`: one for all, one for each entry of an axis, or one for each block. */
function readSpread(a: Attributes): (setting: Tensor, x: Tensor) => Tensor {
  const [axis, block] = [a.int('axis', 1), a.int('block_size', 0)];
  return (setting, x) => {
    if (setting.numel() === 1) return setting.reshape([]);
    if (!block) return along(setting, axis, x.ndim);
    return setting.repeatInterleave(block, axis).narrow(axis, 0, x.size(axis));
  };
}

const byRow = (setting: Tensor) =>
  setting.ndim === 1 && setting.numel() > 1 ? setting.unsqueeze(1) : setting;

/** Whether the core's product takes these. */
export const suitsKernel = (x: Tensor, y: Tensor, xZero?: Tensor, yZero?: Tensor): boolean =>
  x.ndim >= 1 &&
  y.ndim === 2 &&
  (!xZero || xZero.numel() === 1 || (x.ndim === 2 && xZero.ndim === 1)) &&
  (!yZero || yZero.ndim <= 1);

export function integerProduct(x: Tensor, y: Tensor, xZero?: Tensor, yZero?: Tensor): Tensor {
  if (suitsKernel(x, y, xZero, yZero)) return integerMatmul(x, y, xZero, yZero);
  // float64 holds any such sum exactly.
  return centred(x, xZero && byRow(xZero), 'float64')
    .matmul(centred(y, yZero, 'float64'))
    .to('int32');
}

function readIntegerConvolution(a: Attributes) {
  const { groups, geometryOf } = readConvolution(a);
  return (x: Tensor, weight: Tensor, xZero?: Tensor, weightZero?: Tensor): Tensor => {
    const geometry = geometryOf(x, weight);
    const rank = geometry.kernel.length;
    const terms = countOf(weight.shape.slice(1));
    if (groups > 1) {
      // Each product is below 2^16, so float32 is exact for a few hundred of them.
      const dtype = weight.size(1) === 1 && terms <= 256 ? 'float32' : 'float64';
      const filters = centred(weight, weightZero && along(weightZero, 0, weight.ndim), dtype);
      return convolve(centred(x, xZero, dtype), filters, null, geometry, groups)
        .round()
        .to('int32');
    }
    const padded = padWith(x, [...geometry.starts, ...geometry.ends], xZero?.item() ?? 0);
    const windows = windowsOf(padded, geometry);
    const places = [x.size(0), ...windows.shape.slice(2, -rank)];
    const patches = windows.movedim(1, rank + 1).reshape([countOf(places), terms]);
    const sums = integerMatmul(
      weight.reshape([weight.size(0), terms]),
      patches.t(),
      weightZero,
      xZero,
    );
    return sums.view([weight.size(0), ...places]).transpose(0, 1);
  };
}

export const quantized: Operators = {
  ConvInteger: { inputs: 't t t? t?', build: readIntegerConvolution },
  DequantizeLinear: {
    inputs: 't t t?',
    build(a) {
      const [spread, dtype] = [readSpread(a), a.dtype('output_dtype')];
      return (x: Tensor, scale: Tensor, zero?: Tensor) =>
        centred(x, zero && spread(zero, x), 'float32')
          .mul(spread(scale, x))
          .to(dtype ?? scale.dtype);
    },
  },
  DynamicQuantizeLinear: plain('t', (x: Tensor) => [...quantizeDynamic(x.detach())], {
    outputs: 3,
  }),
  MatMulInteger: plain('t t t? t?', integerProduct),
  QLinearConv: {
    inputs: 't t t t t t t t t?',
    build(a) {
      const integerConvolution = readIntegerConvolution(a);
      return (...inputs: Tensor[]) => {
        const [x, xScale, xZero, weight, weightScale, weightZero, scale, zero, bias] = inputs;
        const sums = integerConvolution(x, weight, xZero, weightZero);
        const factors = along(xScale.mul(weightScale).div(scale), 1, x.ndim);
        return toIntegers(
          (bias ? sums.add(along(bias, 1, x.ndim)) : sums).mul(factors),
          zero,
          zero.dtype,
        );
      };
    },
  },
  QLinearMatMul: plain('t t t t t t t t', (...inputs: Tensor[]) => {
    const [x, xScale, xZero, y, yScale, yZero, scale, zero] = inputs;
    const factors = byRow(xScale).to('float32').mul(yScale).div(scale);
    return toIntegers(integerProduct(x, y, xZero, yZero).mul(factors), zero, zero.dtype);
  }),
  QuantizeLinear: {
    inputs: 't t t?',
    build(a) {
      const [spread, dtype] = [readSpread(a), a.dtype('output_dtype')];
      return (x: Tensor, scale: Tensor, zero?: Tensor) =>
        toIntegers(
          x.detach().div(spread(scale, x)),
          zero && spread(zero, x),
          zero?.dtype ?? dtype ?? 'uint8',
        );
    },
  },
};
