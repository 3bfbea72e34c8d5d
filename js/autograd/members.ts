import { liveCore } from '../runtime/core';
import { checked } from '../runtime/guard';
import { bindArguments, checkBoolean } from '../runtime/options';
import { addressOf, checkTensor, defineMembers, Tensor } from '../tensor/tensor';
import { type BackwardOptions, backwardFrom } from './backward';
import { type GradientHook, type RemovableHandle, registerHook } from './hooks';

declare module '../tensor/tensor' {
  interface Tensor {
    /** Whether backward finds a gradient for this tensor. Only a leaf's flag can be set. */
    requiresGrad: boolean;
    /** A new handle on the accumulated gradient, or null. Set it to null to clear it. */
    grad: Tensor | null;
    /** The backward node that made this tensor, such as `{name: 'MulBackward'}`, or null for a leaf. */
    readonly gradFn: { readonly name: string } | null;
    /** Whether the tensor has no history. */
    readonly isLeaf: boolean;
    /** Sets `requiresGrad` and returns the tensor. */
    requiresGrad_(requiresGrad?: boolean | { requiresGrad?: boolean }): this;
    /** Makes backward fill in `grad` although the tensor is not a leaf. */
    retainGrad(): void;
    /** Calls `hook` with the gradient of this tensor, in each backward pass that works it out. */
    registerHook(hook: GradientHook): RemovableHandle;
    /** Adds the gradient of this tensor to the `grad` of each leaf that it depends on. */
    backward(options?: BackwardOptions & { gradient?: Tensor | null }): void;
    backward(gradient: Tensor | null | undefined, options?: boolean | BackwardOptions): void;
  }
}

defineMembers({
  get requiresGrad(): boolean {
    return liveCore().exports.requiresGrad(addressOf(this)) !== 0;
  },

  set requiresGrad(flag: boolean) {
    const address = addressOf(this);
    checkBoolean('requiresGrad', 'the flag', flag);
    checked((exports) => exports.setRequiresGrad(address, flag));
  },

  requiresGrad_(...args: unknown[]) {
    this.requiresGrad = bindArguments('requiresGrad_', args, { requiresGrad: true }).requiresGrad;
    return this;
  },

  get grad(): Tensor | null {
    const address = liveCore().exports.getGrad(addressOf(this));
    return address === 0 ? null : new Tensor(liveCore(), address);
  },

  set grad(value: Tensor | null) {
    const address = addressOf(this);
    const grad = value === null ? 0 : addressOf(checkTensor('grad', 'a gradient', value));
    checked((exports) => exports.setGrad(address, grad));
  },

  get gradFn() {
    const address = addressOf(this);
    const name = liveCore().readText(checked((exports) => exports.gradFnName(address)));
    return name ? { name } : null;
  },

  get isLeaf() {
    return this.gradFn === null;
  },

  retainGrad() {
    const address = addressOf(this);
    checked((exports) => exports.retainGrad(address));
  },

  registerHook(hook: GradientHook) {
    return registerHook(this, hook);
  },

  backward(...args: unknown[]) {
    backwardFrom(this, args);
  },
});
