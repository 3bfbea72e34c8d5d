import * as F from '../generated/functional';
import { full } from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  constantParameter,
  type DTypeOption,
  functionLayer,
  Layer,
  type Sizes,
  takeParameterOptions,
} from './layer';
import { Buffer, type Parameter } from './parameter';

/** The settings of batch and instance norm. */
export interface BatchNormOptions extends DTypeOption {
  numFeatures: number;
  eps?: number;
  /** How much of each batch goes into the running statistics. With null they are plain averages. */
  momentum?: number | null;
  affine?: boolean;
  trackRunningStats?: boolean;
}

type BatchNormArguments = Arguments<
  BatchNormOptions,
  ['numFeatures', 'eps', 'momentum', 'affine', 'trackRunningStats']
>;

const newBuffer = (shape: number[], dtype: DType, value: number): Buffer =>
  scope(() => new Buffer(full(shape, value, { dtype })));

/** What batch and instance norm share. */
export class ChannelNorm extends Layer<BatchNormOptions> {
  declare weight: Parameter | null;
  declare bias: Parameter | null;
  declare running_mean: Buffer | null;
  declare running_var: Buffer | null;
  declare num_batches_tracked: Buffer | null;

  constructor(subject: string, args: unknown[]) {
    const learns = subject.startsWith('Batch');
    super(subject, args, {
      numFeatures: REQUIRED,
      eps: 1e-5,
      momentum: 0.1,
      affine: learns,
      trackRunningStats: learns,
      dtype: 'float32',
    });
    const { dtype } = takeParameterOptions(this);
    const shape = [checkInteger(subject, 'numFeatures', this.numFeatures)];
    const { affine, trackRunningStats: tracks } = this;
    this.weight = affine ? constantParameter(shape, dtype, 1) : null;
    this.bias = affine ? constantParameter(shape, dtype, 0) : null;
    this.running_mean = tracks ? newBuffer(shape, dtype, 0) : null;
    this.running_var = tracks ? newBuffer(shape, dtype, 1) : null;
    this.num_batches_tracked = tracks ? newBuffer([], 'int64', 0) : null;
  }

  /** The buffer `running_mean`. */
  get runningMean(): Buffer | null {
    return this.running_mean;
  }

  /** The buffer `running_var`. */
  get runningVar(): Buffer | null {
    return this.running_var;
  }

  /** The buffer `num_batches_tracked`. */
  get numBatchesTracked(): Buffer | null {
    return this.num_batches_tracked;
  }

  /** Forgets the running statistics. */
  resetRunningStats(): void {
    this.running_mean?.zero_();
    this.running_var?.fill_(1);
    this.num_batches_tracked?.zero_();
  }
}

function checkRank(subject: string, input: Tensor, ...ranks: number[]): void {
  if (ranks.includes(checkTensor(subject, 'input', input).ndim)) return;
  throw new RushlightError(
    'SHAPE',
    `${subject}: expected a ${ranks.join('-d or ')}-d input, not shape ${show(input.shape)}`,
  );
}

function normalizeBatch(layer: ChannelNorm, input: Tensor): Tensor {
  const { training, trackRunningStats } = layer;
  const count = training && trackRunningStats ? layer.num_batches_tracked : null;
  const usesRunning = !training || trackRunningStats;
  const output = F.batchNorm(
    input,
    usesRunning ? layer.running_mean : null,
    usesRunning ? layer.running_var : null,
    layer.weight,
    layer.bias,
    training || !layer.running_mean,
    layer.momentum ?? (count ? 1 / (Number(count.item()) + 1) : 0),
    layer.eps,
  );
  count?.add_(1);
  return output;
}

function normalizeInstances(layer: ChannelNorm, input: Tensor, batchedRank: number): Tensor {
  if (input.ndim < batchedRank) {
    return scope(() => normalizeInstances(layer, input.unsqueeze(0), batchedRank).squeeze(0));
  }
  const { running_mean, running_var, weight, bias, momentum, eps } = layer;
  const usesInput = layer.training || !layer.trackRunningStats;
  return F.instanceNorm(
    input,
    running_mean,
    running_var,
    weight,
    bias,
    usesInput,
    momentum ?? 0,
    eps,
  );
}

/** Batch normalisation of `[batch, features]` or `[batch, features, length]`. */
export class BatchNorm1d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('BatchNorm1d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('BatchNorm1d', input, 2, 3);
    return normalizeBatch(this, input);
  }
}

/** Batch normalisation of `[batch, channels, height, width]`. */
export class BatchNorm2d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('BatchNorm2d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('BatchNorm2d', input, 4);
    return normalizeBatch(this, input);
  }
}

/** Normalises each channel of `[batch, channels, length]`. By default it has no state. */
export class InstanceNorm1d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('InstanceNorm1d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('InstanceNorm1d', input, 2, 3);
    return normalizeInstances(this, input, 3);
  }
}

/** Normalises each channel of `[batch, channels, height, width]`. By default it has no state. */
export class InstanceNorm2d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('InstanceNorm2d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('InstanceNorm2d', input, 3, 4);
    return normalizeInstances(this, input, 4);
  }
}

