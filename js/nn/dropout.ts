import * as F from '../generated/functional';
import type { Tensor } from '../tensor/tensor';
import type { InplaceOption } from './activations';
import { type Arguments, checkProbability, Layer, type ModuleOf } from './layer';

/** The settings of the dropout layers. */
export interface DropoutOptions extends InplaceOption {
  /** The probability of a zero. The default is 0.5. */
  p?: number;
}

type DropoutLayer = new (
  ...args: Arguments<DropoutOptions, ['p', 'inplace']>
) => Required<DropoutOptions> & ModuleOf<[input: Tensor]>;

const dropoutLayer = (subject: string, drop: typeof F.dropout): DropoutLayer =>
  class extends Layer<DropoutOptions> {
    constructor(...args: unknown[]) {
      super(subject, args, { p: 0.5, inplace: false });
      checkProbability(subject, 'p', this.p);
    }

    override forward(input: Tensor): Tensor {
      return drop(input, this.p, this.training);
    }
  };

/** In training, zeroes each element with probability `p` and scales the rest by `1 / (1 - p)`. */
export class Dropout extends dropoutLayer('Dropout', F.dropout) {}

/** Dropout of whole channels of `[batch, channels, length]`. */
export class Dropout1d extends dropoutLayer('Dropout1d', F.dropout1d) {}

/** Dropout of whole channels of `[batch, channels, height, width]`. */
export class Dropout2d extends dropoutLayer('Dropout2d', F.dropout2d) {}

/** Dropout of whole channels of `[batch, channels, depth, height, width]`. */
export class Dropout3d extends dropoutLayer('Dropout3d', F.dropout3d) {}

/** The dropout for `SELU`, which keeps a mean of 0 and a variance of 1. */
export class AlphaDropout extends dropoutLayer('AlphaDropout', F.alphaDropout) {}
