import * as F from '../generated/functional';
import { invalid, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  expandSizes,
  Layer,
  type Sizes,
  takeParameterOptions,
  uniformParameter,
} from './layer';
import type { Module } from './module';
import type { Parameter } from './parameter';

/** The settings that all convolutions have. */
export interface KernelOptions extends BiasOption {
  inChannels: number;
  outChannels: number;
  kernelSize: Sizes;
  stride?: Sizes;
  dilation?: Sizes;
  groups?: number;
}

/** The settings of `Conv1d`, `Conv2d` and `Conv3d`. */
export interface ConvOptions extends KernelOptions {
  padding?: Sizes | 'same' | 'valid';
  paddingMode?: 'zeros' | 'reflect' | 'replicate' | 'circular';
}

/** The settings of the transposed convolutions. */
export interface ConvTransposeOptions extends KernelOptions {
  padding?: Sizes;
  outputPadding?: Sizes;
}

type Leading = ['inChannels', 'outChannels', 'kernelSize', 'stride', 'padding'];
type ConvArguments = Arguments<
  ConvOptions,
  [...Leading, 'dilation', 'groups', 'bias', 'paddingMode']
>;
type ConvTransposeArguments = Arguments<
  ConvTransposeOptions,
  [...Leading, 'outputPadding', 'groups', 'bias', 'dilation']
>;

const LEADING = {
  inChannels: REQUIRED,
  outChannels: REQUIRED,
  kernelSize: REQUIRED,
  stride: 1,
  padding: 0,
};

type AnyConv = Module &
  Required<Omit<KernelOptions & ConvOptions, keyof BiasOption | 'paddingMode'>>;

function addParameters(subject: string, layer: AnyConv, dims: number, transposed: boolean): void {
  checkCounts(subject, layer, 0, 'inChannels', 'outChannels');
  checkCounts(subject, layer, 1, 'groups');
  const { inChannels, outChannels, groups, padding } = layer;
  if (inChannels % groups || outChannels % groups) {
    throw invalid(
      `${subject}: groups (${groups}) must divide inChannels (${inChannels}) and outChannels (${outChannels})`,
    );
  }
  const [kernelSize, stride, dilation] = (['kernelSize', 'stride', 'dilation'] as const).map(
    (name) => expandSizes(subject, name, layer[name], dims, 1),
  );
  if (transposed || (padding !== 'same' && padding !== 'valid')) {
    layer.padding = expandSizes(subject, 'padding', padding as Sizes, dims, 0);
  } else if (padding === 'same' && stride.some((step) => step !== 1)) {
    throw invalid(`${subject}: padding 'same' needs a stride of 1, not ${show(layer.stride)}`);
  }
  const { bias, dtype } = takeParameterOptions(layer);
  const [rows, columns] = transposed ? [inChannels, outChannels] : [outChannels, inChannels];
  const fanIn = kernelSize.reduce((product, size) => product * size, columns / groups);
  Object.assign(layer, {
    kernelSize,
    stride,
    dilation,
    weight: uniformParameter([rows, columns / groups, ...kernelSize], dtype, fanIn),
    bias: bias ? uniformParameter([outChannels], dtype, fanIn) : null,
  });
}

/** What `Conv1d`, `Conv2d` and `Conv3d` share. */
export class Conv extends Layer<ConvOptions> {
  declare kernelSize: number[];
  declare stride: number[];
  declare padding: number[] | 'same' | 'valid';
  declare dilation: number[];
  /** `[outChannels, inChannels / groups, ...kernelSize]`. */
  declare weight: Parameter;
  /** `[outChannels]`. */
  declare bias: Parameter | null;

  constructor(dims: number, args: unknown[]) {
    const subject = `Conv${dims}d`;
    super(subject, args, {
      ...LEADING,
      dilation: 1,
      groups: 1,
      bias: true,
      paddingMode: 'zeros',
      dtype: 'float32',
    });
    if (!/^(zeros|reflect|replicate|circular)$/.test(this.paddingMode)) {
      throw invalid(
        `${subject}: paddingMode must be 'zeros', 'reflect', 'replicate' or 'circular', not ${show(this.paddingMode)}`,
      );
    }
    addParameters(subject, this, dims, false);
  }

