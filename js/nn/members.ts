// Keeps track of the parameters, buffers and modules among a module's fields.
import { invalid, show } from '../runtime/errors';
import { Tensor } from '../tensor/tensor';
import { expose } from './chain';
import { type Hooks, hookedForward } from './hooks';
import type { Module } from './module';
import { Buffer, Parameter } from './parameter';

export type Member = Parameter | Buffer | Module;

interface Internals extends Hooks {
  /** In the order of assignment, which an object does not keep for keys such as '0'. */
  members: Map<string, Member>;
  /** The module's path in the model that it was last put into, with a trailing dot. */
  prefix: string;
}

const registry = new WeakMap<object, Internals>();
const labels = new WeakMap<Tensor, string>();

export const isModule = (value: unknown): value is Module => registry.has(value as object);
export const internalsOf = (module: Module): Internals => registry.get(module) as Internals;

/** `module` and those below it, each with its path and a dot. A shared one comes once per path. */
export function* walk(
  module: Module,
  prefix = '',
  ancestors: Module[] = [],
): Generator<[string, Module]> {
  if (ancestors.includes(module)) return;
  yield [prefix, module];
  for (const [key, member] of internalsOf(module).members) {
    if (isModule(member)) yield* walk(member, `${prefix}${key}.`, [...ancestors, module]);
  }
}

/** The tensors of the given kinds in some modules, by path, in PyTorch's order. */
export function tensorsOf(
  modules: Iterable<[string, Module]>,
  ...kinds: (typeof Parameter | typeof Buffer)[]
): [string, Tensor][] {
  return [...modules].flatMap(([prefix, module]) =>
    kinds.flatMap((kind) =>
      [...internalsOf(module).members]
        .filter(([, member]) => member instanceof kind)
        .map(([key, member]): [string, Tensor] => [prefix + key, member as Tensor]),
    ),
  );
}

/** Keeps the first path to each item. */
export function distinct<T>(entries: [string, T][]): [string, T][] {
  const seen = new Set<T>();
  return entries.filter(([, item]) => !seen.has(item) && seen.add(item));
}

// A name that the user chose stays.
function label(tensor: Tensor, path: string): void {
  if (tensor.address === 0 || tensor.name !== (labels.get(tensor) ?? null)) return;
  tensor.name = path;
  labels.set(tensor, path);
}

function labelMember(owner: Module, key: string, member: Member): void {
  const path = internalsOf(owner).prefix + key;
  if (!isModule(member)) {
    if (!labels.has(member)) label(member, path);
    return;
  }
  const modules = distinct([...walk(member, `${path}.`, [owner])]);
  for (const [prefix, module] of modules) internalsOf(module).prefix = prefix;
  for (const [name, tensor] of distinct(tensorsOf(modules, Parameter, Buffer))) label(tensor, name);
}

// Notes a field's new value, and returns what to store.
function admit(module: Module, key: string, given: unknown): unknown {
  const { members } = internalsOf(module);
  const old = members.get(key);
  let value = given;
  if (value instanceof Tensor && !(value instanceof Parameter || value instanceof Buffer)) {
    if (old instanceof Parameter) {
      throw invalid(
        `${show(key)} is a parameter: assign an nn.Parameter or null, or use copy_ inside noGrad`,
      );
    }
    if (old instanceof Buffer) value = new Buffer(value, old.persistent);
  }
  if (value instanceof Parameter || value instanceof Buffer || isModule(value)) {
    labelMember(module, key, value);
    members.set(key, value);
  } else {
    expose(value);
    members.delete(key);
  }
  return value;
}

/** Stands in for a new module. Only a proxy sees both assignments and class fields. */
export function tracked(target: Module): Module {
  const internals: Internals = {
    members: new Map(),
    prefix: '',
    before: new Set(),
    after: new Set(),
  };
  const module: Module = new Proxy(target, {
    defineProperty(_, key, descriptor) {
      if (typeof key === 'string' && 'value' in descriptor) {
        descriptor.value =
          key === 'forward'
            ? hookedForward(module, internals, descriptor.value)
            : admit(module, key, descriptor.value);
      } else if (descriptor.get) {
        internals.members.delete(key as string);
      }
      return Reflect.defineProperty(target, key, descriptor);
    },
    deleteProperty(_, key) {
      internals.members.delete(key as string);
      if (key !== 'forward') return Reflect.deleteProperty(target, key);
      return Reflect.set(target, key, hookedForward(module, internals));
    },
  });
  registry.set(module, internals);
  Object.defineProperty(module, 'forward', {
    value: undefined,
    writable: true,
    configurable: true,
  });
  return module;
}
