import './indexing';
import './methods';
import './print';
import './values';

export * from '../generated/functions';
export type { Int, Ints, Operand } from './arguments';
export { from, type TensorData, type TensorOptions, tensor } from './create';
export { einsum } from './einsum';
export type { IndexItem } from './indexing';
export {
  hasInternalOverlap,
  type MaxWork,
  mayShareMemory,
  mayShareMemory as may_share_memory,
  sharesMemory,
  sharesMemory as shares_memory,
} from './overlap';
export { nonzero, type UniqueOptions, unique } from './search';
export { Tensor } from './tensor';
export type { NestedValues } from './values';
