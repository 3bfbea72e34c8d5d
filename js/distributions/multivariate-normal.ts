import { eye, randn } from '../generated/functions';
import { cholesky, solveTriangular } from '../generated/linalg';
import type { DType } from '../runtime/dtypes';
import { RushlightError, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { broadcastShapes } from '../tensor/shapes';
import type { Tensor } from '../tensor/tensor';
import { type Constraint, check, choleskyFactor, real, symmetric } from './constraints';
import {
  type Arguments,
  Distribution,
  type DistributionOptions,
  type SampleShape,
  type Values,
} from './distribution';
import { LOG_ROOT_TWO_PI } from './location-scale';
import { checkVectors, chooseOne, floatTensors } from './parameters';

/** One way to give the covariance. */
export type Spread =
  { covarianceMatrix: Values } | { precisionMatrix: Values } | { scaleTril: Values };

const invertLower = (lower: Tensor) =>
  solveTriangular(lower, eye(lower.size(-1), { dtype: lower.dtype }), { upper: false });

const FACTORS = {
  covarianceMatrix: (matrix: Tensor) => cholesky(matrix),
  // Factoring it backwards gives U U', so the covariance has the lower factor inv(U').
  precisionMatrix: (matrix: Tensor) => invertLower(cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT),
  scaleTril: (matrix: Tensor) => matrix,
};

/** @internal */
export const halfLogDet = (lower: Tensor): Tensor => lower.diagonal(0, -2, -1).log().sum(-1);

// Applies `map` to the vectors in `x` as the rows of matrices. All that share a matrix of the batch
// `lower` go together, so that it is not repeated for each.
function mapVectors(lower: Tensor, x: Tensor, map: (rows: Tensor) => Tensor): Tensor {
  const shared = Math.max(x.ndim - lower.ndim + 1, 0);
  const count = x.shape.slice(0, shared).reduce((a, b) => a * b, 1);
  const mapped = map(x.reshape(count, ...x.shape.slice(shared)).movedim(0, -2)).movedim(-2, 0);
  return mapped.reshape(...x.shape.slice(0, shared), ...mapped.shape.slice(1));
}

/** @internal The squared length of each vector, in the metric of the covariance `L Lᵀ`. */
export const mahalanobis = (lower: Tensor, x: Tensor): Tensor =>
  mapVectors(lower, x, (rows) => solveTriangular(lower.mT, rows, { upper: true, left: false }))
    .square()
    .sum(-1);

/** The normal distribution of vectors. */
export class MultivariateNormal extends Distribution {
  readonly loc: Tensor;
  /** @internal `scaleTril`, before it is broadcast. */
  readonly factor: Tensor;

  constructor(
    ...args:
      | Arguments<[loc: Values, covarianceMatrix: Values], { loc: Values } & Spread>
      | [loc: Values, options: Spread & DistributionOptions]
  ) {
    const { name } = new.target;
    const given = bindArguments(name, args, {
      loc: REQUIRED,
      covarianceMatrix: null,
      precisionMatrix: null,
      scaleTril: null,
      validateArgs: null,
    });
    const form = chooseOne(name, given, ['covarianceMatrix', 'precisionMatrix', 'scaleTril']);
    const [loc, matrix] = floatTensors([given.loc, given[form]]);
    checkVectors(name, 'loc', loc);
    const size = loc.size(-1);
    if (`${matrix.shape.slice(-2)}` !== `${[size, size]}`) {
      throw new RushlightError(
        'SHAPE',
        `${name}: ${form} must be ${size} by ${size}, like loc, but has shape ${show(matrix.shape)}`,
      );
    }
    super(
      broadcastShapes(loc.shape.slice(0, -1), matrix.shape.slice(0, -2)),
      [size],
      given.validateArgs,
    );
    if (this.validates) {
      check(name, 'loc', loc, real);
      check(name, form, matrix, form === 'scaleTril' ? choleskyFactor : symmetric);
    }
    this.factor = scope(() => FACTORS[form](matrix));
    this.loc = loc.expand([...this.batchShape, size]);
  }

  /** The Cholesky factor of the covariance. */
  get scaleTril(): Tensor {
    return this.forBatch(this.factor);
  }

  /** `scaleTril` times its transpose. */
  get covarianceMatrix(): Tensor {
    return scope(() => this.forBatch(this.factor.matmul(this.factor.mT)));
  }

  /** The inverse of `covarianceMatrix`. */
  get precisionMatrix(): Tensor {
    return scope(() => {
      const inverse = invertLower(this.factor);
      return this.forBatch(inverse.mT.matmul(inverse));
    });
  }

  /** @internal */
  override get dtype(): DType {
    return this.loc.dtype;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    return { loc: this.loc.expand([...shape, -1]) };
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
    return scope(() => this.factor.square().sum(-1).expand(this.loc.shape));
  }

  override rsample(sampleShape?: SampleShape): Tensor {
    return this.drawing(sampleShape, (shape) =>
      mapVectors(this.factor, randn(shape, { dtype: this.dtype }), (rows) =>
        rows.matmul(this.factor.mT),
      ).add(this.loc),
    );
  }

  override logProb(value: Values): Tensor {
    return this.at(value, (x) =>
      mahalanobis(this.factor, x.to(this.dtype).sub(this.loc))
        .mul(-0.5)
        .sub(halfLogDet(this.factor))
        .sub(this.eventShape[0] * LOG_ROOT_TWO_PI),
    );
  }

  override entropy(): Tensor {
    return scope(() =>
      halfLogDet(this.factor)
        .add(this.eventShape[0] * (0.5 + LOG_ROOT_TWO_PI))
        .expand(this.batchShape),
    );
  }

  private forBatch(matrices: Tensor): Tensor {
    return matrices.expand([...this.batchShape, -1, -1]);
  }
}
