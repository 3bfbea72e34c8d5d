import * as rl from '../../index';
import { demand } from '../errors';
import type { Attributes } from '../format/attributes';
import { along, countOf } from '../values';
import { padWith } from './layout';
import type { Numbers, Operators } from './operator';
import { type Geometry, isSymmetric, keepingSize, readGeometry, windowsOf } from './windows';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

function ofRank<T>(choices: T[], { kernel }: Geometry): T {
  demand(kernel.length <= choices.length, 'SHAPE', () => 'it takes up to 3 spatial dimensions');
  return choices[kernel.length - 1];
}

export function convolve(
  x: Tensor,
  weight: Tensor,
  bias: Tensor | null,
  geometry: Geometry,
  groups: number,
): Tensor {
  const { strides, dilations, starts, ends } = geometry;
  const conv = ofRank([F.conv1d, F.conv2d, F.conv3d], geometry);
  if (isSymmetric(geometry)) return conv(x, weight, bias, strides, starts, dilations, groups);
  return conv(padWith(x, [...starts, ...ends], 0), weight, bias, strides, 0, dilations, groups);
}

export function readConvolution(a: Attributes) {
  const geometryOf = readGeometry(a);
  a.any('kernel_shape');
  return {
    groups: a.int('group', 1),
    geometryOf: (x: Tensor, weight: Tensor) => geometryOf(x, weight.shape.slice(2), keepingSize(x)),
  };
}

export const convolution: Operators = {
  Col2Im: {
    inputs: 'T l l',
    build(a) {
      const geometryOf = readGeometry(a);
      return (columns: Tensor, sizes: Numbers, block: Numbers) => {
        const geometry = geometryOf(rl.empty([0, 0, ...sizes]), block, () => 0);
        const { starts, ends } = geometry;
        const padded = sizes.map((size, i) => size + starts[i] + ends[i]);
        // Each element is added where the same windows would have read it.
        const places = windowsOf(rl.arange(countOf(padded)).view([1, 1, ...padded]), geometry);
        const order = places
          .reshape([-1, countOf(block)])
          .t()
          .reshape([-1]);
        const [batch, channels] = [columns.size(0), columns.size(1) / countOf(block)];
        const sums = columns
          .newZeros([batch, channels, countOf(padded)])
          .indexAdd(2, order, columns.reshape([batch, channels, order.numel()]));
        return padWith(
          sums.view([batch, channels, ...padded]),
          [...starts, ...ends].map((pad) => -pad),
          0,
        );
      };
    },
  },
  Conv: {
    inputs: 'T W B?',
    build(a) {
      const { groups, geometryOf } = readConvolution(a);
      return (x: Tensor, weight: Tensor, bias?: Tensor) =>
        convolve(x, weight, bias ?? null, geometryOf(x, weight), groups);
    },
  },
  ConvTranspose: {
    inputs: 'T W B?',
    build(a) {
      const [groups, extras, wanted] = [
        a.int('group', 1),
        a.numbers('output_padding', null),
        a.numbers('output_shape', null),
      ];
      const geometryOf = readGeometry(a, wanted !== null);
      a.any('kernel_shape');
      return (x: Tensor, weight: Tensor, bias?: Tensor) => {
        const kernel = weight.shape.slice(2);
        const extra = extras ?? kernel.map(() => 0);
        const geometry = geometryOf(x, kernel, ({ strides, spans }, i) => {
          const whole = strides[i] * (x.size(i + 2) - 1) + extra[i] + spans[i];
          return whole - (wanted?.at(i - kernel.length) ?? x.size(i + 2) * strides[i]);
        });
        const { strides, dilations, starts, ends } = geometry;
        const conv = ofRank([F.convTranspose1d, F.convTranspose2d, F.convTranspose3d], geometry);
        if (isSymmetric(geometry) && extra.every((size, i) => size < strides[i])) {
          return conv(x, weight, bias ?? null, strides, starts, extra, groups, dilations);
        }
        const whole = conv(x, weight, null, strides, 0, 0, groups, dilations);
        const result = padWith(
          whole,
          [...starts.map((pad) => -pad), ...ends.map((pad, i) => extra[i] - pad)],
          0,
        );
        return bias ? result.add(along(bias, 1, x.ndim)) : result;
      };
    },
  },
};
