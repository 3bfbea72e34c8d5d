import { checkModule, type Sequential } from '../nn/containers';
import { internalsOf, walk } from '../nn/members';
import type { Module } from '../nn/module';
import { entriesOf } from '../nn/state';
import { liveCore } from '../runtime/core';
import { invalid, show } from '../runtime/errors';
import { checkBoolean, readOptions } from '../runtime/options';
import { addressOf, checkTensor, Tensor } from '../tensor/tensor';
import { tensorsIn } from '../tensor/tree';

type State = Record<string, Tensor> | Map<string, Tensor>;

/** The options of `func.functionalCall`. */
export interface FunctionalCallOptions {
  /** Whether a tensor that is given for one name of a tied parameter stands for all. True by default. */
  tieWeights?: boolean;
  /** Whether every parameter and buffer must be given. False by default. */
  strict?: boolean;
}

interface Slot {
  owner: Module;
  key: string;
  original: Tensor;
}

const SUBJECT = 'functionalCall';

function slotsOf(module: Module): Map<string, Slot> {
  const slots = new Map<string, Slot>();
  for (const [prefix, owner] of walk(module)) {
    for (const [key, original] of internalsOf(owner).members) {
      if (original instanceof Tensor) slots.set(prefix + key, { owner, key, original });
    }
  }
  return slots;
}

function readState(state: unknown, slots: Map<string, Slot>): Map<Slot, Tensor> {
  const chosen = new Map<Slot, Tensor>();
  for (const part of Array.isArray(state) ? state : [state]) {
    const entries = entriesOf(part);
    if (!entries)
      throw invalid(
        `${SUBJECT}: the state must be an object of tensors by name, not ${show(part)}`,
      );
    for (const [name, tensor] of entries) {
      const slot = slots.get(name as string);
      if (!slot)
        throw invalid(`${SUBJECT}: the module has no parameter or buffer called ${show(name)}`);
      if (chosen.has(slot)) throw invalid(`${SUBJECT}: ${show(name)} is given twice`);
      chosen.set(slot, checkTensor(SUBJECT, show(name), tensor));
    }
  }
  return chosen;
}

function tie(chosen: Map<Slot, Tensor>, slots: Map<string, Slot>): void {
  const byOriginal = new Map([...chosen].map(([slot, tensor]) => [slot.original, tensor]));
  for (const [name, slot] of slots) {
    const tensor = byOriginal.get(slot.original);
    if (!tensor) continue;
    if ((chosen.get(slot) ?? tensor).address !== tensor.address) {
      throw invalid(
        `${SUBJECT}: ${show(name)} is tied to a name that is given another tensor; pass {tieWeights: false} to part them`,
      );
    }
    chosen.set(slot, tensor);
  }
}

/** A parameter or buffer, as `original` is, that is `tensor` with its history. */
function standIn(tensor: Tensor, original: Tensor): Tensor {
  const address = liveCore().exports.duplicate(addressOf(tensor));
  const handle = Reflect.construct(Tensor, [liveCore(), address], original.constructor);
  return 'persistent' in original
    ? Object.assign(handle, { persistent: original.persistent })
    : handle;
}

// ReturnType sees only the last of Sequential's overloads.
type OutputOf<M extends Module> = M extends Sequential ? Tensor : ReturnType<M['forward']>;

/**
 * Calls the module on `args`, with the tensors of `state` in place of the parameters and buffers of
 * those dotted names. Gradients flow to those tensors, and the module is left as it was.
 */
export function functionalCall<M extends Module>(
  module: M,
  state: State | readonly State[],
  args?: readonly unknown[] | Tensor,
  options?: FunctionalCallOptions,
): OutputOf<M> {
  const { tieWeights, strict } = readOptions(SUBJECT, options, { tieWeights: true, strict: false });
  const slots = slotsOf(checkModule(SUBJECT, module));
  const chosen = readState(state, slots);
  if (checkBoolean(SUBJECT, 'tieWeights', tieWeights)) tie(chosen, slots);
  const missing = [...slots].filter(([, slot]) => !chosen.has(slot)).map(([name]) => name);
  if (checkBoolean(SUBJECT, 'strict', strict) && missing.length > 0) {
    throw invalid(`${SUBJECT}: the state lacks ${show(missing)}`);
  }
  const standIns: Tensor[] = [];
  let output: unknown;
  try {
    for (const [{ owner, key, original }, tensor] of chosen) {
      const { name } = tensor;
      standIns.push(standIn(tensor, original));
      Reflect.set(owner, key, standIns.at(-1));
      // A module labels what it is given.
      tensor.name = name;
    }
    output = module.forward(...(Array.isArray(args) ? args : args === undefined ? [] : [args]));
    return output as OutputOf<M>;
  } finally {
    for (const { owner, key, original } of chosen.keys()) Reflect.set(owner, key, original);
    const returned = new Set(tensorsIn(output));
    for (const handle of standIns) if (!returned.has(handle)) handle.dispose();
  }
}
