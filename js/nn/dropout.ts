import * as F from '../generated/functional';
import type { Tensor } from '../tensor/tensor';
import type { InplaceOption } from './activations';
import { type Arguments, checkProbability, Layer } from './layer';

/** The settings of `Dropout` and `Dropout2d`. */
export interface DropoutOptions extends InplaceOption {
  /** The probability of a zero. The default is 0.5. */
  p?: number;
}

/** In training, zeroes each element with probability `p` and scales the rest by `1 / (1 - p)`. */
export class Dropout extends Layer<DropoutOptions> {
  constructor(...args: Arguments<DropoutOptions, ['p', 'inplace']>) {
    super('Dropout', args, { p: 0.5, inplace: false });
    checkProbability('Dropout', 'p', this.p);
  }

  override forward(input: Tensor): Tensor {
    return F.dropout(input, this.p, this.training);
  }
}

/** Dropout of whole channels. */
export class Dropout2d extends Layer<DropoutOptions> {
  constructor(...args: Arguments<DropoutOptions, ['p', 'inplace']>) {
    super('Dropout2d', args, { p: 0.5, inplace: false });
    checkProbability('Dropout2d', 'p', this.p);
  }

  override forward(input: Tensor): Tensor {
    return F.dropout2d(input, this.p, this.training);
  }
}
