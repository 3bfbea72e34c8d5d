import * as rl from '../../index';
import { range, Small, wrapAxis } from '../values';
import type { Numbers, Operator, Operators } from './operator';

type Tensor = rl.Tensor;

/** Keeps the reduced dimensions. */
type Reducer = (x: Tensor, axes: number[]) => Tensor;

const reducing = (reduce: Reducer): Operator => ({
  inputs: 'T l:axes?',
  build(a) {
    const [keeps, noneMeansNone] = [a.flag('keepdims', true), a.flag('noop_with_empty_axes')];
    return (x: Tensor, given: Numbers = []) => {
      const named = given.length || noneMeansNone ? given : range(0, x.ndim);
      const axes = [...new Set(named.map((axis) => wrapAxis(axis, x.ndim)))];
      // Over no axes, the steps before and after the reduction still happen.
      if (axes.length === 0) return reduce(x.unsqueeze(0), [0]).squeeze(0).to(x.dtype);
      const result = reduce(x, axes).to(x.dtype);
      return keeps ? result : result.squeeze(axes);
    };
  },
});

const sum: Reducer = (x, axes) => x.sum(axes, true);
const asFloat = (x: Tensor) => (x.isFloatingPoint() ? x : x.to('float64'));

/** The extreme of nothing is `identity`, which a cast to an integer turns into its own extreme. */
const extreme = (reduce: Reducer, identity: number): Operator =>
  reducing((x, axes) => {
    if (axes.every((axis) => x.size(axis) > 0)) return reduce(x, axes);
    const shape = x.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
    return rl.full(shape, x.dtype === 'bool' ? identity > 0 : identity);
  });

const locating = (find: (x: Tensor, axis: number, keeps: boolean) => Tensor): Operator => ({
  inputs: 't',
  build(a) {
    const [axis, keeps, last] = [
      a.int('axis', 0),
      a.flag('keepdims', true),
      a.flag('select_last_index'),
    ];
    return (x: Tensor) =>
      last ? rl.sub(x.size(axis) - 1, find(x.flip(axis), axis, keeps)) : find(x, axis, keeps);
  },
});

export const reductions: Operators = {
  ArgMax: locating((x, axis, keeps) => x.argmax(axis, keeps)),
  ArgMin: locating((x, axis, keeps) => x.argmin(axis, keeps)),
  CumSum: {
    inputs: 'T n',
    build(a) {
      const [exclusive, reverse] = [a.flag('exclusive'), a.flag('reverse')];
      return (x: Tensor, axis: number) => {
        let terms = reverse ? x.flip(axis) : x;
        if (exclusive && x.size(axis) > 0) {
          const zeros = rl.zerosLike(terms.narrow(axis, 0, 1));
          terms = rl.cat([zeros, terms.narrow(axis, 0, x.size(axis) - 1)], axis);
        }
        const sums = terms.cumsum(axis).to(x.dtype);
        return reverse ? sums.flip(axis) : sums;
      };
    },
  },
  ReduceL1: reducing((x, axes) => sum(x.abs(), axes)),
  ReduceL2: reducing((x, axes) => asFloat(x).norm(2, axes, true)),
  ReduceLogSum: reducing((x, axes) => sum(x, axes).log()),
  ReduceLogSumExp: extreme((x, axes) => asFloat(x).logsumexp(axes, true), -Infinity),
  ReduceMax: extreme((x, axes) => x.amax(axes, true), -Infinity),
  ReduceMean: reducing((x, axes) => asFloat(x).mean(axes, true)),
  ReduceMin: extreme((x, axes) => x.amin(axes, true), Infinity),
  ReduceProd: {
    ...reducing((x, axes) => axes.reduce((product, axis) => product.prod(axis, true), x)),
    small(a) {
      const [keeps, noneMeansNone] = [a.flag('keepdims', true), a.flag('noop_with_empty_axes')];
      return (x, axes?: Small) =>
        axes || noneMeansNone || x.isScalar
          ? undefined
          : Small.of([x.items.reduce((p, q) => p * q, 1)], !keeps);
    },
  },
  ReduceSum: reducing(sum),
  ReduceSumSquare: reducing((x, axes) => sum(x.square(), axes)),
  TopK: {
    inputs: 'T n:k',
    outputs: 2,
    build(a) {
      const [axis, largest] = [a.int('axis', -1), a.flag('largest', true)];
      a.any('sorted');
      return (x: Tensor, k: number) => [...x.topk(k, axis, largest)];
    },
  },
};
