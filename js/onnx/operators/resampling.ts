import * as rl from '../../index';
import { demand } from '../errors';
import type { Attributes } from '../format/attributes';
import { along, range, wrapAxis } from '../values';
import type { Numbers, Operators } from './operator';

type Tensor = rl.Tensor;

const F = rl.nn.functional;

/** One axis of a resize. `start` and `end` are its region of interest, as fractions. */
interface Axis {
  axis: number;
  size: number;
  resized: number;
  scale: number;
  start: number;
  end: number;
}

/** Where in the input the places `x` of the output lie. */
type Coordinates = (x: Tensor, axis: Axis) => Tensor;

const halfPixel: Coordinates = (x, { scale }) => x.add(0.5).div(scale).sub(0.5);

const COORDINATES: Record<string, Coordinates> = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (x, axis) =>
    halfPixel(x, axis).add((axis.size - axis.resized / axis.scale) / 2),
  pytorch_half_pixel: (x, axis) => (axis.resized > 1 ? halfPixel(x, axis) : x),
  align_corners: (x, { size, scale }) =>
    size * scale > 1 ? x.mul(size - 1).div(size * scale - 1) : x,
  asymmetric: (x, { scale }) => x.div(scale),
  tf_half_pixel_for_nn: (x, { scale }) => x.add(0.5).div(scale),
  tf_crop_and_resize: (x, { size, resized, start, end }) =>
    resized > 1
      ? x
          .mul((end - start) * (size - 1))
          .div(resized - 1)
          .add(start * (size - 1))
      : x.add(((start + end) * (size - 1)) / 2),
};

const ROUNDINGS: Record<string, (x: Tensor) => Tensor> = {
  round_prefer_floor: (x) => x.sub(0.5).ceil(),
  round_prefer_ceil: (x) => x.add(0.5).floor(),
  floor: (x) => x.floor(),
  ceil: (x) => x.ceil(),
};

/** The weight of an element at the distance `d`, which is 0 from `reach` on. */
interface Filter {
  reach: number;
  weigh(d: Tensor): Tensor;
}

const LINEAR: Filter = { reach: 1, weigh: (d) => rl.sub(1, d).relu() };

const cubic = (a: number): Filter => ({
  reach: 2,
  weigh(d) {
    const near = d
      .mul(a + 2)
      .sub(a + 3)
      .mul(d.square())
      .add(1);
    const far = d.sub(5).mul(d).add(8).mul(d).sub(4).mul(a);
    return rl.where(d.le(1), near, rl.where(d.lt(2), far, 0));
  },
});

function readResizer(a: Attributes, isOld: boolean) {
  const coordinates = isOld
    ? COORDINATES.asymmetric
    : a.choice('coordinate_transformation_mode', COORDINATES);
  const round = isOld ? ROUNDINGS.floor : a.choice('nearest_mode', ROUNDINGS);
  const filter = a.choice('mode', {
    nearest: null,
    linear: LINEAR,
    cubic: cubic(a.float('cubic_coeff_a', -0.75)),
  });
  const [antialias, excludesOutside] = [a.flag('antialias'), a.flag('exclude_outside')];
  const beyond = a.float('extrapolation_value', 0);
  const crops = coordinates === COORDINATES.tf_crop_and_resize;

  function filtered(x: Tensor, at: Tensor, { axis, size, scale }: Axis, { reach, weigh }: Filter) {
    const squeeze = antialias ? Math.min(scale, 1) : 1;
    const half = Math.ceil(reach / squeeze);
    const taps = at.floor().add(rl.arange(1 - half, half + 1).unsqueeze(1));
    let weights = weigh(taps.sub(at).abs().mul(squeeze));
    if (excludesOutside) weights = weights.mul(taps.ge(0).logicalAnd(taps.lt(size)));
    const shares = weights.div(weights.sum(0)).to(x.dtype).unbind();
    const sources = taps
      .clamp(0, size - 1)
      .to('int64')
      .unbind();
    const term = (i: number) => x.indexSelect(axis, sources[i]).mul(along(shares[i], axis, x.ndim));
    const sum = term(0);
    for (let i = 1; i < sources.length; i++) rl.scope(() => sum.add_(term(i)));
    return sum;
  }

  function resizeAxis(x: Tensor, axis: Axis): Tensor {
    const at = coordinates(rl.arange(axis.resized, { dtype: 'float64' }), axis);
    const last = axis.size - 1;
    const result = filter
      ? filtered(x, at, axis, filter)
      : x.indexSelect(axis.axis, round(at).clamp(0, last).to('int64'));
    return crops
      ? result.maskedFill(along(at.lt(0).logicalOr(at.gt(last)), axis.axis, x.ndim), beyond)
      : result;
  }

  // What PyTorch's own modes are exported as.
  function usualMode(x: Tensor, axes: Axis[]) {
    const isPicture = x.ndim === 4 && x.isFloatingPoint() && !antialias;
    if (
      !isPicture ||
      !axes.every(
        ({ axis, size, resized, scale }) => axis >= 2 && resized > 1 && scale === resized / size,
      )
    )
      return null;
    const centres = coordinates === halfPixel || coordinates === COORDINATES.pytorch_half_pixel;
    if (filter === LINEAR && (centres || coordinates === COORDINATES.align_corners)) {
      return { mode: 'bilinear', alignCorners: !centres } as const;
    }
    const repeats = axes.every(({ scale }) => Number.isInteger(Math.log2(scale)));
    const floors = !filter && coordinates === COORDINATES.asymmetric && round === ROUNDINGS.floor;
    return floors && repeats ? ({ mode: 'nearest' } as const) : null;
  }

  return (x: Tensor, all: Axis[]): Tensor => {
    const axes = all.filter(
      ({ scale, start, end }) => scale !== 1 || (crops && (start !== 0 || end !== 1)),
    );
    const usual = usualMode(x, axes);
    if (usual) {
      const size = [2, 3].map((i) => axes.find(({ axis }) => axis === i)?.resized ?? x.size(i));
      return F.interpolate(x, { size, ...usual });
    }
    if (x.isFloatingPoint() || !filter) return axes.reduce(resizeAxis, x);
    return axes.reduce(resizeAxis, x.to('float64')).round().to(x.dtype);
  };
}

