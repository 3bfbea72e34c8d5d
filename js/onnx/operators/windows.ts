// The geometry that convolutions and pools share.
import type { Tensor } from '../../index';
import { demand, listed } from '../errors';
import type { Attributes } from '../format/attributes';
import { range, sliceAxis } from '../values';
import type { Numbers } from './operator';

/** Each list has an item for each spatial dimension. */
export interface Geometry {
  kernel: number[];
  strides: number[];
  dilations: number[];
  /** The padding before and after. */
  starts: number[];
  ends: number[];
  /** How far a window reaches, with its dilation. */
  spans: number[];
}

/** How much padding keeps the size, along dimension `i`. */
export type SamePadding = (geometry: Geometry, i: number) => number;

/** Reads the attributes. `same` applies where `auto_pad` asks for it, or where `forced`. */
export function readGeometry(a: Attributes, forced = false) {
  const auto = a.choice('auto_pad', {
    NOTSET: null,
    VALID: null,
    SAME_UPPER: Math.floor,
    SAME_LOWER: Math.ceil,
  });
  const half = auto ?? (forced ? Math.ceil : null);
  const given = ['strides', 'dilations', 'pads'].map((name) => a.numbers(name, null));
  return (x: Tensor, kernel: Numbers, same: SamePadding): Geometry => {
    const rank = kernel.length;
    const [strides, dilations] = given.map((list): number[] => list ?? Array(rank).fill(1));
    const pads: number[] = given[2] ?? Array(2 * rank).fill(0);
    const lengths = [x.ndim - 2, strides.length, dilations.length, pads.length / 2];
    demand(
      rank > 0 &&
        lengths.every((length) => length === rank) &&
        Math.min(...kernel, ...strides, ...dilations) > 0,
      'SHAPE',
      () =>
        `the kernel ${listed(kernel)}, strides ${listed(strides)}, dilations ${listed(dilations)} and pads ${listed(pads)} do not suit the input ${listed(x.shape)}`,
    );
    const spans = kernel.map((size, i) => (size - 1) * dilations[i] + 1);
    const geometry = {
      kernel: [...kernel],
      strides,
      dilations,
      spans,
      starts: pads.slice(0, rank),
      ends: pads.slice(rank),
    };
    if (!half) return geometry;
    const totals = range(0, rank).map((i) => same(geometry, i));
    const starts = totals.map((total) => half(total / 2));
    return { ...geometry, starts, ends: totals.map((total, i) => total - starts[i]) };
  };
}

/** For windows that slide over `x`. */
export const keepingSize =
  (x: Tensor): SamePadding =>
  ({ strides, spans }, i) => {
    const size = x.size(i + 2);
    return Math.max((Math.ceil(size / strides[i]) - 1) * strides[i] + spans[i] - size, 0);
  };

export const isSymmetric = ({ starts, ends }: Geometry): boolean =>
  starts.every((start, i) => start === ends[i] && start >= 0);

/** A view `[batch, channels, ...places, ...kernel]` of the windows of an input that is padded already. */
export const windowsOf = (padded: Tensor, { spans, strides, dilations }: Geometry): Tensor =>
  spans.reduce((view, span, i) => {
    const windows = view.unfold(i + 2, span, strides[i]);
    return sliceAxis(windows, windows.ndim - 1, `::${dilations[i]}`);
  }, padded);
