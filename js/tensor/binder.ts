// Makes the JavaScript functions and methods of the ops from their signatures.
import { isComplexNumber } from '../runtime/complex';
import { type Core, liveCore } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { takeError } from '../runtime/failure';
import { trapped } from '../runtime/guard';
import { addressIn } from '../runtime/handle';
import { inbox } from '../runtime/inbox';
import { checkBoolean, isPlainObject } from '../runtime/options';
import { type Signature, sentGenerators } from './arguments';
import { type Mismatch, type Named, Overload } from './overload';
import { adoptList, checkTensor, Tensor } from './tensor';

function callCore(core: Core, signature: Signature, destination: number, inPlace: boolean): number {
  const { exports } = core;
  let result: number;
  try {
    result =
      signature.returns === 'list' || signature.returns === 'tuple'
        ? exports.callForList(signature.index)
        : exports.call(signature.index, destination, inPlace);
  } catch (error) {
    throw trapped(core, error);
  }
  if (result === 0) throw takeError(core);
  if (sentGenerators.length > 0) {
    for (const [{ stream }, offset] of sentGenerators.splice(0)) {
      stream.set(new BigUint64Array(core.memory.buffer, inbox.address + offset, 2));
    }
  }
  return result;
}

/** @internal Makes an array a tuple, whose items also go by these names. */
export function nameFields<T>(tensors: T[], fields: readonly string[] = []): T[] {
  for (const [i, field] of fields.entries()) {
    Object.defineProperty(tensors, field, { value: tensors[i] });
  }
  return tensors;
}

function wrapResult(core: Core, signature: Signature, result: number): unknown {
  if (signature.returns === 'tensor') return new Tensor(core, result);
  if (signature.returns === 'nothing') return undefined;
  if (signature.returns !== 'bool') {
    return nameFields(adoptList(core, result) as Tensor[], signature.fields);
  }
  const answer = new Tensor(core, result);
  const value = answer.item();
  answer.dispose();
  return value;
}

function checkFits(subject: string, result: Tensor, out: Tensor): void {
  if (result.requiresGrad) {
    throw new RushlightError(
      'AUTOGRAD',
      `${subject}: \`out\` cannot be used where a gradient is required`,
    );
  }
  if (String(result.shape) === String(out.shape) && result.dtype === out.dtype) return;
  throw new RushlightError(
    result.dtype === out.dtype ? 'SHAPE' : 'DTYPE',
    `${subject}: a result is ${result.dtype} of shape ${show(result.shape)}, but its \`out\` is ${out.dtype} of shape ${show(out.shape)}`,
  );
}

function callWithOut(core: Core, signature: Signature, out: unknown): unknown {
  const { name, fields } = signature;
  if (!fields) {
    callCore(core, signature, addressIn(checkTensor(name, 'out', out)), false);
    return out;
  }
  if (!Array.isArray(out) || out.length !== fields.length) {
    throw invalid(`${name}: out must be [${fields.join(', ')}], not ${show(out)}`);
  }
  const outs = out.map((item) => checkTensor(name, 'each out', item));
  const results = adoptList(core, callCore(core, signature, 0, false)) as Tensor[];
  try {
    for (const [i, result] of results.entries()) checkFits(name, result, outs[i]);
    for (const [i, result] of results.entries()) outs[i].copy_(result);
  } finally {
    for (const result of results) result.dispose();
  }
  return nameFields(outs, fields);
}

function callWithOptions(core: Core, signature: Signature, named: Named): unknown {
  const { out, requiresGrad } = named;
  if (out !== undefined && out !== null) return callWithOut(core, signature, out);
  const tracks =
    requiresGrad !== undefined && checkBoolean(signature.name, 'requiresGrad', requiresGrad);
  const result = wrapResult(core, signature, callCore(core, signature, 0, false));
  try {
    return tracks ? (result as Tensor).requiresGrad_() : result;
  } catch (error) {
    (result as Tensor).dispose();
    throw error;
  }
}

function invoke(overloads: Overload[], args: unknown[], inPlace: boolean): unknown {
  const core = liveCore();
  let count = args.length;
  while (count > 0 && args[count - 1] === undefined) count--;
  const last = args[count - 1];
  const named =
    !(last instanceof Tensor) && isPlainObject(last) && !isComplexNumber(last) ? last : null;
  if (named !== null) count--;

  let nearest: Mismatch | null = null;
  for (let i = 0; i < overloads.length; i++) {
    const mismatch = overloads[i].write(core, args, count, named);
    if (mismatch !== null) {
      if (nearest === null || mismatch.progress > nearest.progress) nearest = mismatch;
      continue;
    }
    const { signature } = overloads[i];
    if (inPlace) {
      callCore(core, signature, addressIn(args[0] as Tensor), true);
      return args[0];
    }
    if (named !== null) return callWithOptions(core, signature, named);
    return wrapResult(core, signature, callCore(core, signature, 0, false));
  }
  throw nearest?.error();
}

// Overloads are prepared at the first call, which keeps loading the library quick.
const prepare = (signatures: Signature[], inPlace: boolean): Overload[] =>
  signatures.map((s) => new Overload(s, inPlace ? `${s.name}_` : s.name, inPlace));

export function bindFunction(signatures: Signature[]): unknown {
  let overloads: Overload[] | undefined;
  return (...args: unknown[]) => {
    overloads ??= prepare(signatures, false);
    return invoke(overloads, args, false);
  };
}

export function bindMethod(signatures: Signature[], inPlace: boolean): unknown {
  let overloads: Overload[] | undefined;
  return function (this: Tensor, ...rest: unknown[]) {
    overloads ??= prepare(signatures, inPlace);
    const args = new Array<unknown>(rest.length + 1);
    args[0] = this;
    for (let i = 0; i < rest.length; i++) args[i + 1] = rest[i];
    return invoke(overloads, args, inPlace);
  };
}
