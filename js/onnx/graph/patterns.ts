// Ways to ask how a value was computed. Each looks only through values that nothing else reads,
// since the others have to be computed anyway.
import { Tensor } from '../../index';
import { toNumbers } from '../values';
import type { Node, Value } from './graph';

export type Edge = Value | null | undefined;

/** The node that makes `value`, if it is an `op` and has no other reader. */
export const madeBy = (value: Edge, op: string, uses = 1): Node | undefined =>
  value?.producer?.op === op && value.uses === uses ? value.producer : undefined;

/** The value of a constant float that broadcasting cannot add a dimension to a vector with. */
export function scalarOf(value: Edge): number | undefined {
  const datum = value?.isState ? undefined : value?.datum;
  const isScalar = datum instanceof Tensor && datum.numel() === 1 && datum.ndim <= 1;
  return isScalar && datum.isFloatingPoint() ? datum.item<number>() : undefined;
}

export const numbersOf = (value: Edge): readonly number[] | undefined =>
  value?.datum && !value.isState ? toNumbers(value.datum) : undefined;

/** Constants are rounded to float32, and some models write them with five digits. */
export const isNear = (value: number | undefined, wanted: number): boolean =>
  value !== undefined && Math.abs(value - wanted) <= 1e-5 * Math.abs(wanted);

/** What `match` makes of two operands, in whichever order suits it. */
export function eitherWay<T>(
  operands: readonly Edge[] | undefined,
  match: (a: Value, b: Value) => T | undefined | false,
): T | undefined {
  const [a, b] = operands ?? [];
  return (operands?.length === 2 && a && b && (match(a, b) || match(b, a))) || undefined;
}

/** A constant times some values. */
export interface Product {
  scale: number;
  factors: Value[];
}

const MOST_FACTORS_DEEP = 4;

/** The factors of a node that multiplies, divides by a constant, squares or cubes. */
export function productAt({ op, inputs }: Node, depth = 0): Product | undefined {
  const [a, b] = inputs as Value[];
  if (op === 'Mul') {
    const [left, right] = [productOf(a, depth + 1), productOf(b, depth + 1)];
    return { scale: left.scale * right.scale, factors: [...left.factors, ...right.factors] };
  }
  if (op === 'Div' && scalarOf(b)) {
    const { scale, factors } = productOf(a, depth + 1);
    return { scale: scale / (scalarOf(b) as number), factors };
  }
  const exponent = op === 'Pow' && b.datum?.shape.length === 0 ? numbersOf(b)?.[0] : 0;
  if (exponent === 2 || exponent === 3) return { scale: 1, factors: Array(exponent).fill(a) };
}

/** Any value is at least the product of itself. */
export function productOf(value: Value, depth = 0): Product {
  const scale = scalarOf(value);
  if (scale !== undefined) return { scale, factors: [] };
  const node = value.uses === 1 && depth < MOST_FACTORS_DEEP ? value.producer : undefined;
  return (node && productAt(node, depth)) ?? { scale: 1, factors: [value] };
}

/** Whether `value` is `scale * x ** power`. */
export function isPower(value: Edge, scale: number, x: Value, power: number): boolean {
  const product = value && productOf(value);
  if (!product || !isNear(product.scale, scale)) return false;
  return product.factors.length === power && product.factors.every((factor) => factor === x);
}

/** The other operand, if `value` adds 1 to it. */
export const oneMoreThan = (value: Edge): Value | undefined =>
  eitherWay(madeBy(value, 'Add')?.inputs, (one, other) => scalarOf(one) === 1 && other);
