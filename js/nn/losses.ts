// Losses as modules. Each passes its settings to the function of the same name.
import * as F from '../generated/functional';
import type { Ints } from '../tensor/arguments';
import type { Tensor } from '../tensor/tensor';
import { type Arguments, Layer, type ModuleOf } from './layer';

/** How a loss combines the values of its elements. */
export interface ReductionOption {
  /** The default is 'mean'. */
  reduction?: 'none' | 'mean' | 'sum';
}

/** The settings of losses that weigh classes or elements. */
export interface WeightOptions extends ReductionOption {
  /** Becomes a buffer of the module. */
  weight?: Tensor | null;
}

function loss<
  T,
  Order extends unknown[] = [],
  Inputs extends unknown[] = [input: Tensor, target: Tensor],
>(
  subject: string,
  compute: (...args: never[]) => Tensor,
  defaults: Required<T>,
): new (
  ...args: Arguments<T, Order>
) => Required<T> & ModuleOf<Inputs> {
  return class extends Layer<object> {
    constructor(...args: unknown[]) {
      super(subject, args, defaults);
    }

    override forward(...inputs: unknown[]): Tensor {
      const settings = Object.keys(defaults).map((name) => [name, Reflect.get(this, name)]);
      return compute(...([...inputs, Object.fromEntries(settings)] as never[]));
    }
  } as never;
}

const MEAN = { reduction: 'mean' } as const;
const CLASSES = { weight: null, ignoreIndex: -100, ...MEAN };

/** The mean absolute error. */
export class L1Loss extends loss<ReductionOption>('L1Loss', F.l1Loss, MEAN) {}

/** The mean squared error. */
export class MSELoss extends loss<ReductionOption>('MSELoss', F.mseLoss, MEAN) {}

/** Squared error below `beta`, and absolute error above it. */
export class SmoothL1Loss extends loss<ReductionOption & { beta?: number }>(
  'SmoothL1Loss',
  F.smoothL1Loss,
  { ...MEAN, beta: 1 },
) {}

/** Squared error below `delta`, and `delta` times the absolute error above it. */
export class HuberLoss extends loss<ReductionOption & { delta?: number }, ['reduction', 'delta']>(
  'HuberLoss',
  F.huberLoss,
  { ...MEAN, delta: 1 },
) {}

/** The cross-entropy between scores and class indices or class probabilities. */
export class CrossEntropyLoss extends loss<
  WeightOptions & { ignoreIndex?: number; labelSmoothing?: number },
  ['weight']
>('CrossEntropyLoss', F.crossEntropy, { ...CLASSES, labelSmoothing: 0 }) {}

/** The negative log-likelihood of class indices, given log-probabilities. */
export class NLLLoss extends loss<WeightOptions & { ignoreIndex?: number }, ['weight']>(
  'NLLLoss',
  F.nllLoss,
  CLASSES,
) {}

/** The binary cross-entropy of probabilities. */
export class BCELoss extends loss<WeightOptions, ['weight']>('BCELoss', F.binaryCrossEntropy, {
  weight: null,
  ...MEAN,
}) {}

/** The Kullback-Leibler divergence, given log-probabilities. */
export class KLDivLoss extends loss<{
  reduction?: 'none' | 'mean' | 'sum' | 'batchmean';
  logTarget?: boolean;
}>('KLDivLoss', F.klDiv, { ...MEAN, logTarget: false }) {}

/** The cosine of the angle between two tensors along `dim`. */
export class CosineSimilarity extends loss<
  { dim?: number; eps?: number },
  ['dim', 'eps'],
  [x1: Tensor, x2: Tensor]
>('CosineSimilarity', F.cosineSimilarity, { dim: 1, eps: 1e-8 }) {}

/** The `p`-norm of `x1 - x2 + eps` along the last dimension. */
export class PairwiseDistance extends loss<
  { p?: number; eps?: number; keepdim?: boolean },
  ['p', 'eps', 'keepdim'],
  [x1: Tensor, x2: Tensor]
>('PairwiseDistance', F.pairwiseDistance, { p: 2, eps: 1e-6, keepdim: false }) {}

type MarginOptions = ReductionOption & { margin?: number };
type PairInputs = [input1: Tensor, input2: Tensor, target: Tensor];

/** `max(0, margin - target * (input1 - input2))`, for targets of 1 or -1. */
export class MarginRankingLoss extends loss<MarginOptions, ['margin'], PairInputs>(
  'MarginRankingLoss',
  F.marginRankingLoss,
  { margin: 0, ...MEAN },
) {}

