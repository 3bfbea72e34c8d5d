// Derivatives of functions, as in torch.autograd.functional.
import { onesLike, stack, zeros, zerosLike } from '../generated/functions';
import { invalid, RushlightError } from '../runtime/errors';
import { bindArguments, callSynchronous, checkBoolean, checkCallable } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { gradOfLive } from './backward';
import { enableGrad } from './mode';

type Tensors = Tensor | readonly Tensor[];
type Differentiable<Out> = (...inputs: Tensor[]) => Out;

/** An `Item` for a tensor, and an array of them for an array. */
type Like<T extends Tensors, Item = Tensor> = T extends Tensor ? Item : Item[];

/** The options of the functions in `autograd.functional`. */
export interface Options {
  /** Gives the results history, so that they can be differentiated. */
  createGraph?: boolean;
  /** Throws if an output does not depend on an input, where the derivative would be zeros. */
  strict?: boolean;
}

type Settings = Required<Options> & { subject: string; v?: unknown };
type VectorOptions = Options & { v?: Tensors | null };

function readSettings(subject: string, args: unknown[], takesVector: boolean): Settings {
  const flags = { createGraph: false, strict: false };
  const bound = bindArguments(
    subject,
    args,
    takesVector ? { v: null, ...flags } : { ...flags, vectorize: false },
  );
  for (const name of ['createGraph', 'strict'] as const) checkBoolean(subject, name, bound[name]);
  return { ...bound, subject };
}

const listOf = ({ subject }: Settings, name: string, value: unknown): Tensor[] =>
  (Array.isArray(value) ? value : [value]).map((item) => checkTensor(subject, name, item));

const shapedLike = <T>(model: unknown, items: T[]): T | T[] =>
  Array.isArray(model) ? items : items[0];

const released = (tensors: Tensor[], { createGraph }: Settings): Tensor[] =>
  createGraph ? tensors : tensors.map((tensor) => tensor.detach());

/** Calls `fn` on tensors that stand for the inputs in this call alone. */
function evaluate(fn: unknown, given: unknown, settings: Settings) {
  const { subject, createGraph } = settings;
  checkCallable(subject, fn);
  const inputs = listOf(settings, 'each input', given).map((input) =>
    createGraph && input.requiresGrad ? input.view(input.shape) : input.detach().requiresGrad_(),
  );
  const returned: unknown = callSynchronous(subject, 'differentiate a synchronous part', () =>
    fn(...inputs),
  );
  return { inputs, returned, outputs: listOf(settings, 'each output', returned) };
}

function readVector(settings: Settings, models: Tensor[]): Tensor[] {
  const { subject, v } = settings;
  if (v === null) {
    if (models.length === 1 && models[0].numel() === 1) return [onesLike(models[0])];
    throw invalid(`${subject}: v may be left out only where it would have one element`);
  }
  const vectors = listOf(settings, 'each v', v);
  const [got, wanted] = [vectors, models].map((list) => JSON.stringify(list.map((t) => t.shape)));
  if (got === wanted) return vectors;
  throw new RushlightError('SHAPE', `${subject}: v must have the shapes ${wanted}, not ${got}`);
}

/** The product of `vectors` and the Jacobian, with zeros for an input that makes no difference. */
function pullBack(
  outputs: Tensor[],
  inputs: Tensor[],
  vectors: Tensor[],
  settings: Settings,
  createGraph: boolean,
): Tensor[] {
  const found = gradOfLive(outputs, inputs, vectors, { createGraph, retainGraph: true });
  if (
    settings.strict &&
    !(outputs.every((output) => output.requiresGrad) && found.every(Boolean))
  ) {
    throw new RushlightError(
      'AUTOGRAD',
      `${settings.subject}: an output does not depend on an input, which strict refuses`,
    );
  }
  return inputs.map((input, i) => found[i] ?? zerosLike(input));
}

// The backward product is linear in its vector, so differentiating it by that gives the forward one.
function pushForward(
  outputs: Tensor[],
  inputs: Tensor[],
  vectors: Tensor[],
  settings: Settings,
): Tensor[] {
  const probes = outputs.map(({ shape, dtype }) => zeros(shape, { dtype, requiresGrad: true }));
  const pulled = pullBack(outputs, inputs, probes, settings, true);
  return pullBack(pulled, probes, vectors, settings, settings.createGraph);
}

