// The core's fused LSTM and GRU, which run all time steps in one call.
import { recur } from '../generated/internal';
import type { Tensor } from '../tensor/tensor';

/** @internal Whether the core can run a layer of these tensors, which may be absent. */
export const canFuse = (...tensors: (Tensor | null)[]): boolean =>
  tensors.every((tensor) => tensor === null || tensor.dtype === 'float32');

/**
 * @internal Takes the input's share of the gates, `[time, batch, gates]`, the state's weight and bias,
 * and a state `[h]` for a GRU or `[h, c]` for an LSTM. Returns the outputs and the last state, as views
 * of what the gradient needs: copy them before a user may write to them.
 */
export function runFused(
  fromInput: Tensor,
  weight: Tensor,
  bias: Tensor | null,
  [h, c]: Tensor[],
  reverse: boolean,
): [Tensor, Tensor[]] {
  if (h.ndim === 1) {
    const start = (c ? [h, c] : [h]).map((part) => part.unsqueeze(0));
    const [output, end] = runFused(fromInput.unsqueeze(1), weight, bias, start, reverse);
    return [output.squeeze(1), end.map((part) => part.squeeze(0))];
  }
  const [output, cells] = recur(fromInput, weight, bias, h, c ?? null, reverse);
  return [output, (c ? [output, cells] : [output]).map((part) => part.select(0, reverse ? 0 : -1))];
}
