import * as rl from '../../index';
import { demand, listed } from '../errors';
import type { Attributes } from '../format/attributes';
import { along, range, Small, wrapAxis } from '../values';
import { type Operators, plain } from './operator';

type Tensor = rl.Tensor;

/** Indices that may count from the end of a dimension of `size`, as int64 that count from its start. */
function fromStart(indices: Tensor, size: number): Tensor {
  const wide = indices.to('int64');
  return rl.where(wide.lt(0), wide.add(size), wide);
}

const reductionOf = (a: Attributes) =>
  a.choice('reduction', { none: null, add: 'sum', mul: 'prod', max: 'amax', min: 'amin' } as const);

type Reduction = ReturnType<typeof reductionOf>;

const scatter = (x: Tensor, axis: number, at: Tensor, updates: Tensor, reduction: Reduction) =>
  reduction ? x.scatterReduce(axis, at, updates, reduction) : x.scatter(axis, at, updates);

function scatterND(x: Tensor, indices: Tensor, updates: Tensor, reduction: Reduction): Tensor {
  const items = indices.unbind(-1);
  if (!reduction) return x.clone().indexPut_(items, updates);
  const places = rl
    .arange(x.numel())
    .view(x.shape)
    .index(...items);
  demand(
    `${places.shape}` === `${updates.shape}`,
    'SHAPE',
    () => `the updates must have the shape ${listed(places.shape)}`,
  );
  return scatter(x.reshape([-1]), 0, places.reshape([-1]), updates.reshape([-1]), reduction).view(
    x.shape,
  );
}

export const indexing: Operators = {
  Compress: {
    inputs: 'T t',
    build(a) {
      const axis = a.int('axis', null);
      return (x: Tensor, keep: Tensor) => x.take(keep.nonzero().reshape([-1]), axis);
    },
  },
  Gather: {
    inputs: 'W t',
    build(a) {
      const axis = a.int('axis', 0);
      return (x: Tensor, indices: Tensor) => x.take(indices, axis);
    },
    small(a) {
      const isFirst = [0, -1].includes(a.int('axis', 0));
      // An index out of range gives undefined, which is not Small, and so meets the kernel's error.
      return (x, { items, isScalar }) =>
        isFirst && !x.isScalar
          ? Small.of(
              items.map((i) => x.items.at(i) as number),
              isScalar,
              x.dtype,
            )
          : undefined;
    },
  },
  GatherElements: {
    inputs: 'T t',
    build(a) {
      const axis = a.int('axis', 0);
      return (x: Tensor, indices: Tensor) => x.gather(axis, fromStart(indices, x.size(axis)));
    },
  },
  GatherND: {
    inputs: 'W t',
    build(a) {
      const batchDims = a.int('batch_dims', 0);
      return (x: Tensor, indices: Tensor) => {
        const batches = range(0, wrapAxis(batchDims, x.ndim)).map((axis) =>
          along(rl.arange(x.size(axis)), axis, indices.ndim - 1),
        );
        return x.index(...batches, ...indices.unbind(-1));
      };
    },
  },
  NonZero: plain('t', (x: Tensor) => x.nonzero().t()),
  OneHot: {
    inputs: 't n t',
    build(a, { opset }) {
      const axis = a.int('axis', -1);
      return (indices: Tensor, depth: number, values: Tensor) => {
        const count = Math.trunc(depth);
        const hot = fromStart(indices, opset < 11 ? 0 : count).unsqueeze(axis);
        const isHot = hot.eq(along(rl.arange(count), axis, hot.ndim));
        return rl.where(isHot, values.select(0, 1), values.select(0, 0));
      };
    },
  },
  ScatterElements: {
    inputs: 'T t T',
    build(a) {
      const [axis, reduction] = [a.int('axis', 0), reductionOf(a)];
      return (x: Tensor, indices: Tensor, updates: Tensor) =>
        scatter(x, axis, fromStart(indices, x.size(axis)), updates, reduction);
    },
  },
  ScatterND: {
    inputs: 'T t T',
    build(a) {
      const reduction = reductionOf(a);
      return (x: Tensor, indices: Tensor, updates: Tensor) =>
        scatterND(x, indices, updates, reduction);
    },
  },
  Trilu: {
    inputs: 'T n?',
    build(a) {
      const keep = a.flag('upper', true) ? rl.triu : rl.tril;
      return (x: Tensor, diagonal = 0) => keep(x, diagonal);
    },
  },
};
