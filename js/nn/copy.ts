import { scope } from '../runtime/scope';
import { internalsOf, isModule } from './members';
import { Module } from './module';
import { Buffer, Parameter } from './parameter';

/** A deep copy of modules, parameters and buffers. Other fields are shared, and hooks are left out. */
export function deepCopy<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (copies.has(value)) return copies.get(value) as T;
  let copy: unknown = value;
  if (value instanceof Parameter) {
    copy = scope(() => new Parameter(value.detach().clone(), value.requiresGrad));
  } else if (value instanceof Buffer) {
    copy = scope(() => new Buffer(value.clone(), value.persistent));
  } else if (isModule(value)) {
    copy = Reflect.construct(Module, [], value.constructor);
    copies.set(value, copy);
    for (const key of new Set([...internalsOf(value).members.keys(), ...Reflect.ownKeys(value)])) {
      if (key !== 'forward')
        Reflect.set(copy as Module, key, deepCopy(Reflect.get(value, key), copies));
    }
  }
  copies.set(value, copy);
  return copy as T;
}
