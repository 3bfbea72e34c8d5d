// Keeps track of the parameters, buffers and modules among a module's fields.
import { invalid, show } from '../runtime/errors';
import { Tensor } from '../tensor/tensor';
import { expose, targets } from './chain';
import { type Hooks, hookedForward } from './hooks';
import type { Module } from './module';
import { Buffer, Parameter } from './parameter';
import { warnOfStrays } from './strays';

export type Member = Parameter | Buffer | Module;

interface Internals extends Hooks {
  /** In the order of assignment, which an object does not keep for keys such as '0'. */
  members: Map<string, Member>;
  /** A list's items among `members`, or null if those have changed since they were picked out. */
  listed: unknown[] | null;
  isChecked: boolean;
  /** Whether a function was assigned to `forward`, in place of the class's method. */
  hasOwnForward: boolean;
}

const registry = new WeakMap<object, Internals>();
const labels = new WeakMap<Tensor, string>();

// A framework's deep Proxy of a module passes this function through as it is.
const SELF = Symbol('self');

export const internalsOf = (module: Module): Internals =>
  registry.get(module) ??
  (registry.get((module as { [SELF]?(): Module })?.[SELF]?.() as Module) as Internals);
export const isModule = (value: unknown): value is Module =>
  registry.has(value as object) ||
  (typeof value === 'object' && value !== null && Object.hasOwn(value, SELF));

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

const isUnattached = (item: unknown): boolean =>
  item instanceof Parameter
    ? !labels.has(item) && item.address !== 0 && item.name === null
    : isModule(item) &&
      internalsOf(item).prefix === '' &&
      tensorsOf(walk(item), Parameter).length > 0;

/** Looks once for layers that were put into a field's array or object after it was assigned. */
export function checkForStrays(root: Module): void {
  if (internalsOf(root).isChecked) return;
  internalsOf(root).isChecked = true;
  const isStray = (item: unknown) => item !== root && isUnattached(item);
  for (const [, module] of walk(root)) {
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(module)))
      warnOfStrays(module, key, value, isStray);
  }
}

// Notes a field's new value, and returns what to store.
function admit(module: Module, key: string, given: unknown): unknown {
  const { members } = internalsOf(module);
  internalsOf(module).listed = null;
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
    warnOfStrays(module, key, value, isUnattached);
    members.delete(key);
  }
  return value;
}

/** Stands in for a new module. Only a proxy sees both assignments and class fields. */
export function tracked(target: Module): Module {
  const internals: Internals = {
    members: new Map(),
    prefix: '',
    listed: null,
    isChecked: false,
    hasOwnForward: false,
    before: new Set(),
    after: new Set(),
    backward: new Set(),
  };
  const module: Module = new Proxy(target, {
    defineProperty(_, key, descriptor) {
      if (typeof key === 'string' && 'value' in descriptor) {
        if (key === 'forward') internals.hasOwnForward = descriptor.value !== undefined;
        descriptor.value =
          key === 'forward'
            ? hookedForward(module, internals, descriptor.value)
            : admit(module, key, descriptor.value);
      } else if (descriptor.get) {
        internals.listed = null;
        internals.members.delete(key as string);
      }
      return Reflect.defineProperty(target, key, descriptor);
    },
    deleteProperty(_, key) {
      internals.listed = null;
      internals.members.delete(key as string);
      if (key !== 'forward') return Reflect.deleteProperty(target, key);
      internals.hasOwnForward = false;
      return Reflect.set(target, key, hookedForward(module, internals));
    },
  });
  registry.set(module, internals);
  targets.set(module, target);
  Object.defineProperty(target, SELF, { value: () => module });
  Object.defineProperty(module, 'forward', {
    value: undefined,
    writable: true,
    configurable: true,
  });
  return module;
}
