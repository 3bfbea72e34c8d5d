// Ops whose options decide how many tensors they return.
import { argwhere, where } from '../generated/functions';
import { nonzero as findNonzero, unique as findUnique } from '../generated/internal';
import { invalid } from '../runtime/errors';
import { bindArguments, checkBoolean, readOptions } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, defineMembers, type Tensor } from './tensor';

/** The options of `unique`. */
export interface UniqueOptions {
  /** Accepted as in PyTorch. The values are always sorted. */
  sorted?: boolean;
  /** Also return where each item of the input is among the values. */
  returnInverse?: boolean;
  /** Also return how often each value occurs. */
  returnCounts?: boolean;
  /** Compare whole entries of this dimension instead of elements. */
  dim?: number | null;
}

type WithExtras = UniqueOptions & ({ returnInverse: true } | { returnCounts: true });

declare module './tensor' {
  interface Tensor {
    /** The indices of the elements that are not zero, as one tensor for each dimension. */
    nonzero(options: { asTuple: true }): Tensor[];
    /** The indices of the elements that are not zero, one in each row. */
    nonzero(options?: { asTuple?: false; out?: Tensor }): Tensor;
    /** The distinct values in order, followed by the extras asked for. */
    unique(options: WithExtras): Tensor[];
    /** The distinct values, in order. */
    unique(options?: UniqueOptions): Tensor;
    /** The values without their immediate repeats, followed by the extras asked for. */
    uniqueConsecutive(options: WithExtras): Tensor[];
    /** The values without their immediate repeats. */
    uniqueConsecutive(options?: Omit<UniqueOptions, 'sorted'>): Tensor;
  }
}

/** The indices of the elements that are not zero, as one tensor for each dimension. */
export function nonzero(input: Tensor, options: { asTuple: true }): Tensor[];
/** The indices of the elements that are not zero, one in each row. */
export function nonzero(input: Tensor, options?: { asTuple?: false; out?: Tensor }): Tensor;
export function nonzero(input: Tensor, options?: unknown): Tensor | Tensor[] {
  const { asTuple, out } = readOptions('nonzero', options, { asTuple: false, out: null });
  if (!checkBoolean('nonzero', 'asTuple', asTuple))
    return out === null ? findNonzero(input) : argwhere(input, { out });
  if (out !== null) throw invalid('nonzero: out cannot be used with asTuple');
  return where(checkTensor('nonzero', 'input', input));
}

/** The distinct values in order, followed by the extras asked for. */
export function unique(input: Tensor, options: WithExtras): Tensor[];
/** The distinct values, in order. */
export function unique(input: Tensor, options?: UniqueOptions): Tensor;
export function unique(input: Tensor, ...rest: unknown[]): Tensor | Tensor[] {
  const defaults = { sorted: true, returnInverse: false, returnCounts: false, dim: null };
  return distinct('unique', input, bindArguments('unique', rest, defaults));
}

/** The values without their immediate repeats, followed by the extras asked for. */
export function uniqueConsecutive(input: Tensor, options: WithExtras): Tensor[];
/** The values without their immediate repeats. */
export function uniqueConsecutive(input: Tensor, options?: Omit<UniqueOptions, 'sorted'>): Tensor;
export function uniqueConsecutive(input: Tensor, ...rest: unknown[]): Tensor | Tensor[] {
  const defaults = { returnInverse: false, returnCounts: false, dim: null };
  return distinct('uniqueConsecutive', input, bindArguments('uniqueConsecutive', rest, defaults));
}

function distinct(subject: string, input: Tensor, { dim = null, ...flags }: UniqueOptions) {
  for (const [name, flag] of Object.entries(flags)) checkBoolean(subject, name, flag);
  const wanted = [true, flags.returnInverse, flags.returnCounts];
  return scope(() => {
    const results = findUnique(input, dim, subject !== 'unique').filter((_, i) => wanted[i]);
    return results.length > 1 ? results : results[0];
  });
}

defineMembers({
  nonzero(...rest: []) {
    return nonzero(this, ...rest);
  },
  unique(...rest: []) {
    return unique(this, ...rest);
  },
  uniqueConsecutive(...rest: []) {
    return uniqueConsecutive(this, ...rest);
  },
});