/** Batch normalisation of `[batch, channels, depth, height, width]`. */
export class BatchNorm3d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('BatchNorm3d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('BatchNorm3d', input, 5);
    return normalizeBatch(this, input);
  }
}

/** Normalises each channel of `[batch, channels, depth, height, width]`. By default it has no state. */
export class InstanceNorm3d extends ChannelNorm {
  constructor(...args: BatchNormArguments) {
    super('InstanceNorm3d', args);
  }

  override forward(input: Tensor): Tensor {
    checkRank('InstanceNorm3d', input, 4, 5);
    return normalizeInstances(this, input, 5);
  }
}

/** Divides by a power of the mean square over `size` neighbouring channels. */
export class LocalResponseNorm extends functionLayer<
  { size: number; alpha?: number; beta?: number; k?: number },
  ['size', 'alpha', 'beta', 'k']
>(
  'LocalResponseNorm',
  { size: REQUIRED, alpha: 1e-4, beta: 0.75, k: 1 },
  (x, { size, alpha, beta, k }) => F.localResponseNorm(x, size, alpha, beta, k),
) {}

const shapeOf = (subject: string, sizes: Sizes): number[] =>
  [sizes].flat().map((size) => checkInteger(subject, 'normalizedShape', size));

/** The settings of `LayerNorm`. */
export interface LayerNormOptions extends BiasOption {
  normalizedShape: Sizes;
  eps?: number;
  elementwiseAffine?: boolean;
}

/** Normalises over the last dimensions, which have the sizes `normalizedShape`. */
export class LayerNorm extends Layer<LayerNormOptions> {
  declare weight: Parameter | null;
  declare bias: Parameter | null;

  constructor(
    ...args: Arguments<LayerNormOptions, ['normalizedShape', 'eps', 'elementwiseAffine', 'bias']>
  ) {
    super('LayerNorm', args, {
      normalizedShape: REQUIRED,
      eps: 1e-5,
      elementwiseAffine: true,
      bias: true,
      dtype: 'float32',
    });
    const { bias, dtype } = takeParameterOptions(this);
    const shape = shapeOf('LayerNorm', this.normalizedShape);
    this.normalizedShape = shape;
    this.weight = this.elementwiseAffine ? constantParameter(shape, dtype, 1) : null;
    this.bias = this.elementwiseAffine && bias ? constantParameter(shape, dtype, 0) : null;
  }

  override forward(input: Tensor): Tensor {
    return F.layerNorm(input, this.normalizedShape, this.weight, this.bias, this.eps);
  }
}

/** The settings of `RMSNorm`. */
export interface RMSNormOptions extends DTypeOption {
  normalizedShape: Sizes;
  /** The default is the machine epsilon of the input's dtype. */
  eps?: number | null;
  elementwiseAffine?: boolean;
}

/** Divides by the root mean square of the last dimensions. */
export class RMSNorm extends Layer<RMSNormOptions> {
  declare weight: Parameter | null;

  constructor(...args: Arguments<RMSNormOptions, ['normalizedShape', 'eps', 'elementwiseAffine']>) {
    super('RMSNorm', args, {
      normalizedShape: REQUIRED,
      eps: null,
      elementwiseAffine: true,
      dtype: 'float32',
    });
    const { dtype } = takeParameterOptions(this);
    const shape = shapeOf('RMSNorm', this.normalizedShape);
    this.normalizedShape = shape;
    this.weight = this.elementwiseAffine ? constantParameter(shape, dtype, 1) : null;
  }

  override forward(input: Tensor): Tensor {
    return F.rmsNorm(input, this.normalizedShape, this.weight, this.eps);
  }
}

/** The settings of `GroupNorm`. */
export interface GroupNormOptions extends DTypeOption {
  numGroups: number;
  numChannels: number;
  eps?: number;
  affine?: boolean;
}

/** Normalises each group of channels in each sample. */
export class GroupNorm extends Layer<GroupNormOptions> {
  declare weight: Parameter | null;
  declare bias: Parameter | null;

  constructor(...args: Arguments<GroupNormOptions, ['numGroups', 'numChannels', 'eps', 'affine']>) {
    super('GroupNorm', args, {
      numGroups: REQUIRED,
      numChannels: REQUIRED,
      eps: 1e-5,
      affine: true,
      dtype: 'float32',
    });
    checkCounts('GroupNorm', this, 1, 'numGroups', 'numChannels');
    const { numGroups, numChannels, affine } = this;
    if (numChannels % numGroups) {
      throw invalid(`GroupNorm: numGroups (${numGroups}) must divide numChannels (${numChannels})`);
    }
    const { dtype } = takeParameterOptions(this);
    this.weight = affine ? constantParameter([numChannels], dtype, 1) : null;
    this.bias = affine ? constantParameter([numChannels], dtype, 0) : null;
  }

  override forward(input: Tensor): Tensor {
    return F.groupNorm(input, this.numGroups, this.weight, this.bias, this.eps);
  }
}
