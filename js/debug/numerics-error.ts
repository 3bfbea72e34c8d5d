import { RushlightError } from '../runtime/errors';

/** What the sanitizer found. */
export type NumericsKind = 'nan' | 'inf' | 'float-cast-overflow';

/** @internal Indexed by rl_problem_kind in wasm/boundary/sanitizer.h. */
export const KINDS: readonly NumericsKind[] = ['nan', 'inf', 'float-cast-overflow'];

type Facts = Pick<NumericsError, 'kind' | 'op' | 'phase' | 'index' | 'value' | 'forwardStack'>;

/** The sanitizer found where a NaN or an infinity is born, or a cast overflows. */
export class NumericsError extends RushlightError {
  override name = 'NumericsError';

  /** A NaN, an infinity, or a value that was lost in a cast to a narrower dtype. */
  readonly kind: NumericsKind;

  /** The op as it is called, such as `batchNorm`, also in its backward pass. */
  readonly op: string;

  /** Whether a result or a gradient was being computed. */
  readonly phase: 'forward' | 'backward';

  /** The first bad element. */
  readonly index: number[];

  /** Its value, before narrowing where that is known. */
  readonly value: number;

  /** Your stack at the forward call, a frame to a line. Empty if the sanitizer was off then. */
  readonly forwardStack: string;

  constructor(message: string, facts: Facts) {
    super('NUMERICS', message);
    this.kind = facts.kind;
    this.op = facts.op;
    this.phase = facts.phase;
    this.index = facts.index;
    this.value = facts.value;
    this.forwardStack = facts.forwardStack;
  }
}
