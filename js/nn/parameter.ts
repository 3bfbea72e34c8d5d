// The two kinds of tensor that are a module's state.
import type { DType } from '../runtime/dtypes';
import { repoint, unscope } from '../runtime/handle';
import { bindArguments, checkBoolean } from '../runtime/options';
import { scope } from '../runtime/scope';
import { addressOf, checkTensor, Tensor } from '../tensor/tensor';

// A reference, for the caller to own, to a tensor on the same memory without history.
function detachedAddress(data: Tensor, requiresGrad: boolean): number {
  const detached = data.detach();
  try {
    return data.core.exports.duplicate(addressOf(detached.requiresGrad_(requiresGrad)));
  } finally {
    detached.dispose();
  }
}

/** A tensor that a module trains. It shares the memory of `data` and survives scopes. */
export class Parameter extends Tensor {
  constructor(data: Tensor, requiresGrad?: boolean | { requiresGrad?: boolean }) {
    const bound = bindArguments('Parameter', [requiresGrad], { requiresGrad: true });
    super(checkTensor('Parameter', 'data', data).core, detachedAddress(data, bound.requiresGrad));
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
    super(checkTensor('Buffer', 'data', data).core, detachedAddress(data, false));
    this.persistent = bound.persistent;
    unscope(this);
  }
}

// The bundler renames the class, since Node has a Buffer of its own.
Object.defineProperty(Buffer, 'name', { value: 'Buffer' });

/** @internal Changes the dtype behind each handle. All the memory is found before anything changes. */
export function convertAll(tensors: Tensor[], dtype: DType): void {
  scope(() => {
    const converted = tensors.map((old) => {
      const next = old.detach().to(dtype).requiresGrad_(old.requiresGrad);
      next.name = old.name;
      next.grad = old.grad?.to(dtype) ?? null;
      return next;
    });
    for (const [i, tensor] of tensors.entries()) {
      repoint(tensor, tensor.core.exports.duplicate(addressOf(converted[i])));
      tensor.cachedLayout = null;
    }
  });
}
