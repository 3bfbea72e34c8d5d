import { isTypedArray } from '../runtime/dtypes';
import { isPlainObject } from '../runtime/options';
import { keep, scope } from '../runtime/scope';
import { warnOnce } from '../runtime/warnings';
import { Tensor } from '../tensor/tensor';
import { checkModule } from './containers';
import { internalsOf, isModule } from './members';
import { Module } from './module';
import { Buffer, Parameter } from './parameter';
import { copyOf } from './unloaded';

type Copies = Map<unknown, unknown>;

function copyTensor(tensor: Tensor): Tensor {
  if (tensor instanceof Parameter) return new Parameter(copyOf(tensor), tensor.requiresGrad);
  if (tensor instanceof Buffer) return new Buffer(copyOf(tensor), tensor.persistent);
  return tensor.address === 0 ? tensor : keep(copyOf(tensor).requiresGrad_(tensor.requiresGrad));
}

function copyFields(module: Module, copy: Module, copies: Copies): void {
  if (internalsOf(module).hasOwnForward) {
    warnOnce(
      `a copy of ${module.constructor.name} uses the forward of its class, since one that is assigned as a field may refer to the original; define forward as a method`,
    );
  }
  for (const key of new Set([...internalsOf(module).members.keys(), ...Reflect.ownKeys(module)])) {
    const field = Object.getOwnPropertyDescriptor(module, key) as PropertyDescriptor;
    if (key === 'forward' || (typeof key === 'symbol' && Object.hasOwn(copy, key))) continue;
    if ('value' in field && typeof key === 'string') field.value = deepCopy(field.value, copies);
    Object.defineProperty(copy, key, field);
  }
}

/** A copy that is as deep as modules, tensors, arrays, typed arrays, Maps, Sets and plain objects go. It has no hooks. */
export function deepCopy<T>(value: T, copies: Copies = new Map()): T {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const note = <Copy>(copy: Copy): Copy & T => {
    copies.set(value, copy);
    return copy as Copy & T;
  };
  if (value instanceof Tensor) return note(scope(() => copyTensor(value)));
  if (isTypedArray(value)) return note(value.map((item) => item as never));
  if (isModule(value))
    copyFields(value, note(Reflect.construct(Module, [], value.constructor)), copies);
  else if (value instanceof Map) {
    const map = note(new Map());
    for (const [key, item] of value) map.set(deepCopy(key, copies), deepCopy(item, copies));
  } else if (value instanceof Set) {
    const set = note(new Set());
    for (const item of value) set.add(deepCopy(item, copies));
  } else if (Array.isArray(value) || isPlainObject(value)) {
    const holder: object = note(Array.isArray(value) ? [] : {});
    for (const [key, item] of Object.entries(value))
      Reflect.set(holder, key, deepCopy(item, copies));
  } else return value;
  return copies.get(value) as T;
}

/**
 * A deep copy of a module, which keeps its ties and shares no memory with it. Gradients and hooks are
 * left out. No constructor runs, so a class with `#private` fields cannot be copied.
 */
export function clone<M extends Module>(module: M): M {
  const copies: Copies = new Map();
  try {
    return deepCopy(checkModule('clone', module) as M, copies);
  } catch (error) {
    for (const [original, copy] of copies)
      if (copy instanceof Tensor && copy !== original) copy.dispose();
    throw error;
  }
}
