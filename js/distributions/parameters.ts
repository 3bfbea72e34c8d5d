// Reads the parameters that a distribution's constructor is given.
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { broadcastShapes } from '../tensor/shapes';
import { Tensor } from '../tensor/tensor';
import { type Constraint, check } from './constraints';
import { asTensor, Distribution } from './distribution';

/** Tensors of one float dtype: the widest among those that are given, and at least float32. */
export function floatTensors(values: unknown[]): Tensor[] {
  const isWide = values.some((value) => value instanceof Tensor && value.dtype === 'float64');
  const dtype = isWide ? 'float64' : 'float32';
  return values.map((value) => {
    const t = asTensor(value, dtype);
    return t.dtype === dtype ? t : t.to(dtype);
  });
}

/** The name of the one parameter among `names` that is given. */
export function chooseOne<K extends string>(
  subject: string,
  given: Record<K, unknown>,
  names: K[],
): K {
  const chosen = names.filter((name) => given[name] !== null);
  if (chosen.length === 1) return chosen[0];
  throw invalid(`${subject}: give exactly one of ${names.join(', ')}`);
}

export function checkVectors(subject: string, name: string, t: Tensor): void {
  if (t.ndim > 0 && t.size(-1) > 0) return;
  throw new RushlightError(
    'SHAPE',
    `${subject}: ${name} must be a vector with elements, or a batch of them`,
  );
}

/** A distribution of numbers, whose parameters broadcast together and become its fields. */
export class Univariate extends Distribution {
  private readonly names: string[];

  /** @internal */
  constructor(
    args: unknown[],
    constraints: Record<string, Constraint>,
    defaults: Record<string, number> = {},
  ) {
    const subject = new.target.name;
    const names = Object.keys(constraints);
    const given = bindArguments<Record<string, unknown>>(subject, args, {
      ...Object.fromEntries(names.map((name) => [name, defaults[name] ?? REQUIRED])),
      validateArgs: null,
    });
    const tensors = floatTensors(names.map((name) => given[name]));
    const shape = broadcastShapes(...tensors.map((t) => t.shape));
    super(shape, [], given.validateArgs as boolean | null);
    this.names = names;
    for (const [i, t] of tensors.entries()) {
      if (this.validates) check(subject, names[i], t, constraints[names[i]]);
      Reflect.set(this, names[i], `${t.shape}` === `${shape}` ? t : t.expand(shape));
    }
  }

  private parameter(name: string): Tensor {
    return Reflect.get(this, name) as Tensor;
  }

  /** @internal */
  override get dtype(): DType {
    return this.parameter(this.names[0]).dtype;
  }

  /** @internal */
  override expandedFields(shape: number[]): object {
    return Object.fromEntries(this.names.map((name) => [name, this.parameter(name).expand(shape)]));
  }
}
