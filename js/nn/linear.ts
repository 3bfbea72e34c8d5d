// Layers that multiply by their weights.
import * as F from '../generated/functional';
import { REQUIRED } from '../runtime/options';
import type { Tensor } from '../tensor/tensor';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  Layer,
  takeParameterOptions,
  uniformParameter,
} from './layer';
import type { Parameter } from './parameter';
import { linear } from './quantized-weight';

/** The settings of `Linear`. */
export interface LinearOptions extends BiasOption {
  inFeatures: number;
  outFeatures: number;
}

/** `input @ weight.T + bias`, over the last dimension. */
export class Linear extends Layer<LinearOptions> {
  /** `[outFeatures, inFeatures]`. */
  declare weight: Parameter;
  /** `[outFeatures]`. */
  declare bias: Parameter | null;

  constructor(...args: Arguments<LinearOptions, ['inFeatures', 'outFeatures', 'bias']>) {
    super('Linear', args, {
      inFeatures: REQUIRED,
      outFeatures: REQUIRED,
      bias: true,
      dtype: 'float32',
    });
    checkCounts('Linear', this, 0, 'inFeatures', 'outFeatures');
    const { bias, dtype } = takeParameterOptions(this);
    const { inFeatures, outFeatures } = this;
    this.weight = uniformParameter([outFeatures, inFeatures], dtype, inFeatures);
    this.bias = bias ? uniformParameter([outFeatures], dtype, inFeatures) : null;
  }

  override forward(input: Tensor): Tensor {
    return linear(input, this.weight, this.bias);
  }
}

/** The settings of `Bilinear`. */
export interface BilinearOptions extends BiasOption {
  in1Features: number;
  in2Features: number;
  outFeatures: number;
}

/** `input1 @ weight[k] @ input2 + bias[k]` for each output `k`. */
export class Bilinear extends Layer<BilinearOptions> {
  /** `[outFeatures, in1Features, in2Features]`. */
  declare weight: Parameter;
  /** `[outFeatures]`. */
  declare bias: Parameter | null;

  constructor(
    ...args: Arguments<BilinearOptions, ['in1Features', 'in2Features', 'outFeatures', 'bias']>
  ) {
    super('Bilinear', args, {
      in1Features: REQUIRED,
      in2Features: REQUIRED,
      outFeatures: REQUIRED,
      bias: true,
      dtype: 'float32',
    });
    checkCounts('Bilinear', this, 0, 'in1Features', 'in2Features', 'outFeatures');
    const { bias, dtype } = takeParameterOptions(this);
    const { in1Features, in2Features, outFeatures } = this;
    this.weight = uniformParameter([outFeatures, in1Features, in2Features], dtype, in1Features);
    this.bias = bias ? uniformParameter([outFeatures], dtype, in1Features) : null;
  }

  override forward(input1: Tensor, input2: Tensor): Tensor {
    return F.bilinear(input1, input2, this.weight, this.bias);
  }
}
