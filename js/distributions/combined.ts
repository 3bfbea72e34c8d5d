// Distributions that are put together from a batch of others.
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { broadcastShapes } from '../tensor/shapes';
import type { Tensor } from '../tensor/tensor';
import { Categorical } from './discrete';
import {
  type Arguments,
  checkDistribution,
  Distribution,
  type SampleShape,
  sumLast,
  type Values,
} from './distribution';

/** Treats the last dimensions of a batch as one event, so that `logProb` sums over them. */
export class Independent extends Distribution {
  readonly baseDist: Distribution;
  readonly reinterpretedBatchNdims: number;

  constructor(
    ...args: Arguments<
      [baseDistribution: Distribution, reinterpretedBatchNdims: number],
      { baseDistribution: Distribution; reinterpretedBatchNdims: number }
    >
  ) {
    const { name } = new.target;
    const given = bindArguments(name, args, {
      baseDistribution: REQUIRED,
      reinterpretedBatchNdims: REQUIRED,
      validateArgs: null,
    });
    const base = checkDistribution(name, 'baseDistribution', given.baseDistribution);
    const count = checkInteger(name, 'reinterpretedBatchNdims', given.reinterpretedBatchNdims);
    const kept = base.batchShape.length - count;
    if (kept < 0) {
      throw new RushlightError(
        'SHAPE',
        `${name}: the batch shape ${show(base.batchShape)} has fewer than ${count} dimensions`,
      );
    }
    super(
      base.batchShape.slice(0, kept),
      [...base.batchShape.slice(kept), ...base.eventShape],
      given.validateArgs,
    );
    this.baseDist = base;
    this.reinterpretedBatchNdims = count;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    const rest = this.eventShape.slice(0, this.reinterpretedBatchNdims);
    return { baseDist: this.baseDist.expand([...shape, ...rest]) };
  }

  /** @internal */
  override get dtype(): DType {
    return this.baseDist.dtype;
  }

  override get hasRsample(): boolean {
    return this.baseDist.hasRsample;
  }

  override get mean(): Tensor {
    return this.baseDist.mean;
  }

  override get mode(): Tensor {
    return this.baseDist.mode;
  }

  override get variance(): Tensor {
    return this.baseDist.variance;
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.baseDist.sample(sampleShape);
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.baseDist.rsample(sampleShape);
  }

  override logProb(value: Values): Tensor {
    return scope(() => sumLast(this.baseDist.logProb(value), this.reinterpretedBatchNdims));
  }

  override entropy(): Tensor {
    return scope(() => sumLast(this.baseDist.entropy(), this.reinterpretedBatchNdims));
  }
}

/** A mixture of the distributions along the last dimension of a batch, chosen by a `Categorical`. */
export class MixtureSameFamily extends Distribution {
  readonly mixtureDistribution: Categorical;
  readonly componentDistribution: Distribution;

  constructor(
    ...args: Arguments<
      [mixtureDistribution: Categorical, componentDistribution: Distribution],
      { mixtureDistribution: Categorical; componentDistribution: Distribution }
    >
  ) {
    const { name } = new.target;
    const given = bindArguments(name, args, {
      mixtureDistribution: REQUIRED as unknown,
      componentDistribution: REQUIRED,
      validateArgs: null,
    });
    const mixture = given.mixtureDistribution;
    if (!(mixture instanceof Categorical)) {
      throw invalid(`${name}: mixtureDistribution must be a Categorical, not ${show(mixture)}`);
    }
    const parts = checkDistribution(name, 'componentDistribution', given.componentDistribution);
    const count = mixture.categories;
    if (parts.batchShape.at(-1) !== count) {
      throw new RushlightError(
        'SHAPE',
        `${name}: the components' batch shape ${show(parts.batchShape)} must end with the ${count} categories`,
      );
    }
    const shape = broadcastShapes(mixture.batchShape, parts.batchShape.slice(0, -1));
    super(shape, parts.eventShape, given.validateArgs);
    this.mixtureDistribution = mixture;
    this.componentDistribution =
      `${parts.batchShape}` === `${[...shape, count]}` ? parts : parts.expand([...shape, count]);
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    const { categories } = this.mixtureDistribution;
    return { componentDistribution: this.componentDistribution.expand([...shape, categories]) };
  }

  /** @internal */
  override get dtype(): DType {
    return this.componentDistribution.dtype;
  }

  override get mean(): Tensor {
    return scope(() => this.average(this.componentDistribution.mean));
  }

  override get variance(): Tensor {
    return scope(() => {
      const { mean, variance } = this.componentDistribution;
      return this.average(mean.sub(this.mean.unsqueeze(this.componentDim)).square().add(variance));
    });
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => {
      const chosen = this.mixtureDistribution.expand(this.batchShape).sample(sampleShape);
      const all = this.componentDistribution.sample(sampleShape);
      const places = this.overEvent(chosen).expand(shape).unsqueeze(this.componentDim);
      return all.gather(this.componentDim, places).squeeze(this.componentDim);
    });
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      this.componentDistribution
        .logProb(x.unsqueeze(this.componentDim))
        .add(this.mixtureDistribution.logits.logSoftmax(-1))
        .logsumexp(-1),
    );
  }

  private get componentDim(): number {
    return -1 - this.eventShape.length;
  }

  private overEvent(t: Tensor): Tensor {
    return t.reshape([...t.shape, ...this.eventShape.map(() => 1)]);
  }

  private average(values: Tensor): Tensor {
    return values.mul(this.overEvent(this.mixtureDistribution.probs)).sum(this.componentDim);
  }
}
