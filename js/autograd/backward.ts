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

interface PassOptions {
  /** Keep what the graph saved, so that it can be used again. By default it follows `createGraph`. */
  retainGraph?: boolean | null;
  /** Record the pass, so that the gradients can be differentiated in turn. */
  createGraph?: boolean;
}

/** The options of `backward`. */
export interface BackwardOptions extends PassOptions {
  /** The only tensors whose `grad` changes. */
  inputs?: Tensors | null;
}

/** The options of `autograd.grad`. */
export interface GradOptions extends PassOptions {
  /** The gradient of each output. It may be left out for an output of one element. */
  gradOutputs?: Seeds;
  /** Give null, and not an error, for an input that the outputs do not depend on. */
  allowUnused?: boolean;
}

/** @internal */
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);

function seedFor(subject: string, output: Tensor, given: unknown): Tensor {
  if (given === null || given === undefined) {
    if (output.isComplex()) {
      throw new RushlightError(
        'AUTOGRAD',
        `${subject}: a complex output needs a gradient; pass one, or make the loss real, as with abs()`,
      );
    }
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

function readInputs(subject: string, inputs: unknown): Tensor[] {
  const tensors = listOf(inputs).map((input) => checkTensor(subject, 'an input', input));
  if (tensors.length === 0) throw invalid(`${subject}: there are no inputs`);
  return tensors;
}

function run(
  subject: 'backward' | 'grad',
  roots: unknown,
  seeds: unknown,
  inputs: Tensor[],
  options: PassOptions,
) {
  const outputs = listOf(roots).map((output) => checkTensor(subject, 'an output', output));
  const given = seeds === null ? [] : listOf(seeds);
  if (seeds !== null && given.length !== outputs.length) {
    throw invalid(`${subject}: there are ${outputs.length} outputs but ${given.length} gradients`);
  }
  const createGraph = checkBoolean(subject, 'createGraph', options.createGraph);
  const retainGraph = checkBoolean(subject, 'retainGraph', options.retainGraph ?? createGraph);
  const gradients = scope(() => outputs.map((output, i) => seedFor(subject, output, given[i])));
  const core = liveCore();
  // There is no scope around the pass, since what a hook stores must outlive it.
  try {
    sendWords(core, [...outputs, ...gradients, ...inputs].map(addressOf));
    const list = checked((exports) =>
      exports.backward(
        outputs.length,
        inputs.length,
        subject === 'backward',
        retainGraph,
        createGraph,
      ),
    );
    return adoptList(core, list);
  } finally {
    for (const [i, seed] of gradients.entries()) if (seed !== given[i]) seed.dispose();
  }
}

const BACKWARD_DEFAULTS = { retainGraph: null, createGraph: false, inputs: null };
const METHOD_DEFAULTS = { gradient: null, ...BACKWARD_DEFAULTS };

function accumulate(roots: Tensors, seeds: unknown, options: BackwardOptions): void {
  const inputs = options.inputs === null ? [] : readInputs('backward', options.inputs);
  run('backward', roots, seeds, inputs, options);
}

/** @internal The method, given its arguments. */
export function backwardFrom(root: Tensor, args: unknown[]): void {
  const bound = bindArguments('backward', args, METHOD_DEFAULTS);
  accumulate(root, [bound.gradient], bound);
}

/** Adds the gradients of `tensors` to the `grad` of each leaf that they depend on. */
export function backward(
  tensors: Tensors,
  gradTensors?: Seeds | (BackwardOptions & { gradTensors?: Seeds }),
  options?: boolean | BackwardOptions,
): void;
export function backward(tensors: Tensors, ...args: unknown[]): void {
  const bound = bindArguments('backward', args, { gradTensors: null, ...BACKWARD_DEFAULTS });
  accumulate(tensors, bound.gradTensors, bound);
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
  const defaults = { gradOutputs: null, retainGraph: null, createGraph: false, allowUnused: false };
  const { gradOutputs, allowUnused, ...options } = bindArguments('grad', args, defaults, 3);
  const targets = readInputs('grad', inputs);
  checkBoolean('grad', 'allowUnused', allowUnused);
  const found = run('grad', outputs, gradOutputs, targets, options);
  if (allowUnused || !found.includes(null)) return found;
  for (const gradient of found) gradient?.dispose();
  throw new RushlightError(
    'AUTOGRAD',
    `grad: the outputs do not depend on input ${found.indexOf(null)}; pass {allowUnused: true} to get null for it`,
  );
}

/** @internal `grad` of those outputs that have history. If none has, the list is empty. */
export function gradOfLive(
  outputs: Tensor[],
  inputs: Tensor[],
  seeds: Tensor[],
  options: PassOptions,
): (Tensor | null)[] {
  const isLive = (_: Tensor, i: number) => outputs[i].requiresGrad;
  if (!outputs.some(isLive)) return [];
  return grad(outputs.filter(isLive), inputs, seeds.filter(isLive), {
    ...options,
    allowUnused: true,
  });
}
