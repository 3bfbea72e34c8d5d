// The gamma distribution, and those that are made of it.
import { empty, stack, where, xlogy, zerosLike } from '../generated/functions';
import { logGammaSample } from '../generated/internal';
import { xlog1py } from '../generated/special';
import type { DType } from '../runtime/dtypes';
import { bindArguments, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { finfo } from '../tensor/finfo';
import type { Tensor } from '../tensor/tensor';
import { between, type Constraint, check, nonnegative, positive, simplex } from './constraints';
import { type Arguments, Distribution, type SampleShape, type Values } from './distribution';
import { checkVectors, floatTensors, Univariate } from './parameters';

/** @internal Float64 logarithms of gamma numbers with rate 1. */
export const logGamma = (concentration: Tensor, shape: number[]): Tensor =>
  logGammaSample(concentration.to('float64').expand(shape));

// Kept off the edges of the simplex, where the density may be infinite.
function proportions(concentration: Tensor, shape: number[]): Tensor {
  const { tiny, eps } = finfo(concentration.dtype);
  return logGamma(concentration, shape)
    .softmax(-1)
    .clamp(tiny, 1 - eps / 2)
    .to(concentration.dtype);
}

/** @internal The logarithm of the beta function of each vector. */
export const logBeta = (a: Tensor): Tensor => a.lgamma().sum(-1).sub(a.sum(-1).lgamma());

/** @internal The mean logarithm of each element of a Dirichlet vector. */
export const meanLogs = (a: Tensor): Tensor => a.digamma().sub(a.sum(-1, true).digamma());

/** @internal The concentrations of the Dirichlet distribution of `[x, 1 - x]`. */
export const pairOf = (beta: Beta): Tensor => stack([beta.concentration1, beta.concentration0], -1);

const dirichletEntropy = (a: Tensor) => logBeta(a).sub(a.sub(1).mul(meanLogs(a)).sum(-1));

function dirichletVariance(a: Tensor): Tensor {
  const total = a.sum(-1, true);
  return a.mul(total.sub(a)).div(total.square().mul(total.add(1)));
}

/** The exponential distribution with mean `1 / rate`. */
export class Exponential extends Univariate {
  declare readonly rate: Tensor;

  constructor(...args: Arguments<[rate: Values], { rate: Values }>) {
    super(args, { rate: positive });
  }

  /** @internal */
  override get support(): Constraint {
    return nonnegative;
  }

  override get mean(): Tensor {
    return this.rate.reciprocal();
  }

  override get mode(): Tensor {
    return zerosLike(this.rate);
  }

  override get variance(): Tensor {
    return this.rate.pow(-2);
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      empty(shape, { dtype: this.dtype }).exponential_().div(this.rate),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => this.rate.log().sub(x.mul(this.rate)));
  }

  override cdf(value: Values): Tensor {
    return this.at(value, (x) => x.mul(this.rate).neg().expm1().neg());
  }

  override icdf(value: Values): Tensor {
    return this.at(value, (p) => p.neg().log1p().neg().div(this.rate), between(0, 1));
  }

  override entropy(): Tensor {
    return scope(() => this.rate.log().neg().add(1));
  }
}

/** The gamma distribution with mean `concentration / rate`. */
export class Gamma extends Univariate {
  declare readonly concentration: Tensor;
  declare readonly rate: Tensor;

  constructor(
    ...args: Arguments<
      [concentration: Values, rate: Values],
      { concentration: Values; rate: Values }
    >
  ) {
    super(args, { concentration: positive, rate: positive });
  }

  /** @internal */
  override get support(): Constraint {
    return nonnegative;
  }

  override get mean(): Tensor {
    return this.concentration.div(this.rate);
  }

  override get mode(): Tensor {
    return scope(() => this.concentration.sub(1).div(this.rate).clampMin(0));
  }

  override get variance(): Tensor {
    return scope(() => this.mean.div(this.rate));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      logGamma(this.concentration, shape)
        .exp()
        .div(this.rate)
        .to(this.dtype)
        .clampMin(finfo(this.dtype).tiny),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) => {
      const { concentration: a, rate } = this;
      return a
        .mul(rate.log())
        .add(xlogy(a.sub(1), x))
        .sub(rate.mul(x))
        .sub(a.lgamma());
    });
  }

  override entropy(): Tensor {
    return scope(() => {
      const { concentration: a, rate } = this;
      return a.sub(rate.log()).add(a.lgamma()).sub(a.sub(1).mul(a.digamma()));
    });
  }
}

/** The beta distribution. `concentration1` pulls towards 1, and `concentration0` towards 0. */
export class Beta extends Univariate {
  declare readonly concentration1: Tensor;
  declare readonly concentration0: Tensor;

  constructor(
    ...args: Arguments<
      [concentration1: Values, concentration0: Values],
      { concentration1: Values; concentration0: Values }
    >
  ) {
    super(args, { concentration1: positive, concentration0: positive });
  }

  /** @internal */
  override get support(): Constraint {
    return between(0, 1);
  }

  override get mean(): Tensor {
    return scope(() => this.concentration1.div(this.concentration1.add(this.concentration0)));
  }

  override get mode(): Tensor {
    return scope(() => dirichletMode(pairOf(this)).select(-1, 0));
  }

  override get variance(): Tensor {
    return scope(() => dirichletVariance(pairOf(this)).select(-1, 0));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      proportions(pairOf(this), [...shape, 2])
        .select(-1, 0)
        .clone(),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      xlogy(this.concentration1.sub(1), x)
        .add(xlog1py(this.concentration0.sub(1), x.neg()))
        .sub(logBeta(pairOf(this))),
    );
  }

  override entropy(): Tensor {
    return scope(() => dirichletEntropy(pairOf(this)));
  }
}

// With every concentration below 1 the density peaks at each corner, and the likeliest is chosen.
function dirichletMode(a: Tensor): Tensor {
  const excess = a.sub(1).clampMin(0);
  const corner = zerosLike(a).scatter(-1, a.argmax(-1, true), 1);
  const weights = where(a.lt(1).all(-1, true), corner, excess);
  return weights.div(weights.sum(-1, true));
}

/** The Dirichlet distribution, of vectors of proportions. */
export class Dirichlet extends Distribution {
  readonly concentration: Tensor;

  constructor(...args: Arguments<[concentration: Values], { concentration: Values }>) {
    const { name } = new.target;
    const given = bindArguments(name, args, { concentration: REQUIRED, validateArgs: null });
    const [concentration] = floatTensors([given.concentration]);
    checkVectors(name, 'concentration', concentration);
    super(concentration.shape.slice(0, -1), concentration.shape.slice(-1), given.validateArgs);
    if (this.validates) check(name, 'concentration', concentration, positive);
    this.concentration = concentration;
  }

  /** @internal */
  override get dtype(): DType {
    return this.concentration.dtype;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    return { concentration: this.concentration.expand([...shape, -1]) };
  }

  /** @internal */
  override get support(): Constraint {
    return simplex;
  }

  override get mean(): Tensor {
    return scope(() => this.concentration.div(this.concentration.sum(-1, true)));
  }

  override get mode(): Tensor {
    return scope(() => dirichletMode(this.concentration));
  }

  override get variance(): Tensor {
    return scope(() => dirichletVariance(this.concentration));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) => proportions(this.concentration, shape));
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      xlogy(this.concentration.sub(1), x).sum(-1).sub(logBeta(this.concentration)),
    );
  }

  override entropy(): Tensor {
    return scope(() => dirichletEntropy(this.concentration));
  }
}
