// Distributions of categories and counts. Their samples have no gradient.
import { binaryCrossEntropyWithLogits, oneHot } from '../generated/functional';
import {
  bernoulli,
  broadcastTensors,
  multinomial,
  poisson,
  xlogy,
  zeros,
} from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { bindArguments } from '../runtime/options';
import { scope } from '../runtime/scope';
import { finfo } from '../tensor/finfo';
import type { Tensor } from '../tensor/tensor';
import {
  between,
  binary,
  type Constraint,
  category,
  check,
  count,
  nonnegative,
  oneHotVector,
  real,
} from './constraints';
import {
  type Arguments,
  Distribution,
  type DistributionOptions,
  type SampleShape,
  type Values,
} from './distribution';
import { checkVectors, chooseOne, floatTensors, Univariate } from './parameters';

/** Probabilities, or logits by name. */
export type ChanceArguments =
  | [probs: Values, options?: DistributionOptions]
  | [options: ({ probs: Values } | { logits: Values }) & DistributionOptions];

// As in PyTorch, logits that are made from probabilities are finite.
function clampProbs(probs: Tensor): Tensor {
  const { eps } = finfo(probs.dtype);
  return probs.clamp(eps, 1 - eps);
}

const weights: Constraint = {
  text: 'at least 0, with a finite and positive sum',
  holds: (x) => x.ge(0).logicalAnd(x.div(x.sum(-1, true)).isfinite()),
};

const scores: Constraint = {
  text: 'finite or -Infinity, and not all -Infinity',
  holds: (x) => x.lt(Infinity).logicalAnd(x.ne(-Infinity).any(-1, true)),
};

/** What is given by probabilities or by logits. The other form is computed when it is read. */
export class Chances extends Distribution {
  protected readonly given: Tensor;
  /** @internal */
  readonly isLogits: boolean;

  /** @internal */
  constructor(args: unknown[], event: 'coin' | 'index' | 'vector') {
    const { name } = new.target;
    const named = bindArguments(name, args, { probs: null, logits: null, validateArgs: null });
    const form = chooseOne(name, named, ['probs', 'logits']);
    const [t] = floatTensors([named[form]]);
    const isCoin = event === 'coin';
    if (!isCoin) checkVectors(name, form, t);
    const eventShape = event === 'vector' ? t.shape.slice(-1) : [];
    super(isCoin ? t.shape : t.shape.slice(0, -1), eventShape, named.validateArgs);
    const constraints = isCoin
      ? { probs: between(0, 1), logits: real }
      : { probs: weights, logits: scores };
    if (this.validates) check(name, form, t, constraints[form]);
    this.isLogits = form === 'logits';
    this.given = isCoin
      ? t
      : scope(() => (this.isLogits ? t.logSoftmax(-1) : t.div(t.sum(-1, true))));
  }

  /** @internal */
  override get dtype(): DType {
    return this.given.dtype;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    const rest = this.given.shape.slice(this.batchShape.length);
    return { given: this.given.expand([...shape, ...rest]) };
  }
}

/** A 1 with probability `probs`, and otherwise a 0. */
export class Bernoulli extends Chances {
  constructor(...args: ChanceArguments) {
    super(args, 'coin');
  }

  /** The probability of a 1. */
  get probs(): Tensor {
    return this.isLogits ? this.given.sigmoid() : this.given;
  }

  /** The log-odds of a 1. */
  get logits(): Tensor {
    return this.isLogits ? this.given : scope(() => clampProbs(this.given).logit());
  }

  /** @internal */
  override get support(): Constraint {
    return binary;
  }

  override get mean(): Tensor {
    return this.probs;
  }

  override get mode(): Tensor {
    return scope(() =>
      this.probs.gt(0.5).to(this.dtype).maskedFill(this.probs.eq(0.5), Number.NaN),
    );
  }

