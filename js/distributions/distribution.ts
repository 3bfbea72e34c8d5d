import { noGrad } from '../autograd/mode';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { type TensorData, tensor } from '../tensor/create';
import { broadcastShapes } from '../tensor/shapes';
import { Tensor } from '../tensor/tensor';
import { type Constraint, check } from './constraints';

/** A parameter or a value. Numbers and arrays take the dtype of the tensors beside them. */
export type Values = Tensor | TensorData;

/** The leading dimensions of a sample. */
export type SampleShape = number | readonly number[] | { sampleShape?: readonly number[] };

/** The options that every distribution takes. */
export interface DistributionOptions {
  /** Whether parameters and values are checked. True by default. */
  validateArgs?: boolean | null;
}

/** A constructor's arguments: by position, or all by name. */
export type Arguments<Positional extends unknown[], Named> =
  [...Positional, options?: DistributionOptions | boolean] | [options: Named & DistributionOptions];

let validatesByDefault = true;

/** @internal */
export function shapeFrom(subject: string, name: string, given: unknown): number[] {
  const shape = typeof given === 'number' ? [given] : given;
  if (!Array.isArray(shape))
    throw invalid(`${subject}: ${name} must be an array, not ${show(given)}`);
  return shape.map((size) => checkInteger(subject, `each size in ${name}`, size));
}

/** @internal */
export const asTensor = (value: unknown, dtype: DType): Tensor =>
  value instanceof Tensor ? value : tensor(value as TensorData, { dtype });

/** A batch of probability distributions. A subclass overrides the members that it has. */
export class Distribution {
  /** The shape of the batch of independent distributions. */
  readonly batchShape: readonly number[];
  /** The shape of one draw from one of them. */
  readonly eventShape: readonly number[];
  /** @internal */
  readonly validates: boolean;

  constructor(
    batchShape?: readonly number[],
    eventShape?: readonly number[],
    options?: DistributionOptions | boolean | null,
  );
  constructor(...args: unknown[]) {
    const { name } = new.target;
    const given = bindArguments(name, args, { batchShape: [], eventShape: [], validateArgs: null });
    this.batchShape = shapeFrom(name, 'batchShape', given.batchShape);
    this.eventShape = shapeFrom(name, 'eventShape', given.eventShape);
    this.validates = checkBoolean(name, 'validateArgs', given.validateArgs ?? validatesByDefault);
  }

  /** Sets `validateArgs` for distributions that are made without it. */
  static setDefaultValidateArgs(value: boolean): void {
    validatesByDefault = checkBoolean('setDefaultValidateArgs', 'the value', value);
  }

  /** Whether `rsample` is there. */
  get hasRsample(): boolean {
    return this.rsample !== Distribution.prototype.rsample;
  }

  /** The expected value. */
  get mean(): Tensor {
    throw this.lacks('mean');
  }

  /** The variance of each element of a draw. */
  get variance(): Tensor {
    throw this.lacks('variance');
  }

  /** The square root of `variance`. */
  get stddev(): Tensor {
    return scope(() => this.variance.sqrt());
  }

  /** The most likely value. */
  get mode(): Tensor {
    throw this.lacks('mode');
  }

  /** Draws values of shape `[...sampleShape, ...batchShape, ...eventShape]`, with no gradient. */
  sample(sampleShape?: SampleShape): Tensor {
    return noGrad(() => this.rsample(sampleShape));
  }

  /** Draws values through which gradients reach the parameters. */
  rsample(_sampleShape?: SampleShape): Tensor {
    throw this.lacks('rsample');
  }

  /** The logarithm of the density, or of the probability, at each value. */
  logProb(_value: Values): Tensor {
    throw this.lacks('logProb');
  }

  /** The probability of a draw of at most each value. */
  cdf(_value: Values): Tensor {
    throw this.lacks('cdf');
  }

  /** The inverse of `cdf`. */
  icdf(_value: Values): Tensor {
    throw this.lacks('icdf');
  }

  /** The entropy of each distribution in the batch, in nats. */
  entropy(): Tensor {
    throw this.lacks('entropy');
  }

  /** The same distributions, broadcast to a larger batch without a copy. */
  expand(batchShape: readonly number[]): this {
    const shape = shapeFrom('expand', 'batchShape', batchShape);
    if (`${broadcastShapes(shape, this.batchShape)}` !== `${shape}`) {
      throw new RushlightError(
        'SHAPE',
        `expand: [${this.batchShape}] does not expand to [${shape}]`,
      );
    }
    const copy = Object.create(Object.getPrototypeOf(this));
    return Object.assign(copy, this, this.expandedFields(shape), { batchShape: shape });
  }

  /** @internal */
  expandedFields(_batchShape: number[]): object {
    throw this.lacks('expand');
  }

  /** @internal The dtype for values that are given as numbers. */
  get dtype(): DType {
    return 'float32';
  }

  /** @internal */
  get support(): Constraint | null {
    return null;
  }

  /** @internal */
  leadingShape(sampleShape: SampleShape | undefined): number[] {
    const given = bindArguments('sample', [sampleShape], { sampleShape: [] });
    return shapeFrom('sample', 'sampleShape', given.sampleShape);
  }

  /** @internal Calls `draw` in a scope, with the shape of the whole sample. */
  drawing(sampleShape: SampleShape | undefined, draw: (shape: number[]) => Tensor): Tensor {
    const shape = [...this.leadingShape(sampleShape), ...this.batchShape, ...this.eventShape];
    return scope(() => draw(shape));
  }

  /** @internal Calls `compute` in a scope, with the checked value. */
  at(value: Values, compute: (x: Tensor) => Tensor, support = this.support): Tensor {
    return scope(() => {
      const x = asTensor(value, this.dtype);
      if (this.validates) this.checkValue(x, support);
      return compute(x.isFloatingPoint() ? x : x.to(this.dtype));
    });
  }

  private checkValue(x: Tensor, support: Constraint | null): void {
    const { batchShape, eventShape, constructor: kind } = this;
    const fitsBatch = batchShape.every((size, i) => {
      const own = x.shape.at(i - batchShape.length - eventShape.length) ?? 1;
      return own === size || own === 1 || size === 1;
    });
    if (!fitsBatch || eventShape.some((size, i) => x.shape.at(i - eventShape.length) !== size)) {
      throw new RushlightError(
        'SHAPE',
        `${kind.name}: a value of shape ${show(x.shape)} does not fit the batch shape ${show(batchShape)} and event shape ${show(eventShape)}`,
      );
    }
    if (support) check(kind.name, 'the value', x, support);
  }

  private lacks(member: string): Error {
    return invalid(`${this.constructor.name} has no ${member}`);
  }
}

/** @internal */
export function checkDistribution(subject: string, name: string, value: unknown): Distribution {
  if (value instanceof Distribution) return value;
  throw invalid(`${subject}: ${name} must be a distribution, not ${show(value)}`);
}

/** @internal Sums over the last `count` dimensions. */
export const sumLast = (t: Tensor, count: number): Tensor =>
  count ? t.sum(Array.from({ length: count }, (_, i) => -1 - i)) : t;
