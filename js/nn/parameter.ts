// The two kinds of tensor that are a module's state.

import { handOverHooks } from '../autograd/hooks';
import { unloaded } from '../generated/internal';
import { liveCore } from '../runtime/core';
import type { DType } from '../runtime/dtypes';
import { repoint, unscope } from '../runtime/handle';
import { bindArguments, checkBoolean } from '../runtime/options';
import { scope } from '../runtime/scope';
import { addressOf, checkTensor, Tensor } from '../tensor/tensor';
import { copyOf, isSkippingInit, isUnloaded } from './unloaded';

// A reference, for the caller to own, to a tensor on the same memory without history.
function detachedAddress(data: Tensor, requiresGrad: boolean, dropsData = false): number {
  const detached = dropsData || isUnloaded(data) ? unloaded(data.shape, data.dtype) : data.detach();
  try {
    return liveCore().exports.duplicate(addressOf(detached.requiresGrad_(requiresGrad)));
  } finally {
    detached.dispose();
  }
}

/** A tensor that a module trains. It shares the memory of `data` and survives scopes. */
export class Parameter extends Tensor {
  constructor(data: Tensor, requiresGrad?: boolean | { requiresGrad?: boolean }) {
    const bound = bindArguments('Parameter', [requiresGrad], { requiresGrad: true });
    super(
      liveCore(),
      detachedAddress(checkTensor('Parameter', 'data', data), bound.requiresGrad, isSkippingInit()),
    );
    unscope(this);
  }
}

/** A module's state that is not trained. It shares the memory of `data` and survives scopes. */
export class Buffer extends Tensor {
  /** Whether `stateDict` includes it. */
  readonly persistent: boolean;

  constructor(data: Tensor, persistent?: boolean | { persistent?: boolean }) {
    const bound = bindArguments('Buffer', [persistent], { persistent: true });
    checkBoolean('Buffer', 'persistent', bound.persistent);
    super(liveCore(), detachedAddress(checkTensor('Buffer', 'data', data), false));
    this.persistent = bound.persistent;
    unscope(this);
  }
}

/** @internal Makes a parameter or buffer stand for `next`. Whatever holds it sees the change. */
export function replaceTensor(tensor: Tensor, next: Tensor): void {
  handOverHooks(tensor, next);
  repoint(tensor, liveCore().exports.duplicate(addressOf(next)));
  tensor.cachedLayout = null;
}

/** @internal Changes the dtype behind each handle. All the memory is found before anything changes. */
export function convertAll(tensors: Tensor[], dtype: DType): void {
  scope(() => {
    const converted = tensors.map((old) => {
      const next = copyOf(old, dtype).requiresGrad_(old.requiresGrad);
      next.name = old.name;
      next.grad = old.grad?.to(dtype) ?? null;
      return next;
    });
    for (const [i, tensor] of tensors.entries()) replaceTensor(tensor, converted[i]);
  });
}
