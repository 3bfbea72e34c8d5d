import '../runtime/out-of-memory';
import './indexing';
import './methods';
import './misuse';
import './print';
import './values';

export * from '../generated/functions';
export type { Complex } from '../runtime/complex';
export type { Int, Ints, Operand } from './arguments';
export { from, type TensorData, type TensorOptions, tensor } from './create';
export { einsum } from './einsum';
export { type FloatInfo, finfo } from './finfo';
export type { IndexItem } from './indexing';
export {
  hasInternalOverlap,
  type MaxWork,
  mayShareMemory,
  mayShareMemory as may_share_memory,
  sharesMemory,
  sharesMemory as shares_memory,
} from './overlap';
export { nonzero, type UniqueOptions, unique, uniqueConsecutive } from './search';
export { broadcastShapes, type ContractedDims, tensordot } from './shapes';
export { Tensor } from './tensor';
export type { NestedValues } from './values';
