// Parameters that have a shape but no memory, until a state is loaded.
import { unloaded } from '../generated/internal';
import { invalid, show } from '../runtime/errors';
import type { Tensor } from '../tensor/tensor';

let skipping = false;

/** @internal Whether `skipInit` is running. */
export const isSkippingInit = (): boolean => skipping;

/** @internal */
export const isUnloaded = (tensor: Tensor): boolean => tensor.layout.dataAddress === 0;

/** @internal A new tensor like this one, without history. It has memory only if this one does. */
export const copyOf = (tensor: Tensor, dtype = tensor.dtype): Tensor =>
  isUnloaded(tensor) ? unloaded(tensor.shape, dtype) : tensor.detach().to(dtype, { copy: true });

/**
 * Returns what `build` makes. The parameters that it creates have shapes but no memory, until
 * `loadStateDict` gives them some: `nn.init` does nothing to them, and any other use throws.
 */
export function skipInit<T>(build: () => T): T {
  if (typeof build !== 'function') throw invalid(`skipInit: ${show(build)} is not a function`);
  if (Object.prototype.toString.call(build) === '[object AsyncFunction]')
    throw invalid('skipInit: the function must be synchronous; await what it needs beforehand');
  const outer = skipping;
  skipping = true;
  try {
    return build();
  } finally {
    skipping = outer;
  }
}
