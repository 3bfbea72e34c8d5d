// Layers that reshape, pad or resize.
import * as F from '../generated/functional';
import * as rl from '../generated/functions';
import { REQUIRED } from '../runtime/options';
import { checkTensor, newHandle, Tensor } from '../tensor/tensor';
import { expandSizes, functionLayer, type Sizes } from './layer';
import { Module } from './module';

/** Returns its input. It takes the place of a layer that is not wanted, and ignores any arguments. */
export class Identity extends Module {
  constructor(..._ignored: unknown[]) {
    super();
  }

  override forward<T>(input: T): T {
    return input instanceof Tensor ? (newHandle(input) as T) : input;
  }
}

/** Merges dimensions `startDim` to `endDim`, by default all but the first. */
export class Flatten extends functionLayer<
  { startDim?: number; endDim?: number },
  ['startDim', 'endDim']
>('Flatten', { startDim: 1, endDim: -1 }, (x, layer) =>
  rl.flatten(x, layer.startDim, layer.endDim),
) {}

/** Splits `dim` into dimensions of the sizes `unflattenedSize`. */
export class Unflatten extends functionLayer<
  { dim: number; unflattenedSize: readonly number[] },
  ['dim', 'unflattenedSize']
>('Unflatten', { dim: REQUIRED, unflattenedSize: REQUIRED }, (x, layer) =>
  checkTensor('Unflatten', 'input', x).unflatten(layer.dim, layer.unflattenedSize),
) {}

/** The settings of `Upsample`, which are those of `functional.interpolate`. */
export interface UpsampleOptions {
  size?: Sizes | null;
  scaleFactor?: Sizes | null;
  mode?: 'nearest' | 'nearest-exact' | 'linear' | 'bilinear' | 'trilinear' | 'bicubic' | 'area';
  alignCorners?: boolean | null;
  recomputeScaleFactor?: boolean | null;
}

/** Resizes the spatial dimensions to `size`, or by `scaleFactor`. */
export class Upsample extends functionLayer<
  UpsampleOptions,
  ['size', 'scaleFactor', 'mode', 'alignCorners', 'recomputeScaleFactor']
>(
  'Upsample',
  {
    size: null,
    scaleFactor: null,
    mode: 'nearest',
    alignCorners: null,
    recomputeScaleFactor: null,
  },
  (x, { size, scaleFactor, mode, alignCorners, recomputeScaleFactor }) =>
    F.interpolate(x, size, scaleFactor, mode, alignCorners, recomputeScaleFactor),
) {}

const sides = (subject: string, padding: Sizes): number[] =>
  expandSizes(subject, 'padding', padding, 2 * Number(subject.at(-2)), Number.MIN_SAFE_INTEGER);

const padLayer = (subject: string, mode: 'constant' | 'reflect' | 'replicate' | 'circular') =>
  functionLayer<{ padding: Sizes }, ['padding']>(subject, { padding: REQUIRED }, (x, layer) =>
    F.pad(x, sides(subject, layer.padding), mode),
  );

const constantPadLayer = (subject: string) =>
  functionLayer<{ padding: Sizes; value: number }, ['padding', 'value']>(
    subject,
    { padding: REQUIRED, value: REQUIRED },
    (x, layer) => F.pad(x, sides(subject, layer.padding), 'constant', layer.value),
  );

/** Pads the last dimension, `[left, right]`, with zeros. */
export class ZeroPad1d extends padLayer('ZeroPad1d', 'constant') {}

/** Pads the last two dimensions, `[left, right, top, bottom]`, with zeros. */
export class ZeroPad2d extends padLayer('ZeroPad2d', 'constant') {}

/** Pads the last dimension, `[left, right]`, with its mirror image. */
export class ReflectionPad1d extends padLayer('ReflectionPad1d', 'reflect') {}

/** Pads the last two dimensions, `[left, right, top, bottom]`, with its mirror image. */
export class ReflectionPad2d extends padLayer('ReflectionPad2d', 'reflect') {}

/** Pads the last dimension, `[left, right]`, with copies of the edge. */
export class ReplicationPad1d extends padLayer('ReplicationPad1d', 'replicate') {}

/** Pads the last two dimensions, `[left, right, top, bottom]`, with copies of the edge. */
export class ReplicationPad2d extends padLayer('ReplicationPad2d', 'replicate') {}

/** Pads the last dimension, `[left, right]`, with values from the other end. */
export class CircularPad1d extends padLayer('CircularPad1d', 'circular') {}

/** Pads the last two dimensions, `[left, right, top, bottom]`, with values from the other end. */
export class CircularPad2d extends padLayer('CircularPad2d', 'circular') {}

/** Pads the last dimension, `[left, right]`, with `value`. */
export class ConstantPad1d extends constantPadLayer('ConstantPad1d') {}

/** Pads the last two dimensions, `[left, right, top, bottom]`, with `value`. */
export class ConstantPad2d extends constantPadLayer('ConstantPad2d') {}

/** Pads the last three dimensions, `[left, right, top, bottom, front, back]`, with zeros. */
export class ZeroPad3d extends padLayer('ZeroPad3d', 'constant') {}

/** Pads the last three dimensions, `[left, right, top, bottom, front, back]`, with their mirror image. */
export class ReflectionPad3d extends padLayer('ReflectionPad3d', 'reflect') {}

/** Pads the last three dimensions, `[left, right, top, bottom, front, back]`, with copies of the edge. */
export class ReplicationPad3d extends padLayer('ReplicationPad3d', 'replicate') {}

/** Pads the last three dimensions, `[left, right, top, bottom, front, back]`, with values from the other end. */
export class CircularPad3d extends padLayer('CircularPad3d', 'circular') {}

/** Pads the last three dimensions, `[left, right, top, bottom, front, back]`, with `value`. */
export class ConstantPad3d extends constantPadLayer('ConstantPad3d') {}