  override forward(input: Tensor): Tensor {
    const { weight, bias, stride, padding, dilation, groups, paddingMode } = this;
    const convolve = (x: Tensor, zeros: unknown) =>
      [F.conv1d, F.conv2d, F.conv3d][stride.length - 1](
        x,
        weight,
        bias,
        stride,
        zeros as Sizes,
        dilation,
        groups,
      );
    if (paddingMode === 'zeros' || padding === 'valid') return convolve(input, padding);
    const sides = weight.shape.slice(2).map((size, dim) => {
      const total = padding === 'same' ? dilation[dim] * (size - 1) : 2 * padding[dim];
      return [Math.floor(total / 2), Math.ceil(total / 2)];
    });
    return scope(() => convolve(F.pad(input, sides.reverse().flat(), paddingMode), 0));
  }
}

/** Convolution over `[batch, channels, length]`. */
export class Conv1d extends Conv {
  constructor(...args: ConvArguments) {
    super(1, args);
  }
}

/** Convolution over `[batch, channels, height, width]`. */
export class Conv2d extends Conv {
  constructor(...args: ConvArguments) {
    super(2, args);
  }
}

/** Convolution over `[batch, channels, depth, height, width]`. */
export class Conv3d extends Conv {
  constructor(...args: ConvArguments) {
    super(3, args);
  }
}

function paddingFor(layer: ConvTranspose, input: Tensor, outputSize: Sizes): number[] {
  const { kernelSize, stride, padding, dilation } = layer;
  const given = checkTensor('ConvTranspose', 'input', input).shape.slice(-stride.length);
  const wanted = [outputSize].flat().slice(-stride.length);
  return given.map((size, d) => {
    const least = (size - 1) * stride[d] - 2 * padding[d] + dilation[d] * (kernelSize[d] - 1) + 1;
    const most = least + stride[d] - 1;
    if (wanted[d] >= least && wanted[d] <= most) return wanted[d] - least;
    throw invalid(
      `ConvTranspose: outputSize is ${show(outputSize)}, but size ${size} can only become ${least} to ${most}`,
    );
  });
}

/** What the transposed convolutions share. */
export class ConvTranspose extends Layer<ConvTransposeOptions> {
  declare kernelSize: number[];
  declare stride: number[];
  declare padding: number[];
  declare outputPadding: number[];
  declare dilation: number[];
  /** `[inChannels, outChannels / groups, ...kernelSize]`. */
  declare weight: Parameter;
  /** `[outChannels]`. */
  declare bias: Parameter | null;

  constructor(dims: number, args: unknown[]) {
    const subject = `ConvTranspose${dims}d`;
    super(subject, args, {
      ...LEADING,
      outputPadding: 0,
      groups: 1,
      bias: true,
      dilation: 1,
      dtype: 'float32',
    });
    this.outputPadding = expandSizes(subject, 'outputPadding', this.outputPadding, dims, 0);
    addParameters(subject, this, dims, true);
  }

  /** `outputSize` takes the place of `outputPadding`. It may start with the batch and channels. */
  override forward(
    input: Tensor,
    ...args: Arguments<{ outputSize?: readonly number[] | null }, ['outputSize']>
  ): Tensor {
    const { weight, bias, stride, padding, groups, dilation } = this;
    const { outputSize } = bindArguments('ConvTranspose', args, { outputSize: null });
    const outputPadding = outputSize ? paddingFor(this, input, outputSize) : this.outputPadding;
    const convolve = [F.convTranspose1d, F.convTranspose2d, F.convTranspose3d][stride.length - 1];
    return convolve(input, weight, bias, stride, padding, outputPadding, groups, dilation);
  }
}

/** Transposed convolution over `[batch, channels, length]`. */
export class ConvTranspose1d extends ConvTranspose {
  constructor(...args: ConvTransposeArguments) {
    super(1, args);
  }
}

/** Transposed convolution over `[batch, channels, height, width]`. */
export class ConvTranspose2d extends ConvTranspose {
  constructor(...args: ConvTransposeArguments) {
    super(2, args);
  }
}

/** Transposed convolution over `[batch, channels, depth, height, width]`. */
export class ConvTranspose3d extends ConvTranspose {
  constructor(...args: ConvTransposeArguments) {
    super(3, args);
  }
}