function buildResize(a: Attributes, isOld: boolean) {
  const resize = readResizer(a, isOld);
  const named = a.numbers('axes', null);
  const common = a.choice('keep_aspect_ratio_policy', {
    stretch: null,
    not_larger: Math.min,
    not_smaller: Math.max,
  });
  return (x: Tensor, region: Numbers = [], scales: Numbers = [], sizes: Numbers = []) => {
    const axes = (named ?? range(0, x.ndim)).map((axis) => wrapAxis(axis, x.ndim));
    const given = sizes.length ? sizes : scales;
    demand(
      given.length === axes.length && given.every((item) => item > 0),
      'SHAPE',
      () => `it needs ${axes.length} positive scales or sizes`,
    );
    const ratios = sizes.map((size, i) => size / x.size(axes[i]));
    const describe = (axis: number, i: number): Axis => {
      const size = x.size(axis);
      const scale = sizes.length ? (common?.(...ratios) ?? ratios[i]) : scales[i];
      const resized = sizes.length
        ? Math.round(size * scale)
        : Math.floor(Math.fround(size * scale));
      return {
        axis,
        size,
        resized,
        scale,
        start: region[i] ?? 0,
        end: region[i + axes.length] ?? 1,
      };
    };
    return resize(x, axes.map(describe));
  };
}

function buildUpsample(a: Attributes) {
  const resize = buildResize(a, true);
  return (x: Tensor, scales: Numbers) => resize(x, [], scales);
}

export const resampling: Operators = {
  AffineGrid: {
    inputs: 'T l',
    build(a) {
      const alignCorners = a.flag('align_corners');
      return (theta: Tensor, size: Numbers) => F.affineGrid(theta, [...size], alignCorners);
    },
  },
  GridSample: {
    inputs: 'T T',
    build(a) {
      const modes = {
        linear: 'bilinear',
        bilinear: 'bilinear',
        nearest: 'nearest',
        cubic: 'bicubic',
        bicubic: 'bicubic',
      } as const;
      const options = {
        mode: a.choice('mode', modes),
        paddingMode: a.choice('padding_mode', {
          zeros: 'zeros',
          border: 'border',
          reflection: 'reflection',
        } as const),
        alignCorners: a.flag('align_corners'),
      };
      return (x: Tensor, grid: Tensor) => F.gridSample(x, grid.to(x.dtype), options);
    },
  },
  Resize: {
    inputs: 'T l? l? l?',
    build: (a, { opset }) => (opset < 11 ? buildUpsample(a) : buildResize(a, false)),
  },
  Upsample: { inputs: 'T l:scales', since: 7, build: buildUpsample },
};
