import * as F from '../generated/functional';
import { bindArguments, REQUIRED } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import { type Arguments, functionLayer, Layer, type Sizes } from './layer';

/** The settings that all pooling windows have. */
export interface PoolOptions {
  kernelSize: Sizes;
  /** The default is `kernelSize`. */
  stride?: Sizes | null;
  padding?: Sizes;
  ceilMode?: boolean;
}

/** The settings of the max pooling layers. */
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

/** The largest value in each window of `[batch, channels, depth, height, width]`. */
export class MaxPool3d extends maxPool('MaxPool3d', F.maxPool3d) {}

/** The mean of each window of `[batch, channels, length]`. */
export class AvgPool1d extends functionLayer<
  AvgPoolOptions,
  [...Window, 'ceilMode', 'countIncludePad']
>('AvgPool1d', AVERAGE, (x, { kernelSize, stride, padding, ceilMode, countIncludePad }) =>
  F.avgPool1d(x, kernelSize, stride ?? kernelSize, padding, ceilMode, countIncludePad),
) {}

const avgPool = (subject: string, pool: typeof F.avgPool2d) =>
  functionLayer<
    AvgPoolOptions & { divisorOverride?: number | null },
    [...Window, 'ceilMode', 'countIncludePad', 'divisorOverride']
  >(
    subject,
    { ...AVERAGE, divisorOverride: null },
    (x, { kernelSize, stride, padding, ceilMode, countIncludePad, divisorOverride }) =>
      pool(
        x,
        kernelSize,
        stride ?? kernelSize,
        padding,
        ceilMode,
        countIncludePad,
        divisorOverride,
      ),
  );

/** The mean of each window of `[batch, channels, height, width]`. */
export class AvgPool2d extends avgPool('AvgPool2d', F.avgPool2d) {}

/** The mean of each window of `[batch, channels, depth, height, width]`. */
export class AvgPool3d extends avgPool('AvgPool3d', F.avgPool3d) {}

type OutputSize = { outputSize: number | readonly (number | null)[] };

/** Averages `[batch, channels, height, width]` down to `outputSize`, where null keeps a size. */
export class AdaptiveAvgPool2d extends functionLayer<OutputSize, ['outputSize']>(
  'AdaptiveAvgPool2d',
  { outputSize: REQUIRED },
  (x, layer) => F.adaptiveAvgPool2d(x, layer.outputSize),
) {}

/** Averages `[batch, channels, length]` down to `outputSize`. */
export class AdaptiveAvgPool1d extends functionLayer<{ outputSize: Sizes }, ['outputSize']>(
  'AdaptiveAvgPool1d',
  { outputSize: REQUIRED },
  (x, layer) => F.adaptiveAvgPool1d(x, layer.outputSize),
) {}

/** Averages `[batch, channels, depth, height, width]` down to `outputSize`, where null keeps a size. */
export class AdaptiveAvgPool3d extends functionLayer<OutputSize, ['outputSize']>(
  'AdaptiveAvgPool3d',
  { outputSize: REQUIRED },
  (x, layer) => F.adaptiveAvgPool3d(x, layer.outputSize),
) {}

const adaptiveMaxPool = (subject: string, pool: typeof F.adaptiveMaxPool1d) =>
  functionLayer<OutputSize & { returnIndices?: boolean }, ['outputSize', 'returnIndices']>(
    subject,
    { outputSize: REQUIRED, returnIndices: false },
    (x, layer) => pool(x, layer.outputSize as Sizes, layer.returnIndices as false),
  );

/** The maxima of `[batch, channels, length]`, in windows that give `outputSize`. */
export class AdaptiveMaxPool1d extends adaptiveMaxPool('AdaptiveMaxPool1d', F.adaptiveMaxPool1d) {}

/** The maxima of `[batch, channels, height, width]`, in windows that give `outputSize`. */
export class AdaptiveMaxPool2d extends adaptiveMaxPool('AdaptiveMaxPool2d', F.adaptiveMaxPool2d) {}

/** The maxima of `[batch, channels, depth, height, width]`, in windows that give `outputSize`. */
export class AdaptiveMaxPool3d extends adaptiveMaxPool('AdaptiveMaxPool3d', F.adaptiveMaxPool3d) {}

/** Puts the values from `MaxPool2d` back at their indices, among zeros. */
export class MaxUnpool2d extends Layer<Omit<PoolOptions, 'ceilMode'>> {
  constructor(...args: Arguments<Omit<PoolOptions, 'ceilMode'>, Window>) {
    super('MaxUnpool2d', args, WINDOW);
  }

  /** `outputSize` is needed where pooling left out the last rows or columns. */
  override forward(
    input: Tensor,
    indices: Tensor,
    ...args: Arguments<{ outputSize?: readonly number[] | null }, ['outputSize']>
  ): Tensor {
    const { outputSize } = bindArguments('MaxUnpool2d', args, { outputSize: null });
    return F.maxUnpool2d(input, indices, this.kernelSize, this.stride, this.padding, outputSize);
  }
}
