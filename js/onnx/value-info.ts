import type { DType } from '../index';

/** An input or an output of a model. */
export interface ValueInfo {
  name: string;
  dtype: DType;
  /** A string is a symbolic size, which is `'?'` if it has no name. Null if the rank is unknown. */
  shape: (number | string)[] | null;
}
