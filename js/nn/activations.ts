// Layers that apply a function to each element, or along one dimension.
import * as F from '../generated/functional';
import { REQUIRED } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import {
  type Arguments,
  checkCounts,
  constantParameter,
  type DTypeOption,
  functionLayer,
  Layer,
  takeParameterOptions,
} from './layer';
import type { Parameter } from './parameter';

/** Accepted so that PyTorch code can be retyped. The result is always a new tensor. */
export interface InplaceOption {
  inplace?: boolean;
}

const INPLACE = { inplace: false };

/** `max(x, 0)`. */
export class ReLU extends functionLayer<InplaceOption, ['inplace']>('ReLU', INPLACE, (x) =>
  F.relu(x),
) {}

/** `x` clamped to [0, 6]. */
export class ReLU6 extends functionLayer<InplaceOption, ['inplace']>('ReLU6', INPLACE, (x) =>
  F.relu6(x),
) {}

/** `x` where it is positive, and `negativeSlope * x` elsewhere. */
export class LeakyReLU extends functionLayer<
  { negativeSlope?: number } & InplaceOption,
  ['negativeSlope', 'inplace']
>('LeakyReLU', { negativeSlope: 0.01, ...INPLACE }, (x, layer) =>
  F.leakyRelu(x, layer.negativeSlope),
) {}

/** `x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere. */
export class ELU extends functionLayer<{ alpha?: number } & InplaceOption, ['alpha', 'inplace']>(
  'ELU',
  { alpha: 1, ...INPLACE },
  (x, layer) => F.elu(x, layer.alpha),
) {}

/** `x` times the standard normal distribution function of `x`. */
export class GELU extends functionLayer<{ approximate?: 'none' | 'tanh' }, ['approximate']>(
  'GELU',
  { approximate: 'none' },
  (x, { approximate }) => F.gelu(x, { approximate }),
) {}

/** `x * sigmoid(x)`. */
export class SiLU extends functionLayer<InplaceOption, ['inplace']>('SiLU', INPLACE, (x) =>
  F.silu(x),
) {}

/** `x * relu6(x + 3) / 6`. */
export class Hardswish extends functionLayer<InplaceOption, ['inplace']>(
  'Hardswish',
  INPLACE,
  (x) => F.hardswish(x),
) {}

/** `x` clamped to [minVal, maxVal]. */
export class Hardtanh extends functionLayer<
  { minVal?: number; maxVal?: number } & InplaceOption,
  ['minVal', 'maxVal', 'inplace']
>('Hardtanh', { minVal: -1, maxVal: 1, ...INPLACE }, (x, layer) =>
  F.hardtanh(x, layer.minVal, layer.maxVal),
) {}

/** `log(1 + exp(beta * x)) / beta`. */
export class Softplus extends functionLayer<
  { beta?: number; threshold?: number },
  ['beta', 'threshold']
>('Softplus', { beta: 1, threshold: 20 }, (x, layer) =>
  F.softplus(x, layer.beta, layer.threshold),
) {}

/** `1 / (1 + exp(-x))`. */
export class Sigmoid extends functionLayer<object>('Sigmoid', {}, (x) => F.sigmoid(x)) {}

/** The hyperbolic tangent. */
export class Tanh extends functionLayer<object>('Tanh', {}, (x) => F.tanh(x)) {}

/** The first half of `dim` times the sigmoid of the second. */
export class GLU extends functionLayer<{ dim?: number }, ['dim']>('GLU', { dim: -1 }, (x, layer) =>
  F.glu(x, layer.dim),
) {}

const alongClasses = (subject: string, compute: (x: Tensor, dim: number) => Tensor) =>
  functionLayer<{ dim?: number | null }, ['dim']>(subject, { dim: null }, (x, { dim }) =>
    // Without a `dim`, PyTorch takes vectors and 3-d inputs to have no batch.
    compute(x, dim ?? ([0, 1, 3].includes(x?.ndim) ? 0 : 1)),
  );

/** Turns scores along `dim` into probabilities. */
export class Softmax extends alongClasses('Softmax', F.softmax) {}

/** Turns scores along `dim` into log-probabilities. */
export class LogSoftmax extends alongClasses('LogSoftmax', F.logSoftmax) {}

/** `ELU` with the scale and `alpha` that keep activations normalised. */
export class SELU extends functionLayer<InplaceOption, ['inplace']>('SELU', INPLACE, (x) =>
  F.selu(x),
) {}

/** `x * tanh(softplus(x))`. */
export class Mish extends functionLayer<InplaceOption, ['inplace']>('Mish', INPLACE, (x) =>
  F.mish(x),
) {}

/** `relu6(x + 3) / 6`. */
export class Hardsigmoid extends functionLayer<InplaceOption, ['inplace']>(
  'Hardsigmoid',
  INPLACE,
  (x) => F.hardsigmoid(x),
) {}

/** `log(sigmoid(x))`. */
export class LogSigmoid extends functionLayer<object>('LogSigmoid', {}, (x) => F.logsigmoid(x)) {}

/** `x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere. */
export class CELU extends functionLayer<{ alpha?: number } & InplaceOption, ['alpha', 'inplace']>(
  'CELU',
  { alpha: 1, ...INPLACE },
  (x, layer) => F.celu(x, layer.alpha),
) {}

/** `x` where it is above `threshold`, and `value` elsewhere. */
export class Threshold extends functionLayer<
  { threshold: number; value: number } & InplaceOption,
  ['threshold', 'value', 'inplace']
>('Threshold', { threshold: REQUIRED, value: REQUIRED, ...INPLACE }, (x, layer) =>
  F.threshold(x, layer.threshold, layer.value),
) {}

const shrinking = (subject: string, shrink: typeof F.hardshrink) =>
  functionLayer<{ lambd?: number }, ['lambd']>(subject, { lambd: 0.5 }, (x, { lambd }) =>
    shrink(x, lambd),
  );

/** `x`, with 0 where it is within `lambd` of 0. */
export class Hardshrink extends shrinking('Hardshrink', F.hardshrink) {}

/** `x`, moved by up to `lambd` toward 0. */
export class Softshrink extends shrinking('Softshrink', F.softshrink) {}

/** `x - tanh(x)`. */
export class Tanhshrink extends functionLayer<object>('Tanhshrink', {}, (x) => F.tanhshrink(x)) {}

/** `x / (1 + abs(x))`. */
export class Softsign extends functionLayer<object>('Softsign', {}, (x) => F.softsign(x)) {}

/** `Softmax` of `-x`. */
export class Softmin extends alongClasses('Softmin', F.softmin) {}

/** The settings of `PReLU`. */
export interface PReLUOptions extends DTypeOption {
  /** 1, or the number of channels. */
  numParameters?: number;
  /** The slope to start with. The default is 0.25. */
  init?: number;
}

/** `LeakyReLU` with a learned slope, or one for each channel. */
export class PReLU extends Layer<PReLUOptions> {
  /** `[numParameters]`. */
  declare weight: Parameter;

  constructor(...args: Arguments<PReLUOptions, ['numParameters', 'init']>) {
    super('PReLU', args, { numParameters: 1, init: 0.25, dtype: 'float32' });
    checkCounts('PReLU', this, 1, 'numParameters');
    this.weight = constantParameter(
      [this.numParameters],
      takeParameterOptions(this).dtype,
      this.init,
    );
  }

  override forward(input: Tensor): Tensor {
    return F.prelu(input, this.weight);
  }
}