  override get variance(): Tensor {
    return scope(() => this.probs.mul(this.probs.neg().add(1)));
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => bernoulli(this.probs.detach().expand(shape)));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => this.crossEntropy(x.to(this.dtype)).neg());
  }

  override entropy(): Tensor {
    return scope(() => this.crossEntropy(this.probs));
  }

  private crossEntropy(target: Tensor): Tensor {
    const { max } = finfo(this.dtype);
    const [logits, targets] = broadcastTensors(this.logits.clamp(-max, max), target);
    return binaryCrossEntropyWithLogits(logits, targets, { reduction: 'none' });
  }
}

/** A choice among the categories along the last dimension. */
export class Choice extends Chances {
  /** @internal */
  get categories(): number {
    return this.given.size(-1);
  }

  /** They sum to 1. */
  get probs(): Tensor {
    return this.isLogits ? this.given.exp() : this.given;
  }

  /** The logarithms of `probs`. */
  get logits(): Tensor {
    return this.isLogits ? this.given : scope(() => clampProbs(this.given).log());
  }

  override entropy(): Tensor {
    return scope(() => this.logits.clampMin(finfo(this.dtype).min).mul(this.probs).sum(-1).neg());
  }

  /** @internal */
  protected drawIndices(shape: number[]): Tensor {
    const rows = this.probs.detach().reshape(-1, this.categories);
    const total = shape.reduce((a, b) => a * b, 1);
    if (total === 0) return zeros(shape, { dtype: 'int64' });
    return multinomial(rows, total / rows.size(0), true)
      .t()
      .contiguous()
      .view(shape);
  }

  /** @internal */
  protected logProbOf(indices: Tensor): Tensor {
    const [places, logits] = broadcastTensors(indices.unsqueeze(-1), this.logits);
    return logits.gather(-1, places.narrow(-1, 0, 1)).squeeze(-1);
  }
}

/** The int64 index of a category. `probs` need not sum to 1, and a logit may be `-Infinity`. */
export class Categorical extends Choice {
  constructor(...args: ChanceArguments) {
    super(args, 'index');
  }

  /** @internal */
  override get support(): Constraint {
    return category(this.categories);
  }

  /** NaN, since categories are not quantities. */
  override get mean(): Tensor {
    return this.given.newFull(this.batchShape, Number.NaN);
  }

  override get variance(): Tensor {
    return this.mean;
  }

  override get mode(): Tensor {
    return this.given.argmax(-1);
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => this.drawIndices(shape));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => this.logProbOf(x.to('int64')));
  }
}

/** A category as a one-hot vector. */
export class OneHotCategorical extends Choice {
  constructor(...args: ChanceArguments) {
    super(args, 'vector');
  }

  /** @internal */
  override get support(): Constraint {
    return oneHotVector;
  }

  override get mean(): Tensor {
    return this.probs;
  }

  override get variance(): Tensor {
    return scope(() => this.probs.mul(this.probs.neg().add(1)));
  }

  override get mode(): Tensor {
    return scope(() => this.encode(this.given.argmax(-1)));
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => this.encode(this.drawIndices(shape.slice(0, -1))));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => this.logProbOf(x.argmax(-1)));
  }

  private encode(indices: Tensor): Tensor {
    return oneHot(indices, this.eventShape[0]).to(this.dtype);
  }
}

/** Counts with mean `rate`, as floats. */
export class Poisson extends Univariate {
  declare readonly rate: Tensor;

  constructor(...args: Arguments<[rate: Values], { rate: Values }>) {
    super(args, { rate: nonnegative });
  }

  /** @internal */
  override get support(): Constraint {
    return count;
  }

  override get mean(): Tensor {
    return this.rate;
  }

  override get mode(): Tensor {
    return this.rate.floor();
  }

  override get variance(): Tensor {
    return this.rate;
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => poisson(this.rate.expand(shape)));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => xlogy(x, this.rate).sub(this.rate).sub(x.add(1).lgamma()));
  }
}
