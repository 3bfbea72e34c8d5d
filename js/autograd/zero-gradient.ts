import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';

/** Fills a tensor's gradient with zeros, and lets go of any history that `createGraph` gave it. */
export function zeroGradient(tensor: Tensor): void {
  scope(() => {
    tensor.grad = tensor.grad?.detach().zero_() ?? null;
  });
}
