// Distributions that are a standard one, shifted and stretched.
import { rand, randn, where } from '../generated/functions';
import { ndtr, ndtri } from '../generated/special';
import { scope } from '../runtime/scope';
import { finfo } from '../tensor/finfo';
import type { Tensor } from '../tensor/tensor';
import { between, type Constraint, check, positive, real } from './constraints';
import type { Arguments, SampleShape, Values } from './distribution';
import { logGamma } from './gamma';
import { Univariate } from './parameters';

/** @internal */
export const LOG_ROOT_TWO_PI = /* @__PURE__ */ Math.log(2 * Math.PI) / 2;

const standardized = (x: Tensor, { loc, scale }: { loc: Tensor; scale: Tensor }) =>
  x.sub(loc).div(scale);

/** The normal distribution with mean `loc` and standard deviation `scale`. */
export class Normal extends Univariate {
  declare readonly loc: Tensor;
  declare readonly scale: Tensor;

  constructor(...args: Arguments<[loc: Values, scale: Values], { loc: Values; scale: Values }>) {
    super(args, { loc: real, scale: positive });
  }

  /** @internal */
  override get support(): Constraint {
    return real;
  }

  override get mean(): Tensor {
    return this.loc;
  }

  override get mode(): Tensor {
    return this.loc;
  }

  override get stddev(): Tensor {
    return this.scale;
  }

  override get variance(): Tensor {
    return this.scale.square();
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      randn(shape, { dtype: this.dtype }).mul(this.scale).add(this.loc),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      standardized(x, this).square().mul(-0.5).sub(this.scale.log()).sub(LOG_ROOT_TWO_PI),
    );
  }

  override cdf(value: Values): Tensor {
    return this.at(value, (x) => ndtr(standardized(x, this)));
  }

  override icdf(value: Values): Tensor {
    return this.at(value, (p) => ndtri(p).mul(this.scale).add(this.loc), between(0, 1));
  }

  override entropy(): Tensor {
    return scope(() => this.scale.log().add(0.5 + LOG_ROOT_TWO_PI));
  }
}

/** The uniform distribution on `[low, high)`. */
export class Uniform extends Univariate {
  declare readonly low: Tensor;
  declare readonly high: Tensor;

  constructor(...args: Arguments<[low: Values, high: Values], { low: Values; high: Values }>) {
    super(args, { low: real, high: real });
    if (!this.validates) return;
    check(new.target.name, 'low', this.low, { text: 'below high', holds: (x) => x.lt(this.high) });
  }

  /** @internal */
  override get support(): Constraint {
    return between(this.low, this.high, 'from low to high');
  }

  override get mean(): Tensor {
    return scope(() => this.low.add(this.high).div(2));
  }

  override get variance(): Tensor {
    return scope(() => this.high.sub(this.low).square().div(12));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => {
      const x = this.high
        .sub(this.low)
        .mul(rand(shape, { dtype: this.dtype }))
        .add(this.low);
      // Rounding can reach the excluded end.
      return where(x.lt(this.high), x, this.low);
    });
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      where(x.ge(this.low).logicalAnd(x.lt(this.high)), this.entropy().neg(), -Infinity),
    );
  }

  override cdf(value: Values): Tensor {
    return this.at(value, (x) => x.sub(this.low).div(this.high.sub(this.low)).clamp(0, 1));
  }

  override icdf(value: Values): Tensor {
    return this.at(value, (p) => p.mul(this.high.sub(this.low)).add(this.low), between(0, 1));
  }

  override entropy(): Tensor {
    return scope(() => this.high.sub(this.low).log());
  }
}

/** The Laplace distribution, whose density falls exponentially on both sides of `loc`. */
export class Laplace extends Univariate {
  declare readonly loc: Tensor;
  declare readonly scale: Tensor;

  constructor(...args: Arguments<[loc: Values, scale: Values], { loc: Values; scale: Values }>) {
    super(args, { loc: real, scale: positive });
  }

  /** @internal */
  override get support(): Constraint {
    return real;
  }

  override get mean(): Tensor {
    return this.loc;
  }

  override get mode(): Tensor {
    return this.loc;
  }

  override get variance(): Tensor {
    return scope(() => this.scale.square().mul(2));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      this.icdf(rand(shape, { dtype: this.dtype }).clampMin(finfo(this.dtype).eps / 2)),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => standardized(x, this).abs().neg().sub(this.scale.mul(2).log()));
  }

  override cdf(value: Values): Tensor {
    return this.at(value, (x) => {
      const z = standardized(x, this);
      const below = z.lt(0);
      const tail = where(below, z, z.neg()).exp().div(2);
      return where(below, tail, tail.neg().add(1));
    });
  }

  override icdf(value: Values): Tensor {
    return this.at(
      value,
      (p) => {
        const below = p.lt(0.5);
        const offset = where(below, p, p.neg().add(1)).mul(2).log().mul(this.scale);
        return where(below, offset, offset.neg()).add(this.loc);
      },
      between(0, 1),
    );
  }

  override entropy(): Tensor {
    return scope(() => this.scale.mul(2).log().add(1));
  }
}

// The logarithm of what divides the density of Student's t.
const logNormalizer = ({ df, scale }: StudentT) =>
  df
    .mul(Math.PI)
    .log()
    .div(2)
    .add(df.div(2).lgamma())
    .sub(df.add(1).div(2).lgamma())
    .add(scale.log());

/** Student's t with `df` degrees of freedom. */
export class StudentT extends Univariate {
  declare readonly df: Tensor;
  declare readonly loc: Tensor;
  declare readonly scale: Tensor;

  constructor(
    ...args:
      | Arguments<
          [df: Values, loc: Values, scale: Values],
          { df: Values; loc?: Values; scale?: Values }
        >
      | [df: Values, loc?: Values]
  ) {
    super(args, { df: positive, loc: real, scale: positive }, { loc: 0, scale: 1 });
  }

  /** @internal */
  override get support(): Constraint {
    return real;
  }

  override get mean(): Tensor {
    return scope(() => where(this.df.gt(1), this.loc, Number.NaN));
  }

  override get mode(): Tensor {
    return this.loc;
  }

  override get variance(): Tensor {
    return scope(() => {
      const { df, scale } = this;
      const finite = scale
        .square()
        .mul(df)
        .div(where(df.gt(2), df.sub(2), 1));
      return where(df.gt(2), finite, where(df.gt(1), Infinity, Number.NaN));
    });
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => {
      const half = this.df.div(2);
      const spread = logGamma(half, shape).sub(half.log()).mul(-0.5).exp().to(this.dtype);
      return randn(shape, { dtype: this.dtype }).mul(spread).mul(this.scale).add(this.loc);
    });
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      standardized(x, this)
        .square()
        .div(this.df)
        .log1p()
        .mul(this.df.add(1).div(-2))
        .sub(logNormalizer(this)),
    );
  }

  override entropy(): Tensor {
    return scope(() => {
      const power = this.df.add(1).div(2);
      return power.digamma().sub(this.df.div(2).digamma()).mul(power).add(logNormalizer(this));
    });
  }
}
