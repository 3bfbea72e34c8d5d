import { grad as gradientsOf } from '../autograd/backward';
import { enableGrad, isGradEnabled } from '../autograd/mode';
import { zerosLike } from '../generated/functions';
import { liveCore } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { sendWords } from '../runtime/inbox';
import { bindArguments, callSynchronous, checkBoolean, checkCallable } from '../runtime/options';
import { scope } from '../runtime/scope';
import { addressOf, checkTensor, type Tensor } from '../tensor/tensor';
import { mapTensors, tensorsIn } from '../tensor/tree';

declare module '../runtime/exports' {
  interface CoreExports {
    hasOtherLeaves(leaves: number): number;
  }
}

/** The options of `func.grad`. */
export interface GradOptions {
  /** Which argument to differentiate by, 0 by default. With an array, the result is an array too. */
  argnums?: number | readonly number[];
  /** The function returns `[output, aux]`, and the result is `[gradient, aux]`. */
  hasAux?: boolean;
}

const SUBJECT = 'func.grad';

function dependsOnMore(output: Tensor, leaves: Tensor[]): boolean {
  sendWords(liveCore(), [output, ...leaves].map(addressOf));
  return checked((exports) => exports.hasOtherLeaves(leaves.length)) === 2;
}

function placesOf(argnums: unknown, args: unknown[]): number[] {
  const places = [argnums].flat().map((number) => {
    const place = (number as number) < 0 ? (number as number) + args.length : (number as number);
    if (Number.isInteger(place) && tensorsIn(args[place]).length > 0) return place;
    throw invalid(
      `${SUBJECT}: argument ${show(number)} must be a tensor, or an array or object of tensors`,
    );
  });
  if (places.length > 0 && new Set(places).size === places.length) return places;
  throw invalid(`${SUBJECT}: argnums must name each argument once, but is ${show(argnums)}`);
}

function differentiate(
  fn: (...args: unknown[]) => unknown,
  given: unknown[],
  { argnums, hasAux }: Required<GradOptions>,
  recording: boolean,
): unknown {
  const places = placesOf(argnums, given);
  const standIn = (t: Tensor) =>
    recording && t.requiresGrad ? t.view(t.shape) : t.detach().requiresGrad_();
  const args = given.map((arg, i) => (places.includes(i) ? mapTensors(arg, standIn) : arg));
  const chosen = places.map((place) => args[place]);
  const inputs = tensorsIn(chosen);

  const returned = callSynchronous(SUBJECT, 'differentiate a synchronous part', () => fn(...args));
  if (hasAux && !Array.isArray(returned))
    throw invalid(`${SUBJECT}: with hasAux, the function must return [output, aux]`);
  const [first, aux] = hasAux ? (returned as unknown[]) : [returned];
  const output = checkTensor(SUBJECT, "the function's result", first);
  if (output.ndim > 0) {
    throw new RushlightError(
      'SHAPE',
      `${SUBJECT}: the function must return a 0-d tensor, not shape ${show(output.shape)}`,
    );
  }

  // The result has history only if something outside this call could be differentiated through it.
  const createGraph =
    recording &&
    output.requiresGrad &&
    dependsOnMore(
      output,
      inputs.filter((input) => input.isLeaf),
    );
  const found = output.requiresGrad
    ? gradientsOf(output, inputs, { createGraph, allowUnused: true })
    : [];
  let next = 0;
  const gradients = mapTensors(chosen, (input) => found[next++] ?? zerosLike(input));
  const result = Array.isArray(argnums) ? gradients : gradients[0];
  return hasAux ? [result, createGraph ? aux : mapTensors(aux, (t) => t.detach())] : result;
}

/**
 * A function that gives the gradient of `fn`, which returns a 0-d tensor. The argument may be a tensor
 * or an array or object of them, and its gradient has the same form. Calls may nest.
 */
export function grad<Args extends unknown[]>(
  fn: (...args: Args) => Tensor,
): (...args: Args) => Args[0];
export function grad<Args extends unknown[], Place extends number = 0>(
  fn: (...args: Args) => Tensor,
  options: Place | { argnums?: Place; hasAux?: false },
): (...args: Args) => Args[Place];
export function grad<Args extends unknown[], const Places extends readonly number[]>(
  fn: (...args: Args) => Tensor,
  options: Places | { argnums: Places; hasAux?: false },
): (...args: Args) => { -readonly [K in keyof Places]: Args[Places[K] & number] };
export function grad<Args extends unknown[], Aux, Gradient = Args[0]>(
  fn: (...args: Args) => readonly [Tensor, Aux],
  options: GradOptions & { hasAux: true },
): (...args: Args) => [Gradient, Aux];
export function grad(fn: (...args: unknown[]) => unknown, ...rest: unknown[]): unknown {
  checkCallable(SUBJECT, fn);
  const options = bindArguments<Required<GradOptions>>(SUBJECT, rest, {
    argnums: 0,
    hasAux: false,
  });
  checkBoolean(SUBJECT, 'hasAux', options.hasAux);
  return (...args: unknown[]) => {
    const recording = isGradEnabled();
    return scope(() => enableGrad(() => differentiate(fn, args, options, recording)));
  };
}
