import * as F from '../generated/functional';
import { REQUIRED } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { functionLayer, type Sizes } from './layer';

/** The settings that all pooling windows have. */
export interface PoolOptions {
  kernelSize: Sizes;
  /** The default is `kernelSize`. */
  stride?: Sizes | null;
  padding?: Sizes;
  ceilMode?: boolean;
}

/** The settings of `MaxPool1d` and `MaxPool2d`. */
export interface MaxPoolOptions extends PoolOptions {
  dilation?: Sizes;
  /** Makes `forward` return `[values, indices]`. */
  returnIndices?: boolean;
}

/** The settings of `AvgPool1d`. */
export interface AvgPoolOptions extends PoolOptions {
  countIncludePad?: boolean;
}

type Window = ['kernelSize', 'stride', 'padding'];
const WINDOW = { kernelSize: REQUIRED, stride: null, padding: 0 };
const AVERAGE = { ...WINDOW, ceilMode: false, countIncludePad: true };

const maxPool = (subject: string, pool: typeof F.maxPool2d) =>
  functionLayer<MaxPoolOptions, [...Window, 'dilation', 'returnIndices', 'ceilMode']>(
    subject,
    { ...WINDOW, dilation: 1, returnIndices: false, ceilMode: false },
    (x, { kernelSize, stride, padding, dilation, ceilMode, returnIndices }) =>
      pool(
        x,
        kernelSize,
        stride ?? kernelSize,
        padding,
        dilation,
        ceilMode,
        returnIndices as never,
      ) as unknown as Tensor,
  );

/** The largest value in each window of `[batch, channels, length]`. */
export class MaxPool1d extends maxPool('MaxPool1d', F.maxPool1d) {}

/** The largest value in each window of `[batch, channels, height, width]`. */
export class MaxPool2d extends maxPool('MaxPool2d', F.maxPool2d) {}

/** The mean of each window of `[batch, channels, length]`. */
export class AvgPool1d extends functionLayer<
  AvgPoolOptions,
  [...Window, 'ceilMode', 'countIncludePad']
>('AvgPool1d', AVERAGE, (x, { kernelSize, stride, padding, ceilMode, countIncludePad }) =>
  F.avgPool1d(x, kernelSize, stride ?? kernelSize, padding, ceilMode, countIncludePad),
) {}

/** The mean of each window of `[batch, channels, height, width]`. */
export class AvgPool2d extends functionLayer<
  AvgPoolOptions & { divisorOverride?: number | null },
  [...Window, 'ceilMode', 'countIncludePad', 'divisorOverride']
>(
  'AvgPool2d',
  { ...AVERAGE, divisorOverride: null },
  (x, { kernelSize, stride, padding, ceilMode, countIncludePad, divisorOverride }) =>
    F.avgPool2d(
      x,
      kernelSize,
      stride ?? kernelSize,
      padding,
      ceilMode,
      countIncludePad,
      divisorOverride,
    ),
) {}

/** Averages `[batch, channels, height, width]` down to `outputSize`, where null keeps a size. */
export class AdaptiveAvgPool2d extends functionLayer<
  { outputSize: number | readonly (number | null)[] },
  ['outputSize']
>('AdaptiveAvgPool2d', { outputSize: REQUIRED }, (x, layer) =>
  F.adaptiveAvgPool2d(x, layer.outputSize),
) {}

/** Averages `[batch, channels, length]` down to `outputSize`. */
export class AdaptiveAvgPool1d extends functionLayer<{ outputSize: Sizes }, ['outputSize']>(
  'AdaptiveAvgPool1d',
  { outputSize: REQUIRED },
  (x, layer) => F.adaptiveAvgPool1d(x, layer.outputSize),
) {}