/** For each input, the derivatives of `output`, with the shape of the one and then the other. */
function jacobianRow(output: Tensor, inputs: Tensor[], settings: Settings): Tensor[] {
  const rows = Array.from({ length: output.numel() }, (_, i) =>
    scope(() => {
      const unit = zerosLike(output);
      unit.view(-1).select(0, i).fill_(1);
      return pullBack([output], inputs, [unit], settings, settings.createGraph);
    }),
  );
  return inputs.map(({ shape, dtype }, k) => {
    const whole = [...output.shape, ...shape];
    return rows.length > 0 ? stack(rows.map((row) => row[k])).view(whole) : zeros(whole, { dtype });
  });
}

function gradientOfScalar(fn: unknown, given: unknown, settings: Settings) {
  const { inputs, returned, outputs } = evaluate(fn, given, settings);
  if (Array.isArray(returned) || outputs[0].numel() !== 1) {
    throw new RushlightError(
      'SHAPE',
      `${settings.subject}: the function must return one tensor of one element`,
    );
  }
  const gradients = pullBack(outputs, inputs, [onesLike(outputs[0])], settings, true);
  return { inputs, outputs, gradients };
}

const recording = <T>(fn: () => T): T => scope(() => enableGrad(fn));

/** The outputs of `fn`, and the product of `v` and the Jacobian. `v` is shaped like the outputs. */
export function vjp<In extends Tensors, Out extends Tensors>(
  fn: Differentiable<Out>,
  inputs: In,
  v?: Tensors | null | VectorOptions,
  options?: Options,
): [outputs: Like<Out>, product: Like<In>];
export function vjp(fn: unknown, given: unknown, ...args: unknown[]): unknown {
  const settings = readSettings('vjp', args, true);
  return recording(() => {
    const { inputs, returned, outputs } = evaluate(fn, given, settings);
    const product = pullBack(
      outputs,
      inputs,
      readVector(settings, outputs),
      settings,
      settings.createGraph,
    );
    return [shapedLike(returned, released(outputs, settings)), shapedLike(given, product)];
  });
}

/** The outputs of `fn`, and the product of the Jacobian and `v`, which is shaped like the inputs. */
export function jvp<Out extends Tensors>(
  fn: Differentiable<Out>,
  inputs: Tensors,
  v?: Tensors | null | VectorOptions,
  options?: Options,
): [outputs: Like<Out>, product: Like<Out>];
export function jvp(fn: unknown, given: unknown, ...args: unknown[]): unknown {
  const settings = readSettings('jvp', args, true);
  return recording(() => {
    const { inputs, returned, outputs } = evaluate(fn, given, settings);
    const product = pushForward(outputs, inputs, readVector(settings, inputs), settings);
    return [shapedLike(returned, released(outputs, settings)), shapedLike(returned, product)];
  });
}

/** The derivatives of each output by each input. It runs backward once for each output element. */
export function jacobian<In extends Tensors, Out extends Tensors>(
  fn: Differentiable<Out>,
  inputs: In,
  options?: Options & { vectorize?: boolean },
): Like<Out, Like<In>>;
export function jacobian(fn: unknown, given: unknown, ...args: unknown[]): unknown {
  const settings = readSettings('jacobian', args, false);
  return recording(() => {
    const { inputs, returned, outputs } = evaluate(fn, given, settings);
    return shapedLike(
      returned,
      outputs.map((output) => shapedLike(given, jacobianRow(output, inputs, settings))),
    );
  });
}

/** The second derivatives of a function with one output element, by each pair of inputs. */
export function hessian<In extends Tensors>(
  fn: Differentiable<Tensor>,
  inputs: In,
  options?: Options & { vectorize?: boolean },
): Like<In, Like<In>>;
export function hessian(fn: unknown, given: unknown, ...args: unknown[]): unknown {
  const settings = readSettings('hessian', args, false);
  return recording(() => {
    const { inputs, gradients } = gradientOfScalar(fn, given, settings);
    return shapedLike(
      given,
      gradients.map((gradient) => shapedLike(given, jacobianRow(gradient, inputs, settings))),
    );
  });
}

/** The one output element of `fn`, and the product of the Hessian and `v`. */
export function hvp<In extends Tensors>(
  fn: Differentiable<Tensor>,
  inputs: In,
  v?: Tensors | null | VectorOptions,
  options?: Options,
): [output: Tensor, product: Like<In>];
export function hvp(fn: unknown, given: unknown, ...args: unknown[]): unknown {
  const settings = readSettings('hvp', args, true);
  return recording(() => {
    const { inputs, outputs, gradients } = gradientOfScalar(fn, given, settings);
    const product = pushForward(gradients, inputs, readVector(settings, inputs), settings);
    return [released(outputs, settings)[0], shapedLike(given, product)];
  });
}
