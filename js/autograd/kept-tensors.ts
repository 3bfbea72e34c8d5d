// The tensors that a custom Function keeps for its backward. Their history could lead back to the
// node, so only their place in the call is noted, and a recorded backward gets the history from that.
import { liveCore } from '../runtime/core';
import { checked } from '../runtime/guard';
import { isPlainObject } from '../runtime/options';
import { keep } from '../runtime/scope';
import { addressOf, Tensor } from '../tensor/tensor';
import type { FunctionContext } from './context';
import { isGradEnabled } from './mode';

declare module '../runtime/exports' {
  interface CoreExports {
    restoreHistory(tensor: number, isResult: boolean, which: number): number;
  }
}

/** Which of a call's tensor arguments or results a tensor is, if any. */
export type Place = { isResult: boolean; which: number } | null;

interface Keeper {
  ctx: FunctionContext;
  owned: Map<Tensor, Place>;
}

const isTensor = (value: unknown): value is Tensor => value instanceof Tensor;

export function placeOf(
  tensor: Tensor,
  inputs: Tensor[],
  results: Tensor[],
  dirty: Tensor[],
): Place {
  const among = (list: Tensor[]) => list.findIndex((item) => item.address === tensor.address);
  const isResult = among(inputs) < 0 || among(dirty) >= 0;
  const which = among(isResult ? results : inputs);
  return which < 0 ? null : { isResult, which };
}

export function withHistory(tensor: Tensor, place: Place | undefined): Tensor {
  if (!place || !isGradEnabled()) return tensor;
  const address = addressOf(tensor);
  return new Tensor(
    liveCore(),
    checked((exports) => exports.restoreHistory(address, place.isResult, place.which)),
  );
}

// Replaces the tensors that are in the fields of ctx, alone or in one array or plain object.
function mapFields(ctx: FunctionContext, convert: (tensor: Tensor) => Tensor): void {
  const item = (value: unknown) =>
    isTensor(value) && value.address !== 0 ? convert(value) : value;
  for (const [name, value] of Object.entries(ctx)) {
    if (isTensor(value)) ctx[name] = item(value);
    else if (Array.isArray(value) && value.some(isTensor)) ctx[name] = value.map(item);
    else if (isPlainObject(value) && Object.values(value).some(isTensor)) {
      ctx[name] = Object.fromEntries(Object.entries(value).map(([k, v]) => [k, item(v)]));
    }
  }
}

// They must outlive all scopes, so each is replaced by a detached handle that ends with the node.
export function adoptFields({ ctx, owned }: Keeper, place: (tensor: Tensor) => Place): void {
  mapFields(ctx, (tensor) => {
    const detached = keep(tensor.detach());
    owned.set(detached, place(tensor));
    return detached;
  });
}

export function withFieldHistories(app: Keeper, fn: () => void): void {
  const detached = new Map<Tensor, Tensor>();
  try {
    if (isGradEnabled()) {
      mapFields(app.ctx, (tensor) => {
        const restored = withHistory(tensor, app.owned.get(tensor));
        detached.set(restored, tensor);
        return restored;
      });
    }
    fn();
  } finally {
    if (detached.size > 0) mapFields(app.ctx, (tensor) => detached.get(tensor) ?? tensor);
  }
}
