// Invertible functions, for TransformedDistribution.
import { logsigmoid, softplus } from '../generated/functional';
import { broadcastTensors, zerosLike } from '../generated/functions';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { finfo } from '../tensor/finfo';
import { broadcastShapes } from '../tensor/shapes';
import { checkTensor, Tensor } from '../tensor/tensor';
import { between, type Constraint, positive } from './constraints';
import { asTensor, sumLast } from './distribution';

/** The options that every transform takes. */
export interface TransformOptions {
  /** With 1, the inverse of the latest result is its very input, which rounding cannot spoil. */
  cacheSize?: 0 | 1;
}

/** A subclass defines `forward`, `backward` and `logAbsDetJacobian`. */
export abstract class Transform {
  private readonly cacheSize: number;
  private latest: { x: Tensor; y: Tensor } | null = null;

  constructor(options?: TransformOptions | 0 | 1) {
    const { name } = new.target;
    this.cacheSize = bindArguments(name, [options], { cacheSize: 0 }).cacheSize;
    if (this.cacheSize !== 0 && this.cacheSize !== 1) {
      throw invalid(`${name}: cacheSize must be 0 or 1, not ${show(this.cacheSize)}`);
    }
  }

  /** The function itself, which `call` runs. */
  abstract forward(x: Tensor): Tensor;

  /** Its inverse, which `inverse` runs. */
  abstract backward(y: Tensor): Tensor;

  /** The logarithm of how much it stretches volumes at `x`, whose image is `y`: one for each event. */
  abstract logAbsDetJacobian(x: Tensor, y: Tensor): Tensor;

  /** How many of the last dimensions it acts on together. */
  get eventDim(): number {
    return 0;
  }

  /** The shape of the result for an input of this shape. */
  forwardShape(shape: readonly number[]): number[] {
    return [...shape];
  }

  /** The inverse, as a transform. */
  get inv(): Transform {
    return new InverseTransform(this);
  }

  /** Transforms `x`. */
  call(x: Tensor): Tensor {
    const y = scope(() => this.forward(checkTensor('call', 'x', x)));
    if (this.cacheSize) this.latest = { x, y };
    return y;
  }

  /** The value that `call` turns into `y`. */
  inverse(y: Tensor): Tensor {
    if (this.latest?.y === y && this.latest.x.address !== 0) return this.latest.x;
    return scope(() => this.backward(checkTensor('inverse', 'y', y)));
  }

  /** @internal */
  get remembers(): boolean {
    return this.cacheSize > 0;
  }

  /** @internal */
  get codomain(): Constraint | null {
    return null;
  }

  /** @internal Whether it is known to be the same function. */
  equals(other: Transform): boolean {
    const plain = [ExpTransform, SigmoidTransform, TanhTransform, SoftplusTransform];
    const isBoth = (kind: unknown) => this.constructor === kind && other.constructor === kind;
    return this === other || plain.some(isBoth);
  }
}

class InverseTransform extends Transform {
  constructor(readonly original: Transform) {
    super();
  }

  override get inv(): Transform {
    return this.original;
  }

  override get eventDim(): number {
    return this.original.eventDim;
  }

  override forwardShape(shape: readonly number[]): number[] {
    return this.original.forwardShape(shape);
  }

  forward(x: Tensor): Tensor {
    return this.original.inverse(x);
  }

  backward(y: Tensor): Tensor {
    return this.original.forward(y);
  }

  logAbsDetJacobian(x: Tensor, y: Tensor): Tensor {
    return scope(() => this.original.logAbsDetJacobian(y, x).neg());
  }
}

/** `exp(x)`. */
export class ExpTransform extends Transform {
  /** @internal */
  override get codomain(): Constraint {
    return positive;
  }

  forward(x: Tensor): Tensor {
    return x.exp();
  }

  backward(y: Tensor): Tensor {
    return y.log();
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    return x;
  }
}

/** `sigmoid(x)`. */
export class SigmoidTransform extends Transform {
  /** @internal */
  override get codomain(): Constraint {
    return between(0, 1);
  }

  forward(x: Tensor): Tensor {
    return x.sigmoid();
  }

  backward(y: Tensor): Tensor {
    const { tiny, eps } = finfo(y.dtype);
    return y.clamp(tiny, 1 - eps).logit();
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    return scope(() => logsigmoid(x).add(logsigmoid(x.neg())));
  }
}

/** `tanh(x)`. */
export class TanhTransform extends Transform {
  /** @internal */
  override get codomain(): Constraint {
    return between(-1, 1);
  }

