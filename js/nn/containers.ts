// Modules that hold other modules or parameters by position or by name.
import { invalid, RushlightError, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { checkTensor, newHandle, Tensor } from '../tensor/tensor';
import { chain } from './chain';
import { internalsOf, isModule } from './members';
import { Module } from './module';
import { Parameter } from './parameter';
import { entriesOf } from './state';

/** Items by name: an object, a Map or a list of pairs. */
export type Named<T> = Record<string, T> | Iterable<readonly [string, T]>;

/** @internal */
export function checkModule(subject: string, value: unknown): Module {
  if (isModule(value)) return value;
  const hint = Array.isArray(value) ? '; spread the array' : '';
  throw invalid(`${subject}: expected a module, not ${show(value)}${hint}`);
}

/** @internal */
export function listOf<T>(subject: string, items: Iterable<T>): T[] {
  if (typeof items?.[Symbol.iterator] === 'function') return [...items];
  throw invalid(`${subject}: expected an array, not ${show(items)}`);
}

function checkName(subject: string, owner: Module, name: unknown): string {
  if (typeof name !== 'string' || !/^[^.]+$/.test(name)) {
    throw invalid(`${subject}: a name must be a string without dots, not ${show(name)}`);
  }
  if (name in owner && !internalsOf(owner).members.has(name)) {
    throw invalid(`${subject}: the name ${show(name)} is taken by a member of the class`);
  }
  return name;
}

const asParameter = (subject: string, item: unknown): Parameter =>
  item instanceof Parameter ? item : new Parameter(checkTensor(subject, 'each item', item));

/** A list's items, worked out again only when its members have changed. */
function listedIn<T>(list: List<T>): T[] {
  const internals = internalsOf(list);
  internals.listed ??= [...internals.members.values()].filter((member) => list.isItem(member));
  return internals.listed as T[];
}

/** What the containers that count their items from 0 share. */
export abstract class List<T> extends Module {
  [index: number]: T;

  /** @internal Checks an item, and returns what to store. */
  abstract accept(item: unknown): T;

  /** @internal Tells the items from the other state of a subclass. */
  isItem(member: unknown): boolean {
    return isModule(member);
  }

  /** The number of items. */
  get length(): number {
    return listedIn(this).length;
  }

  /** The items in order. */
  [Symbol.iterator](): IterableIterator<T> {
    return listedIn(this).slice().values();
  }

  /** The item at `index`, which may count from the end. */
  at(index: number): T {
    const item = Number.isInteger(index) ? listedIn(this).at(index) : undefined;
    if (item) return item;
    throw new RushlightError(
      'INDEX',
      `at: ${show(index)} is out of range for ${this.length} items`,
    );
  }

  /** Adds an item at the end. */
  append(item: T): this {
    return this.extend([item]);
  }

  /** Adds items at the end. */
  extend(items: Iterable<T>): this {
    const accepted = listOf(this.constructor.name, items).map((item) => this.accept(item));
    const listed = listedIn(this);
    let index = listed.length;
    for (const item of accepted) {
      while (index in this) index++;
      this[index] = item;
      listed.push(item);
    }
    internalsOf(this).listed = listed;
    return this;
  }
}

/** Runs modules in order, and frees each intermediate result as it goes. */
export class Sequential extends List<Module> {
  /** Takes modules, whose names are then '0', '1' and so on, or one object or Map of named ones. */
  constructor(...modules: Module[] | [Record<string, Module> | Map<string, Module>]) {
    super();
    const named = modules.length === 1 && entriesOf(modules[0]);
    if (!named) this.extend(modules as Module[]);
    for (const [name, module] of named || [])
      Reflect.set(this, checkName('Sequential', this, name), this.accept(module));
  }

  /** @internal */
  accept(item: unknown): Module {
    return checkModule('Sequential', item);
  }

  override forward(input: Tensor): Tensor;
  override forward(input: unknown): unknown;
  override forward(input: unknown, ...others: unknown[]): unknown {
    if (others.length)
      throw invalid('Sequential: forward takes one input; put several in an array');
    const output = chain(input, [...this]);
    return output === input && input instanceof Tensor ? newHandle(input) : output;
  }
}

/** A list of modules. Those in a plain array are not part of a module's state. */
export class ModuleList<T extends Module = Module> extends List<T> {
  constructor(modules: Iterable<T> = []) {
    super();
    this.extend(modules);
  }

  /** @internal */
  accept(item: unknown): T {
    return checkModule('ModuleList', item) as T;
  }
}

/** A list of parameters. Plain tensors become parameters. */
export class ParameterList extends List<Parameter> {
  constructor(values: Iterable<Tensor> = []) {
    super();
    this.extend(values);
  }

  /** @internal */
  accept(item: unknown): Parameter {
    return asParameter('ParameterList', item);
  }

  /** @internal */
  override isItem(member: unknown): boolean {
    return member instanceof Parameter;
  }

  override extraRepr(): string {
    return [...this].map((parameter) => show(parameter.shape)).join(', ');
  }
}

// A symbol, since any name may be an item's.
const ACCEPT = Symbol('accept');

const itemsOf = <T>(dict: Dict<T, unknown>) => internalsOf(dict).members as Map<string, T>;

/** What the containers that hold their items by name share. Each item is also a field. */
export abstract class Dict<T, Given = T> extends Module {
  /** @internal Checks an item, and returns what to store. */
  abstract [ACCEPT](item: unknown): T;

  /** The item called `name`. It throws if there is none. */
  get(name: string): T {
    if (this.has(name)) return itemsOf(this).get(name) as T;
    throw invalid(`${this.constructor.name}: ${show(name)} is not among ${show(this.keys())}`);
  }

  /** Adds or replaces an item. */
  set(name: string, item: Given): this {
    Reflect.set(this, checkName(this.constructor.name, this, name), this[ACCEPT](item));
    return this;
  }

  /** Adds or replaces several items. */
  update(items: Named<Given>): this {
    const subject = this.constructor.name;
    for (const entry of entriesOf(items) ?? listOf(subject, items as [string, Given][])) {
      const [name, item] = listOf(subject, entry);
      this.set(name as string, item as Given);
    }
    return this;
  }

  /** Whether there is an item called `name`. */
  has(name: string): boolean {
    return itemsOf(this).has(name);
  }

  /** Removes an item, and says whether it was there. */
  delete(name: string): boolean {
    return this.has(name) && Reflect.deleteProperty(this, name);
  }

  /** The names. */
  keys(): string[] {
    return [...itemsOf(this).keys()];
  }

  /** The items. */
  values(): T[] {
    return [...itemsOf(this).values()];
  }

  /** The names with their items. */
  entries(): [string, T][] {
    return [...itemsOf(this)];
  }
}

/** Modules by name, in the order in which they were added. Each is also a field. */
export class ModuleDict<T extends Module = Module> extends Dict<T> {
  constructor(modules: Named<T> = {}) {
    super();
    this.update(modules);
  }

  /** @internal */
  [ACCEPT](item: unknown): T {
    return checkModule('ModuleDict', item) as T;
  }
}

/** Parameters by name. Each is also a field, and plain tensors become parameters. */
export class ParameterDict extends Dict<Parameter, Tensor> {
  constructor(parameters: Named<Tensor> = {}) {
    super();
    this.update(parameters);
  }

  /** @internal */
  [ACCEPT](item: unknown): Parameter {
    return asParameter('ParameterDict', item);
  }

  /** As in PyTorch, the items of a plain object are added in the order of their names. */
  override update(items: Named<Tensor>): this {
    if (!isPlainObject(items)) return super.update(items);
    return super.update(
      Object.entries(items as Record<string, Tensor>).sort(([a], [b]) => (a < b ? -1 : 1)),
    );
  }

  override extraRepr(): string {
    return this.entries()
      .map(([name, { shape }]) => `${name}=${show(shape)}`)
      .join(', ');
  }
}
