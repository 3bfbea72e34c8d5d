import * as rl from '../../index';
import { demand, listed } from '../errors';
import { countOf, type Datum, range, Small, sliceAxis, wrapAxis } from '../values';
import { type Numbers, type Operator, type Operators, plain } from './operator';

type Tensor = rl.Tensor;

const moves = true;

const isOnlyAxis = (axes?: Small) => axes?.items.length === 1 && [0, -1].includes(axes.items[0]);

/** Where a slice starts, and where it stops short of. Unlike in Python, a start always clamps inwards. */
function sliceBounds(size: number, start: number, end: number, step: number): [number, number] {
  const place = (at: number, least: number, most: number) =>
    Math.min(Math.max(at < 0 ? at + size : at, least), most);
  if (step > 0) return [place(start, 0, size), place(end, 0, size)];
  return [place(start, 0, size - 1), place(end, -1, size - 1)];
}

function slice(x: Tensor, starts: Numbers, ends: Numbers, axes?: Numbers, steps?: Numbers): Tensor {
  const agree = [ends, axes, steps].every((list) => !list || list.length === starts.length);
  demand(agree, 'SHAPE', () => 'starts, ends, axes and steps must be equally long');
  return starts.reduce((part, first, i) => {
    const axis = wrapAxis(axes?.[i] ?? i, x.ndim);
    const step = steps?.[i] ?? 1;
    const [start, end] = sliceBounds(part.size(axis), first, ends[i], step);
    if (step === 1) return part.narrow(axis, start, Math.max(end - start, 0));
    return sliceAxis(part, axis, `${start}:${end < 0 ? '' : end}:${step}`);
  }, x);
}

function expand(x: Tensor, sizes: Numbers): Tensor {
  const { shape } = x;
  const rank = Math.max(shape.length, sizes.length);
  demand(
    sizes.every((size) => size >= 0),
    'SHAPE',
    () => `cannot expand to ${listed(sizes)}`,
  );
  const sizeAt = (i: number) =>
    (sizes.at(i) ?? 1) === 1 ? (shape.at(i) ?? 1) : (sizes.at(i) as number);
  return x.expand(range(-rank, 0).map(sizeAt));
}

/** Where the elements at the places `i` come from, in a dimension of `size`. */
type Source = (i: Tensor, size: number) => Tensor;

const SOURCES: Record<string, Source | null> = {
  constant: null,
  reflect(i, size) {
    const phase = i.remainder(Math.max(2 * size - 2, 1));
    return phase.minimum(rl.sub(2 * size - 2, phase));
  },
  edge: (i, size) => i.clamp(0, size - 1),
  wrap: (i, size) => i.remainder(size),
};

/** Pads the last dimensions with `value`. `pads` has all their starts and then all their ends. */
export function padWith(x: Tensor, pads: Numbers, value: number): Tensor {
  if (pads.every((pad) => pad === 0)) return x;
  const count = pads.length / 2;
  const pairs = range(0, count)
    .reverse()
    .flatMap((i) => [pads[i], pads[count + i]]);
  return rl.nn.functional.pad(x, pairs, 'constant', value);
}

const pad: Operator = {
  inputs: 'T l:pads n:value? l?',
  since: 2,
  build(a) {
    const source = a.choice('mode', SOURCES);
    return (x: Tensor, given: Numbers, value = 0, axes: Numbers = range(0, x.ndim)) => {
      const rank = x.ndim;
      demand(
        given.length === 2 * axes.length,
        'SHAPE',
        () => `${listed(given)} does not pad ${axes.length} axes`,
      );
      const pads: number[] = Array(2 * rank).fill(0);
      for (const [i, axis] of axes.entries()) {
        pads[wrapAxis(axis, rank)] = given[i];
        pads[wrapAxis(axis, rank) + rank] = given[i + axes.length];
      }
      if (!source) return padWith(x, pads, value);
      const cropped = padWith(
        x,
        pads.map((size) => Math.min(size, 0)),
        0,
      );
      return cropped.shape.reduce((part, size, axis) => {
        const edge = (start: number, count: number) =>
          part.indexSelect(axis, source(rl.arange(Math.max(count, 0)).add(start), size));
        const [before, after] = [pads[axis], pads[axis + rank]];
        if (before <= 0 && after <= 0) return part;
        return rl.cat([edge(-before, before), part, edge(size, after)], axis);
      }, cropped);
    };
  },
};

// In the order DCR the blocks lie outside the channels, and in CRD inside them.
const blockOrder = { DCR: true, CRD: false };

