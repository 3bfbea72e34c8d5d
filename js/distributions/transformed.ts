import { noGrad } from '../autograd/mode';
import type { DType } from '../runtime/dtypes';
import { RushlightError, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { Independent } from './combined';
import { between, type Constraint } from './constraints';
import {
  type Arguments,
  checkDistribution,
  Distribution,
  type SampleShape,
  sumLast,
  type Values,
} from './distribution';
import { Normal } from './location-scale';
import { ComposeTransform, ExpTransform, type Transform } from './transforms';

type Transforms = Transform | readonly Transform[];

/** The distribution of draws from another, passed through invertible transforms in turn. */
export class TransformedDistribution extends Distribution {
  readonly baseDist: Distribution;
  readonly transforms: readonly Transform[];
  private readonly chain: Transform;

  constructor(
    ...args: Arguments<
      [baseDistribution: Distribution, transforms: Transforms],
      { baseDistribution: Distribution; transforms: Transforms }
    >
  ) {
    const { name } = new.target;
    const given = bindArguments(name, args, {
      baseDistribution: REQUIRED,
      transforms: REQUIRED,
      validateArgs: null,
    });
    let base = checkDistribution(name, 'baseDistribution', given.baseDistribution);
    const chain = new ComposeTransform([given.transforms].flat());
    const shape = chain.forwardShape([...base.batchShape, ...base.eventShape]);
    const batchShape = shape.slice(0, shape.length - base.eventShape.length);
    if (
      shape.length < chain.eventDim ||
      `${shape.slice(batchShape.length)}` !== `${base.eventShape}`
    ) {
      throw new RushlightError(
        'SHAPE',
        `${name}: the transforms do not fit the batch shape ${show(base.batchShape)} and event shape ${show(base.eventShape)}`,
      );
    }
    // Where a transform broadcasts, each of its results needs a draw of its own.
    if (`${batchShape}` !== `${base.batchShape}`) base = base.expand(batchShape);
    if (chain.eventDim > base.eventShape.length)
      base = new Independent(base, chain.eventDim - base.eventShape.length);
    super(base.batchShape, base.eventShape, given.validateArgs);
    this.baseDist = base;
    this.transforms = chain.parts;
    this.chain = chain;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    return { baseDist: this.baseDist.expand(shape) };
  }

  /** @internal */
  override get dtype(): DType {
    return this.baseDist.dtype;
  }

  /** @internal */
  override get support(): Constraint | null {
    return this.chain.codomain;
  }

  override get hasRsample(): boolean {
    return this.baseDist.hasRsample;
  }

  override sample(sampleShape?: SampleShape): Tensor {
    return noGrad(() => this.transformed(() => this.baseDist.sample(sampleShape)));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.transformed(() => this.baseDist.rsample(sampleShape));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => {
      const source = this.chain.inverse(x);
      const stretch = this.chain.logAbsDetJacobian(source, x);
      return this.baseDist
        .logProb(source)
        .sub(sumLast(stretch, this.eventShape.length - this.chain.eventDim));
    });
  }

  // What a transform remembers belongs to the caller's scope.
  private transformed(draw: () => Tensor): Tensor {
    const run = () => this.chain.call(draw());
    return this.chain.remembers ? run() : scope(run);
  }
}

/** The exponential of a `Normal(loc, scale)`. */
export class LogNormal extends TransformedDistribution {
  declare readonly baseDist: Normal;

  constructor(...args: Arguments<[loc: Values, scale: Values], { loc: Values; scale: Values }>) {
    const normal = new Normal(...args);
    super(normal, new ExpTransform(), normal.validates);
  }

  /** The mean of the logarithm. */
  get loc(): Tensor {
    return this.baseDist.loc;
  }

  /** The standard deviation of the logarithm. */
  get scale(): Tensor {
    return this.baseDist.scale;
  }

  override get mean(): Tensor {
    return scope(() => this.scale.square().div(2).add(this.loc).exp());
  }

  override get mode(): Tensor {
    return scope(() => this.loc.sub(this.scale.square()).exp());
  }

  override get variance(): Tensor {
    return scope(() => this.scale.square().expm1().mul(this.mean.square()));
  }

  override cdf(value: Values): Tensor {
    return this.at(value, (x) => this.baseDist.cdf(x.log()));
  }

  override icdf(value: Values): Tensor {
    return this.at(value, (p) => this.baseDist.icdf(p).exp(), between(0, 1));
  }

  override entropy(): Tensor {
    return scope(() => this.baseDist.entropy().add(this.loc));
  }
}