  forward(x: Tensor): Tensor {
    return x.tanh();
  }

  backward(y: Tensor): Tensor {
    const largest = 1 - finfo(y.dtype).eps / 2;
    return y.clamp(-largest, largest).atanh();
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    return scope(() => logsigmoid(x.mul(2)).sub(x).add(Math.LN2).mul(2));
  }
}

/** `log(1 + exp(x))`. */
export class SoftplusTransform extends Transform {
  /** @internal */
  override get codomain(): Constraint {
    return positive;
  }

  forward(x: Tensor): Tensor {
    return softplus(x);
  }

  backward(y: Tensor): Tensor {
    return y.neg().expm1().neg().log().add(y);
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    return logsigmoid(x);
  }
}

export interface AffineOptions extends TransformOptions {
  /** How many of the last dimensions make one event. */
  eventDim?: number;
}

type Factor = Tensor | number;

/** `loc + scale * x`. */
export class AffineTransform extends Transform {
  readonly loc: Factor;
  readonly scale: Factor;
  private readonly dims: number;

  constructor(
    ...args:
      | [loc: Factor, scale: Factor, options?: AffineOptions | number]
      | [options: { loc: Factor; scale: Factor } & AffineOptions]
  ) {
    const { name } = new.target;
    const given = bindArguments(name, args, {
      loc: REQUIRED,
      scale: REQUIRED,
      eventDim: 0,
      cacheSize: 0 as const,
    });
    super(given.cacheSize);
    [this.loc, this.scale] = (['loc', 'scale'] as const).map((key) =>
      typeof given[key] === 'number' ? given[key] : checkTensor(name, key, given[key]),
    );
    this.dims = checkInteger(name, 'eventDim', given.eventDim);
  }

  override get eventDim(): number {
    return this.dims;
  }

  override forwardShape(shape: readonly number[]): number[] {
    const shapes = [this.loc, this.scale].map((t) => (t instanceof Tensor ? t.shape : []));
    return broadcastShapes(shape, ...shapes);
  }

  forward(x: Tensor): Tensor {
    return x.mul(this.scale).add(this.loc);
  }

  backward(y: Tensor): Tensor {
    return y.sub(this.loc).div(this.scale);
  }

  logAbsDetJacobian(x: Tensor, _y?: Tensor): Tensor {
    return scope(() =>
      sumLast(broadcastTensors(asTensor(this.scale, x.dtype).abs().log(), x)[0], this.dims),
    );
  }

  /** @internal */
  override equals(other: Transform): boolean {
    return other instanceof AffineTransform && other.loc === this.loc && other.scale === this.scale;
  }
}

/** Transforms, one after the other. */
export class ComposeTransform extends Transform {
  readonly parts: readonly Transform[];

  constructor(parts: readonly Transform[]) {
    super();
    if (!Array.isArray(parts) || !parts.every((part) => part instanceof Transform)) {
      throw invalid(`expected an array of transforms, not ${show(parts)}`);
    }
    this.parts = parts.flatMap((part) => (part instanceof ComposeTransform ? part.parts : [part]));
  }

  override get eventDim(): number {
    return Math.max(0, ...this.parts.map((part) => part.eventDim));
  }

  /** @internal */
  override get remembers(): boolean {
    return this.parts.some((part) => part.remembers);
  }

  /** @internal */
  override get codomain(): Constraint | null {
    return this.parts.at(-1)?.codomain ?? null;
  }

  override forwardShape(shape: readonly number[]): number[] {
    return this.parts.reduce<number[]>((sizes, part) => part.forwardShape(sizes), [...shape]);
  }

  override call(x: Tensor): Tensor {
    return this.remembers ? this.forward(x) : super.call(x);
  }

  forward(x: Tensor): Tensor {
    return this.parts.reduce((value, part) => part.call(value), x);
  }

  backward(y: Tensor): Tensor {
    return this.parts.reduceRight((value, part) => part.inverse(value), y);
  }

  // It walks back from `y`, which leaves what the parts remember as it is.
  logAbsDetJacobian(x: Tensor, y: Tensor): Tensor {
    return scope(() => {
      let total = sumLast(zerosLike(x), this.eventDim);
      let image = y;
      for (const [i, part] of [...this.parts.entries()].reverse()) {
        const source = i ? part.inverse(image) : x;
        total = total.add(
          sumLast(part.logAbsDetJacobian(source, image), this.eventDim - part.eventDim),
        );
        image = source;
      }
      return total;
    });
  }
}
