import { onesLike } from '../generated/functions';
import { liveCore } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { sendWords } from '../runtime/inbox';
import { bindArguments, checkBoolean } from '../runtime/options';
import { scope } from '../runtime/scope';
import { addressOf, adoptList, checkTensor, type Tensor } from '../tensor/tensor';

type Tensors = Tensor | readonly Tensor[];
type Seeds = Tensor | readonly (Tensor | null)[] | null;

/** The options of `autograd.grad`. */
export interface GradOptions {
  /** The gradient of each output. It may be left out for an output of one element. */
  gradOutputs?: Seeds;
  /** Keep what the graph saved, so that it can be used again. */
  retainGraph?: boolean | null;
  /** Give null, and not an error, for an input that the outputs do not depend on. */
  allowUnused?: boolean;
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);

function seedFor(subject: string, output: Tensor, given: unknown): Tensor {
  if (given === null || given === undefined) {
    if (output.numel() === 1) return onesLike(output);
    throw new RushlightError(
      'AUTOGRAD',
      `${subject}: an output of shape ${show(output.shape)} needs a gradient; pass one, or reduce it with sum() or mean()`,
    );
  }
  const seed = checkTensor(subject, 'a gradient', given);
  if (String(seed.shape) === String(output.shape)) return seed;
  throw new RushlightError(
    'SHAPE',
    `${subject}: an output has shape ${show(output.shape)}, but its gradient ${show(seed.shape)}`,
  );
}

function run(subject: string, roots: unknown, seeds: unknown, inputs: Tensor[], retain: unknown) {
  const outputs = listOf(roots).map((output) => checkTensor(subject, 'an output', output));
  const given = seeds === null ? [] : listOf(seeds);
  if (seeds !== null && given.length !== outputs.length) {
    throw invalid(`${subject}: there are ${outputs.length} outputs but ${given.length} gradients`);
  }
  const retainGraph = checkBoolean(subject, 'retainGraph', retain ?? false);
  const gradients = outputs.map((output, i) => seedFor(subject, output, given[i]));
  const core = liveCore();
  sendWords(core, [...outputs, ...gradients, ...inputs].map(addressOf));
  const list = checked((exports) => exports.backward(outputs.length, inputs.length, retainGraph));
  return adoptList(core, list);
}

/** Adds the gradients of `tensors` to the `grad` of each leaf that they depend on. */
export function backward(
  tensors: Tensors,
  gradTensors?: Seeds | { gradTensors?: Seeds; retainGraph?: boolean },
  options?: boolean | { retainGraph?: boolean },
): void;
export function backward(tensors: Tensors, ...args: unknown[]): void {
  const bound = bindArguments('backward', args, { gradTensors: null, retainGraph: null });
  scope(() => run('backward', tensors, bound.gradTensors, [], bound.retainGraph));
}

/** The gradients of `outputs` with respect to `inputs`. No `grad` changes. */
export function grad(
  outputs: Tensors,
  inputs: Tensors,
  options?: GradOptions & { allowUnused?: false },
): Tensor[];
export function grad(outputs: Tensors, inputs: Tensors, options: GradOptions): (Tensor | null)[];
export function grad(
  outputs: Tensors,
  inputs: Tensors,
  gradOutputs: Seeds,
  options?: Omit<GradOptions, 'gradOutputs'>,
): (Tensor | null)[];
export function grad(outputs: Tensors, inputs: Tensors, ...args: unknown[]): (Tensor | null)[] {
  const defaults = { gradOutputs: null, retainGraph: null, allowUnused: false };
  const { gradOutputs, retainGraph, allowUnused } = bindArguments('grad', args, defaults, 2);
  const targets = listOf(inputs).map((input) => checkTensor('grad', 'an input', input));
  if (targets.length === 0) throw invalid('grad: there are no inputs');
  checkBoolean('grad', 'allowUnused', allowUnused);
  return scope(() => {
    const found = run('grad', outputs, gradOutputs, targets, retainGraph);
    if (allowUnused || !found.includes(null)) return found;
    throw new RushlightError(
      'AUTOGRAD',
      `grad: the outputs do not depend on input ${found.indexOf(null)}; pass {allowUnused: true} to get null for it`,
    );
  });
}
