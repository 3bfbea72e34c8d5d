// The sets that parameters and values must lie in.
import { isclose } from '../generated/functions';
import { invalid } from '../runtime/errors';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';

export interface Constraint {
  /** Completes "must be". */
  text: string;
  holds(value: Tensor): Tensor;
}

const isWhole = (x: Tensor) => x.remainder(1).eq(0);
const isBinary = (x: Tensor) => x.eq(0).logicalOr(x.eq(1));

export const real: Constraint = { text: 'a number', holds: (x) => x.eq(x) };
export const positive: Constraint = { text: 'positive', holds: (x) => x.gt(0) };
export const nonnegative: Constraint = { text: 'at least 0', holds: (x) => x.ge(0) };
export const binary: Constraint = { text: '0 or 1', holds: isBinary };

export const count: Constraint = {
  text: 'a whole number of at least 0',
  holds: (x) => x.ge(0).logicalAnd(isWhole(x)),
};

export const between = (
  low: Tensor | number,
  high: Tensor | number,
  text = `from ${low} to ${high}`,
): Constraint => ({ text, holds: (x) => x.ge(low).logicalAnd(x.le(high)) });

export const category = (categories: number): Constraint => ({
  text: `a whole number from 0 to ${categories - 1}`,
  holds: (x) => count.holds(x).logicalAnd(x.lt(categories)),
});

export const simplex: Constraint = {
  text: 'at least 0 and sum to 1',
  holds: (x) => x.ge(0).logicalAnd(x.sum(-1, true).sub(1).abs().lt(1e-5)),
};

export const oneHotVector: Constraint = {
  text: 'one-hot',
  holds: (x) => isBinary(x).logicalAnd(x.sum(-1, true).eq(1)),
};

export const symmetric: Constraint = {
  text: 'symmetric',
  holds: (x) => isclose(x, x.mT, { atol: 1e-6 }),
};

export const choleskyFactor: Constraint = {
  text: 'lower triangular with a positive diagonal',
  holds(x) {
    const onDiagonal = x.newOnes(x.size(-1), { dtype: 'bool' }).diag();
    return x.gt(0).where(onDiagonal, x.eq(x.tril()));
  },
};

/** Throws an error that shows the first element for which the constraint does not hold. */
export function check(subject: string, name: string, value: Tensor, constraint: Constraint): void {
  scope(() => {
    const detached = value.detach();
    const holds = constraint.holds(detached);
    if (holds.all().item()) return;
    const place = holds.logicalNot().argwhere().select(0, 0).toTypedArray();
    const found = detached
      .broadcastTo(holds.shape)
      .index(...place)
      .item();
    const where = place.length ? ` at [${place.join(', ')}]` : '';
    throw invalid(`${subject}: ${name} must be ${constraint.text}, but has ${found}${where}`);
  });
}