export const layout: Operators = {
  Concat: {
    inputs: 'T T*',
    since: 4,
    moves,
    build(a) {
      const axis = a.int('axis');
      return (...xs: Tensor[]) => rl.cat(xs, axis);
    },
    small(a) {
      const isFirst = [0, -1].includes(a.int('axis'));
      return (...xs) =>
        isFirst && !xs.some((x) => x.isScalar)
          ? Small.of(
              xs.flatMap((x) => x.items),
              false,
              xs[0].dtype,
            )
          : undefined;
    },
  },
  DepthToSpace: {
    inputs: 'T',
    build(a) {
      const [b, outside] = [a.int('blocksize'), a.choice('mode', blockOrder)];
      return (x: Tensor) => {
        const [n, depth, h, w] = x.shape;
        const c = depth / b / b;
        const blocks = outside
          ? x.reshape([n, b, b, c, h, w]).permute(0, 3, 4, 1, 5, 2)
          : x.reshape([n, c, b, b, h, w]).permute(0, 1, 4, 2, 5, 3);
        return blocks.reshape([n, c, h * b, w * b]);
      };
    },
  },
  Expand: plain('T l', expand, { moves }),
  Flatten: {
    inputs: 'T',
    moves,
    build(a) {
      const axis = a.int('axis', 1);
      return (x: Tensor) => {
        const cut = axis === x.ndim ? axis : wrapAxis(axis, x.ndim);
        return x.reshape([countOf(x.shape.slice(0, cut)), countOf(x.shape.slice(cut))]);
      };
    },
  },
  Identity: plain('T', (x: Tensor) => x, { moves, small: () => (x) => x }),
  Pad: pad,
  Reshape: {
    inputs: 'T l',
    since: 5,
    moves,
    build(a) {
      const keepsZeros = a.flag('allowzero');
      return (x: Tensor, sizes: Numbers) =>
        x.reshape(sizes.map((size, axis) => (size === 0 && !keepsZeros ? x.size(axis) : size)));
    },
    small:
      () =>
      (x, { items: sizes }) => {
        const count = x.items.length;
        const fits =
          sizes.length === 1
            ? sizes[0] === -1 || sizes[0] === count
            : sizes.length === 0 && count === 1;
        return fits ? new Small(x.items, sizes.length === 0, x.dtype) : undefined;
      },
  },
  Shape: {
    inputs: 'd',
    build(a) {
      const [start, end] = [a.int('start', 0), a.int('end', Infinity)];
      return (x: Datum) => new Small(x.shape.slice(start, end));
    },
  },
  Size: plain('d', (x: Datum) => new Small([countOf(x.shape)], true)),
  Slice: plain('T l:starts l:ends l:axes? l?', slice, {
    moves,
    small: () => (x, starts, ends, axes?: Small, steps?: Small) => {
      const isSimple = `${steps?.items ?? 1}` === '1' && (!axes || isOnlyAxis(axes));
      if (!isSimple || x.isScalar || starts.items.length !== 1 || ends.items.length !== 1) return;
      return new Small(x.items.slice(starts.items[0], ends.items[0]), false, x.dtype);
    },
  }),
  SpaceToDepth: {
    inputs: 'T',
    build(a) {
      const [b, outside] = [a.int('blocksize'), a.choice('mode', blockOrder)];
      return (x: Tensor) => {
        const [n, c, h, w] = x.shape;
        const blocks = x.reshape([n, c, h / b, b, w / b, b]);
        const order = outside ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 5, 2, 4];
        return blocks.permute(order).reshape([n, c * b * b, h / b, w / b]);
      };
    },
  },
  Split: {
    inputs: 'T l:split?',
    outputs: Infinity,
    moves,
    build(a, { outputs }) {
      const axis = a.int('axis', 0);
      a.any('num_outputs');
      return (x: Tensor, sizes?: Numbers) => {
        const size = x.size(axis);
        const each = Math.ceil(size / outputs);
        const even = range(0, outputs).map((i) => Math.max(Math.min(each, size - i * each), 0));
        return x.split(sizes?.length ? [...sizes] : even, axis);
      };
    },
  },
  Squeeze: plain(
    'T l:axes?',
    (x: Tensor, axes: Numbers = []) => {
      demand(
        axes.every((axis) => x.size(axis) === 1),
        'SHAPE',
        () => `cannot squeeze ${listed(axes)} out of ${listed(x.shape)}`,
      );
      return axes.length ? x.squeeze([...axes]) : x.squeeze();
    },
    {
      moves,
      small: () => (x, axes?: Small) =>
        x.items.length === 1 && (!axes || (!x.isScalar && isOnlyAxis(axes)))
          ? new Small(x.items, true, x.dtype)
          : undefined,
    },
  ),
  Tile: plain('T l', (x: Tensor, repeats: Numbers) => x.repeat([...repeats]), { since: 6 }),
  Transpose: {
    inputs: 'T',
    moves,
    build(a) {
      const order = a.numbers('perm', null);
      return (x: Tensor) => x.permute(order ?? range(0, x.ndim).reverse());
    },
  },
  Unsqueeze: plain(
    'T l:axes',
    (x: Tensor, axes: Numbers) => {
      const places = axes.map((axis) => wrapAxis(axis, x.ndim + axes.length));
      return places.sort((p, q) => p - q).reduce((wider, axis) => wider.unsqueeze(axis), x);
    },
    {
      moves,
      small: () => (x, axes) =>
        x.isScalar && isOnlyAxis(axes) ? new Small(x.items, false, x.dtype) : undefined,
    },
  ),
};
