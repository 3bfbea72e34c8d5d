import { RushlightError } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { addressOf, checkTensor, type Tensor } from '../tensor/tensor';

declare module '../runtime/exports' {
  interface CoreExports {
    markDirty(tensor: number): number;
  }
}

/** @internal */
export interface ContextState {
  subject: string;
  toSave: (Tensor | null)[];
  nonDifferentiable: Tensor[];
  dirty: Tensor[];
  inForward: boolean;
  /** Set only while backward runs. */
  saved: (Tensor | null)[] | null;
}

/** What the `forward` of a custom Function leaves for its `backward`. It takes any other fields too. */
export class FunctionContext {
  // biome-ignore lint/suspicious/noExplicitAny: users keep what they like here, as in PyTorch.
  [field: string]: any;

  /** For each argument of `apply`, whether it is a tensor that needs a gradient. */
  readonly needsInputGrad: readonly boolean[];

  readonly #state: ContextState;

  /** @internal */
  constructor(state: ContextState, needsInputGrad: boolean[]) {
    this.#state = state;
    this.needsInputGrad = needsInputGrad;
  }

  /** Keeps tensors, or nulls, for `savedTensors`. Backward throws if one has been changed in place. */
  saveForBackward(...tensors: (Tensor | null | undefined)[]): void {
    this.#state.toSave = tensors.map((item) =>
      item === null || item === undefined
        ? null
        : checkTensor('saveForBackward', 'each item', item),
    );
  }

  /** In `backward`, what `saveForBackward` was given. Arguments and results have history only under `createGraph`. */
  get savedTensors(): Tensor[] {
    const { saved, subject } = this.#state;
    if (saved !== null) return saved as Tensor[];
    throw new RushlightError('STATE', `${subject}: savedTensors can be read only in backward`);
  }

  /** Says that `forward` writes to these arguments in place. It must return them too. */
  markDirty(...tensors: Tensor[]): void {
    const { subject, dirty, inForward } = this.#state;
    if (!inForward)
      throw new RushlightError('STATE', `${subject}: markDirty can be called only in forward`);
    for (const tensor of tensors) {
      const address = addressOf(checkTensor('markDirty', 'each item', tensor));
      checked((exports) => exports.markDirty(address));
      dirty.push(tensor);
    }
  }

  /** Says that these results of `forward` have no gradient. `backward` gets zeros for them. */
  markNonDifferentiable(...outputs: Tensor[]): void {
    for (const output of outputs) {
      this.#state.nonDifferentiable.push(checkTensor('markNonDifferentiable', 'each item', output));
    }
  }
}
