// What the built-in layers share: their calling convention, their settings and their first weights.
import { empty } from '../generated/functions';
import { unloaded } from '../generated/internal';
import { checkDtype, type DType, isFloatDtype } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, checkInteger } from '../runtime/options';
import { scope } from '../runtime/scope';
import { Tensor } from '../tensor/tensor';
import { Module } from './module';
import { Buffer, Parameter } from './parameter';
import { isSkippingInit } from './unloaded';

/** The settings `T`, of which those in `Order` may come by position and the rest in one object. */
export type Arguments<T, Order extends unknown[]> =
  | (object extends T ? [options?: T] : [options: T])
  | (Order extends [infer First extends keyof T, ...infer Rest]
      ? [T[First], ...Arguments<Omit<T, First>, Rest>]
      : never);

/** The setting of every layer that has parameters. */
export interface DTypeOption {
  /** The dtype of the parameters. The default is float32. */
  dtype?: DType;
}

/** The setting of layers that may add a bias. */
export interface BiasOption extends DTypeOption {
  /** Whether the layer has a bias. The default is true. */
  bias?: boolean;
}

/** One size for every spatial dimension, or a size for each. */
export type Sizes = number | readonly number[];

function checkSetting(subject: string, name: string, value: unknown, fallback: unknown): void {
  if (name === 'dtype' && !isFloatDtype(checkDtype(subject, value))) {
    throw new RushlightError('DTYPE', `${subject}: dtype must be a real float, not ${value}`);
  }
  if (typeof fallback === 'boolean') checkBoolean(subject, name, value);
}

// The names of the settings that are not at their defaults. Not private, so that deepCopy finds it.
const SHOWN = Symbol('shown');

class Configured extends Module {
  [SHOWN]: string[];

  constructor(subject: string, args: unknown[], defaults: Record<string, unknown>) {
    super();
    const settings = bindArguments(subject, args, defaults);
    for (const [name, value] of Object.entries(settings)) {
      checkSetting(subject, name, value, defaults[name]);
      Reflect.set(this, name, value instanceof Tensor ? new Buffer(value) : value);
    }
    this[SHOWN] = Object.keys(settings).filter(
      (name) => name !== 'dtype' && settings[name] !== defaults[name],
    );
  }

  override extraRepr(): string {
    return this[SHOWN]
      .map((name) => {
        const value = Reflect.get(this, name);
        if (name === 'bias') return 'bias=false';
        return `${name}=${value instanceof Tensor ? `Tensor${show(value.shape)}` : show(value)}`;
      })
      .join(', ');
  }
}

/** A module whose settings are bound like an op's arguments, and kept as fields. */
export const Layer = Configured as unknown as new <T>(
  subject: string,
  args: unknown[],
  defaults: Required<T>,
) => Module & Required<Omit<T, keyof BiasOption>>;

/** @internal Takes the settings that only say how to make the parameters off a new layer. */
export function takeParameterOptions(layer: Module): Required<BiasOption> {
  const fields = layer as BiasOption;
  const { bias = true, dtype = 'float32' } = fields;
  delete fields.bias;
  delete fields.dtype;
  return { bias, dtype };
}

/** A module with this `forward`. An intersection would also keep the base's, which takes anything. */
export interface ModuleOf<Inputs extends unknown[], Output = Tensor> extends Module {
  forward(...inputs: Inputs): Output;
}

/** The base of a layer that applies one function to its input. */
export function functionLayer<T, Order extends unknown[] = [], Output = Tensor>(
  subject: string,
  defaults: Required<T>,
  compute: (input: Tensor, layer: Module & Required<T>) => Output,
): new (
  ...args: Arguments<T, Order>
) => Required<T> & ModuleOf<[input: Tensor], Output> {
  return class extends Configured {
    constructor(...args: unknown[]) {
      super(subject, args, defaults);
    }

    override forward(input: Tensor): Output {
      return compute(input, this as never);
    }
  } as never;
}

/** @internal Checks that each of the named fields is an integer of at least `least`. */
export function checkCounts<T>(subject: string, layer: T, least: number, ...names: (keyof T)[]) {
  for (const name of names) checkInteger(subject, name as string, layer[name], least);
}

/** @internal `value` as a list of `count` sizes. */
export function expandSizes(
  subject: string,
  name: string,
  value: Sizes,
  count: number,
  least: number,
): number[] {
  const sizes = Array.isArray(value) ? value : [value];
  if (sizes.length !== 1 && sizes.length !== count) {
    throw invalid(`${subject}: ${name} must be one size or ${count}, not ${show(value)}`);
  }
  return Array.from({ length: count }, (_, i) =>
    checkInteger(subject, name, sizes[i % sizes.length], least),
  );
}

/** @internal */
export function checkProbability(subject: string, name: string, value: unknown): void {
  if (typeof value === 'number' && value >= 0 && value <= 1) return;
  throw invalid(`${subject}: ${name} must be between 0 and 1, not ${show(value)}`);
}

/** @internal */
export const newParameter = (shape: number[], dtype: DType, fill: (t: Tensor) => Tensor) =>
  scope(
    () => new Parameter(isSkippingInit() ? unloaded(shape, dtype) : fill(empty(shape, { dtype }))),
  );

/** @internal */
export const constantParameter = (shape: number[], dtype: DType, value: number): Parameter =>
  newParameter(shape, dtype, (t) => t.fill_(value));

/** @internal PyTorch's usual start: uniform within 1 / sqrt(fanIn) of zero. */
export function uniformParameter(shape: number[], dtype: DType, fanIn: number): Parameter {
  const bound = fanIn > 0 ? 1 / Math.sqrt(fanIn) : 0;
  return newParameter(shape, dtype, (t) => t.uniform_(-bound, bound));
}
