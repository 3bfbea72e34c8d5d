// Whether views reach the same bytes. src/core/overlap.c has the mathematics.
import { type Core, liveCore } from '../runtime/core';
import { invalid, show, TooHardError } from '../runtime/errors';
import { guarded, trapped } from '../runtime/guard';
import { addressIn } from '../runtime/handle';
import { bindArguments, checkInteger } from '../runtime/options';
import { addressOf, checkTensor, Tensor } from './tensor';

declare module '../runtime/exports' {
  interface CoreExports {
    regionsOverlap(
      a: number,
      aStart: number,
      aBytes: number,
      b: number,
      bStart: number,
      bBytes: number,
      maxWork: number,
    ): number;
    selfOverlap(tensor: number, maxWork: number): number;
  }
}

/** How many dead ends an overlap search may meet: 0 compares address ranges only, and -1 is no limit. */
export type MaxWork = number | { maxWork?: number };

type Memory = Tensor | ArrayBufferView;

// rl_overlap in src/core/overlap.h.
const DISJOINT = 0;
const UNDECIDED = 2;

const NO_LIMIT = -1;
const NO_RANGE = { byteOffset: 0, byteLength: 0 };

function readMaxWork(subject: string, given: MaxWork | undefined, fallback: number): number {
  if (given === undefined) return fallback;
  const { maxWork } = bindArguments(subject, [given], { maxWork: fallback });
  return checkInteger(subject, 'maxWork', maxWork, NO_LIMIT);
}

// Each growth gives the core's memory a new buffer object, so the core stands for all of them.
function addressSpace(subject: string, core: Core, value: Memory): object {
  if (value instanceof Tensor) return core;
  if (ArrayBuffer.isView(value)) return core.buffers.has(value.buffer) ? core : value.buffer;
  throw invalid(`${subject}: expected a tensor or a typed array, not ${show(value)}`);
}

function compare(subject: string, a: Memory, b: Memory, maxWork: number): number {
  const core = liveCore();
  const tensorA = a instanceof Tensor ? addressIn(a) : 0;
  const tensorB = b instanceof Tensor ? addressIn(b) : 0;
  if (addressSpace(subject, core, a) !== addressSpace(subject, core, b)) return DISJOINT;
  const { byteOffset: startA, byteLength: bytesA } = a instanceof Tensor ? NO_RANGE : a;
  const { byteOffset: startB, byteLength: bytesB } = b instanceof Tensor ? NO_RANGE : b;
  try {
    return core.exports.regionsOverlap(tensorA, startA, bytesA, tensorB, startB, bytesB, maxWork);
  } catch (error) {
    throw trapped(core, error);
  }
}

function decided(subject: string, answer: number, maxWork: number): boolean {
  if (answer !== UNDECIDED) return answer !== DISJOINT;
  throw new TooHardError(
    `${subject}: no answer within a maxWork of ${maxWork}; raise it, or pass -1 for no limit`,
  );
}

/**
 * Whether two tensors or typed arrays might have a byte in common. False is always right. By default
 * only their address ranges are compared; a `maxWork` buys a search for the exact answer.
 */
export function mayShareMemory(a: Memory, b: Memory, options?: MaxWork): boolean {
  return compare('mayShareMemory', a, b, readMaxWork('mayShareMemory', options, 0)) !== DISJOINT;
}

/**
 * Whether two tensors or typed arrays have a byte in common. Contrived strides can make this very
 * slow; with a `maxWork` it throws a `TooHardError` instead.
 */
export function sharesMemory(a: Memory, b: Memory, options?: MaxWork): boolean {
  const maxWork = readMaxWork('sharesMemory', options, NO_LIMIT);
  return decided('sharesMemory', compare('sharesMemory', a, b, maxWork), maxWork);
}

/** Whether two different indices of a tensor reach the same element. `maxWork` is as in `sharesMemory`. */
export function hasInternalOverlap(tensor: Tensor, options?: MaxWork): boolean {
  const subject = 'hasInternalOverlap';
  const address = addressOf(checkTensor(subject, 'the argument', tensor));
  const maxWork = readMaxWork(subject, options, NO_LIMIT);
  const answer = guarded((exports) => exports.selfOverlap(address, maxWork));
  return decided(subject, answer, maxWork);
}
