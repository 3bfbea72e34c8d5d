// Trades time for memory. src/autograd/checkpoint.c drops and restores what the nodes saved.
import { liveCore, provideImport } from '../runtime/core';
import { checked } from '../runtime/guard';
import { sendWords } from '../runtime/inbox';
import { callSynchronous, checkCallable } from '../runtime/options';
import { getRngState, setRngState } from '../runtime/random';
import { scope } from '../runtime/scope';
import { addressOf, adoptList, Tensor } from '../tensor/tensor';
import { mapTensors, tensorsIn } from '../tensor/tree';
import { type Context, checkNesting, contextOf, remember, runCallback } from './callbacks';
import { isGradEnabled } from './mode';

declare module '../runtime/exports' {
  interface CoreExports {
    runCheckpoint(tensors: number, context: number): number;
  }
}

interface Checkpoint extends Context {
  runFirst: (() => void) | null;
  runAgain(tensors: Tensor[]): void;
}

// Stands for a tensor among the stored arguments. The core keeps the tensor, for as long as it must.
const placeholder = (): Tensor => Object.create(Tensor.prototype);

const callUser = <T>(fn: () => T): T =>
  callSynchronous('checkpoint', 'backward calls it again', fn);

// Made apart from the call, so that its closure holds none of the call's tensors.
function repeater<Args extends unknown[]>(fn: (...args: Args) => unknown, template: Args) {
  const random = getRngState();
  return (tensors: Tensor[]): void => {
    const later = getRngState();
    let next = 0;
    setRngState(random);
    try {
      callUser(() => fn(...mapTensors(template, () => tensors[next++])));
    } finally {
      if (liveCore().crash === null) setRngState(later);
    }
  };
}

provideImport('runCheckpointed', (id: number, list: number) =>
  runCallback(() => {
    const context = contextOf<Checkpoint>(id);
    const { runFirst } = context;
    context.runFirst = null;
    if (runFirst) {
      checkNesting(context);
      return runFirst();
    }
    scope(() => {
      const tensors = adoptList(liveCore(), list) as Tensor[];
      checkNesting(context);
      context.runAgain(tensors);
    });
  }),
);

/**
 * Returns `fn(...args)`, without keeping its intermediates. Backward calls `fn` again to get them
 * back, with the same random numbers. `fn` runs in a scope of its own.
 */
export function checkpoint<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  ...args: Args
): Result {
  checkCallable('checkpoint', fn);
  const run = () => scope(() => callUser(() => fn(...args)));
  if (!isGradEnabled()) return run();
  let result: Result | undefined;
  const addresses = tensorsIn(args).map(addressOf);
  const context: Checkpoint = {
    subject: 'checkpoint',
    runFirst() {
      result = run();
    },
    runAgain: repeater(fn, mapTensors(args, placeholder)),
  };
  sendWords(liveCore(), addresses);
  checked((exports) => exports.runCheckpoint(addresses.length, remember(context)));
  return result as Result;
}