/** `1 - cosine` where the target is 1, and `max(0, cosine - margin)` where it is -1. */
export class CosineEmbeddingLoss extends loss<MarginOptions, ['margin'], PairInputs>(
  'CosineEmbeddingLoss',
  F.cosineEmbeddingLoss,
  { margin: 0, ...MEAN },
) {}

/** A distance where the target is 1, and `max(0, margin - distance)` where it is -1. */
export class HingeEmbeddingLoss extends loss<MarginOptions, ['margin']>(
  'HingeEmbeddingLoss',
  F.hingeEmbeddingLoss,
  { margin: 1, ...MEAN },
) {}

/** By how much a negative fails to be `margin` further from the anchor than a positive is. */
export class TripletMarginLoss extends loss<
  MarginOptions & { p?: number; eps?: number; swap?: boolean },
  ['margin', 'p', 'eps', 'swap'],
  [anchor: Tensor, positive: Tensor, negative: Tensor]
>('TripletMarginLoss', F.tripletMarginLoss, { margin: 1, p: 2, eps: 1e-6, swap: false, ...MEAN }) {}

/** The hinge loss of a multi-class support vector machine. */
export class MultiMarginLoss extends loss<
  MarginOptions & WeightOptions & { p?: 1 | 2 },
  ['p', 'margin', 'weight']
>('MultiMarginLoss', F.multiMarginLoss, { p: 1, margin: 1, weight: null, ...MEAN }) {}

/** `log(1 + exp(-target * input))`, for targets of 1 or -1. */
export class SoftMarginLoss extends loss<ReductionOption>(
  'SoftMarginLoss',
  F.softMarginLoss,
  MEAN,
) {}

/** The binary cross-entropy of scores, averaged over the classes. */
export class MultiLabelSoftMarginLoss extends loss<WeightOptions, ['weight']>(
  'MultiLabelSoftMarginLoss',
  F.multilabelSoftMarginLoss,
  { weight: null, ...MEAN },
) {}

/** The negative log-likelihood of counts, given rates or by default their logarithms. */
export class PoissonNLLLoss extends loss<
  ReductionOption & { logInput?: boolean; full?: boolean; eps?: number },
  ['logInput', 'full']
>('PoissonNLLLoss', F.poissonNllLoss, { logInput: true, full: false, eps: 1e-8, ...MEAN }) {}

/** The negative log-likelihood of targets, given means and variances. */
export class GaussianNLLLoss extends loss<
  ReductionOption & { full?: boolean; eps?: number },
  [],
  [input: Tensor, target: Tensor, variance: Tensor | number]
>('GaussianNLLLoss', F.gaussianNllLoss, { full: false, eps: 1e-6, ...MEAN }) {}

type Lengths = Tensor | Ints;

/** The connectionist temporal classification loss of `[frames, batch, classes]` log-probabilities. */
export class CTCLoss extends loss<
  ReductionOption & { blank?: number; zeroInfinity?: boolean },
  ['blank', 'reduction', 'zeroInfinity'],
  [logProbs: Tensor, targets: Tensor, inputLengths: Lengths, targetLengths: Lengths]
>('CTCLoss', F.ctcLoss, { blank: 0, ...MEAN, zeroInfinity: false }) {}

/** The transducer loss of `[batch, frames, targets + 1, classes]` scores. */
export class RNNTLoss extends loss<
  ReductionOption & { blank?: number; clamp?: number; fusedLogSoftmax?: boolean },
  ['blank', 'clamp', 'reduction', 'fusedLogSoftmax'],
  [logits: Tensor, targets: Tensor, logitLengths: Lengths, targetLengths: Lengths]
>('RNNTLoss', F.rnntLoss, { blank: -1, clamp: -1, ...MEAN, fusedLogSoftmax: true }) {}

type BCEWithLogitsOptions = WeightOptions & { posWeight?: Tensor | null };

/** The binary cross-entropy of scores, which is more exact than a sigmoid and `BCELoss`. */
export class BCEWithLogitsLoss extends Layer<BCEWithLogitsOptions> {
  /** The setting `posWeight`, under its state key. */
  declare pos_weight: Tensor | null;

  constructor(...args: Arguments<BCEWithLogitsOptions, ['weight']>) {
    super('BCEWithLogitsLoss', args, { weight: null, ...MEAN, posWeight: null });
    const { posWeight } = this;
    Object.defineProperty(this, 'posWeight', {
      get(this: BCEWithLogitsLoss) {
        return this.pos_weight;
      },
    });
    this.pos_weight = posWeight;
  }

  override forward(input: Tensor, target: Tensor): Tensor {
    const { weight, reduction, posWeight } = this;
    return F.binaryCrossEntropyWithLogits(input, target, { weight, reduction, posWeight });
  }
}
