import * as rl from '../../index';
import type { Attributes } from '../format/attributes';
import { countOf, range } from '../values';
import { padWith } from './layout';
import { type Operators, unary } from './operator';
import { type Geometry, isSymmetric, keepingSize, readGeometry, windowsOf } from './windows';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

interface Pool extends Geometry {
  ceil: boolean;
  /** How far the last window sticks out past the padding, when sizes are rounded up. */
  overhangs: number[];
}

function readPool(a: Attributes): (x: Tensor) => Pool {
  const [geometryOf, kernel, ceil] = [
    readGeometry(a),
    a.numbers('kernel_shape'),
    a.flag('ceil_mode'),
  ];
  return (x) => {
    const geometry = geometryOf(x, kernel, keepingSize(x));
    const { starts, ends, spans, strides } = geometry;
    const overhangs = strides.map((stride, i) => {
      const room = x.size(i + 2) + starts[i] + ends[i] - spans[i];
      const lastStart = Math.ceil(room / stride) * stride;
      // A window that would start in the padding at the end is left out.
      return ceil && lastStart < x.size(i + 2) + starts[i] ? lastStart - room : 0;
    });
    return { ...geometry, ceil, overhangs };
  };
}

/** Whether the core's pools do the job. */
const isUsual = (x: Tensor, pool: Pool): boolean =>
  x.isFloatingPoint() &&
  pool.kernel.length <= 2 &&
  isSymmetric(pool) &&
  pool.starts.every((pad, i) => 2 * pad <= pool.kernel[i]);

/** The windows of `x`, with `inside` in its padding and `outside` past that. */
function paddedWindows(x: Tensor, pool: Pool, inside: number, outside = inside): Tensor {
  const { starts, ends, overhangs } = pool;
  const padded = padWith(x, [...starts, ...ends], inside);
  return windowsOf(padWith(padded, [...starts.map(() => 0), ...overhangs], outside), pool);
}

const windowAxes = ({ kernel }: Pool) => range(-kernel.length, 0);

/** The place of each element in the flattened tensor, whose spatial dimensions may be column-major. */
function placesIn({ shape }: Tensor, columnMajor: boolean): Tensor {
  const all = rl.arange(countOf(shape));
  if (!columnMajor) return all.view(shape);
  const order = [0, 1, ...range(2, shape.length).reverse()];
  return all.view(order.map((axis) => shape[axis])).permute(order);
}

export const pooling: Operators = {
  AveragePool: {
    inputs: 'T',
    build(a) {
      const [poolOf, countsPadding] = [readPool(a), a.flag('count_include_pad')];
      return (x: Tensor) => {
        const pool = poolOf(x);
        const { kernel, strides, starts, dilations, ceil } = pool;
        if (isUsual(x, pool) && dilations.every((dilation) => dilation === 1)) {
          const average = kernel.length === 1 ? F.avgPool1d : F.avgPool2d;
          return average(x, kernel, strides, starts, ceil, countsPadding);
        }
        const ones = x.newOnes([1, 1, ...x.shape.slice(2)]);
        const counts = paddedWindows(ones, pool, Number(countsPadding), 0).sum(windowAxes(pool));
        return paddedWindows(x, pool, 0).sum(windowAxes(pool)).div(counts);
      };
    },
  },
  GlobalAveragePool: unary((x) => x.mean(range(2, x.ndim), true)),
  GlobalMaxPool: unary((x) => x.amax(range(2, x.ndim), true)),
  LpPool: {
    inputs: 'T',
    since: 2,
    build(a) {
      const [poolOf, p] = [readPool(a), a.int('p', 2)];
      return (x: Tensor) => {
        const pool = poolOf(x);
        return paddedWindows(x, pool, 0).norm(p, windowAxes(pool));
      };
    },
  },
  MaxPool: {
    inputs: 'T',
    outputs: 2,
    build(a, { wants }) {
      const [poolOf, columnMajor] = [readPool(a), a.flag('storage_order')];
      return (x: Tensor) => {
        const pool = poolOf(x);
        const { kernel, strides, starts, dilations, ceil } = pool;
        if (isUsual(x, pool) && !wants(1)) {
          return kernel.length === 1
            ? F.maxPool1d(x, kernel, strides, starts, dilations, ceil)
            : F.maxPool2d(x, kernel, strides, starts, dilations, ceil);
        }
        const flat = (y: Tensor, fill: number) =>
          paddedWindows(y, pool, fill).flatten(-kernel.length);
        const { values, indices } = flat(x.isFloatingPoint() ? x : x.to('float32'), -Infinity).max(
          -1,
          true,
        );
        const places = wants(1)
          ? flat(placesIn(x, columnMajor), -1).gather(-1, indices)
          : undefined;
        return [values.squeeze(-1).to(x.dtype), places?.squeeze(-1)];
      };
    },
  },
};
