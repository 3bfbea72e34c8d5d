// Modules that hold other modules or parameters by position or by name.
import { invalid, RushlightError, show } from '../runtime/errors';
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

function setNamed(subject: string, owner: Module, name: unknown, module: unknown): void {
  if (typeof name !== 'string' || !/^[^.]+$/.test(name)) {
    throw invalid(`${subject}: a name must be a string without dots, not ${show(name)}`);
  }
  if (name in owner && !internalsOf(owner).members.has(name)) {
    throw invalid(`${subject}: the name ${show(name)} is taken by a member of the class`);
  }
  Reflect.set(owner, name, checkModule(subject, module));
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
    return [...this].length;
  }

  /** The items in order. */
  [Symbol.iterator](): IterableIterator<T> {
    const members = [...internalsOf(this).members.values()] as T[];
    return members.filter(this.isItem).values();
  }

  /** The item at `index`, which may count from the end. */
  at(index: number): T {
    const item = Number.isInteger(index) ? [...this].at(index) : undefined;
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
    let index = this.length;
    for (const item of accepted) {
      while (index in this) index++;
      this[index] = item;
    }
    return this;
  }
}

/** Runs modules in order, and frees each intermediate result as it goes. */
export class Sequential extends List<Module> {
  /** Takes modules, whose names are then '0', '1' and so on, or one object or Map of named ones. */
  constructor(...modules: Module[] | [Record<string, Module> | Map<string, Module>]) {
    super();
    const named = modules.length === 1 && entriesOf(modules[0]);
    if (named) for (const [name, module] of named) setNamed('Sequential', this, name, module);
    else this.extend(modules as Module[]);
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
    if (item instanceof Parameter) return item;
    return new Parameter(checkTensor('ParameterList', 'each item', item));
  }

  /** @internal */
  override isItem(member: unknown): boolean {
    return member instanceof Parameter;
  }

  override extraRepr(): string {
    return [...this].map((parameter) => show(parameter.shape)).join(', ');
  }
}

const modulesOf = <T extends Module>(dict: ModuleDict<T>) =>
  internalsOf(dict).members as Map<string, T>;

/** Modules by name, in the order in which they were added. Each is also a field. */
export class ModuleDict<T extends Module = Module> extends Module {
  constructor(modules: Named<T> = {}) {
    super();
    this.update(modules);
  }

  /** The module called `name`. It throws if there is none. */
  get(name: string): T {
    if (this.has(name)) return modulesOf(this).get(name) as T;
    throw invalid(`ModuleDict: ${show(name)} is not among ${show(this.keys())}`);
  }

  /** Adds or replaces a module. */
  set(name: string, module: T): this {
    setNamed('ModuleDict', this, name, module);
    return this;
  }

  /** Adds or replaces several modules. */
  update(modules: Named<T>): this {
    for (const entry of entriesOf(modules) ?? listOf('ModuleDict', modules as [string, T][])) {
      const [name, module] = listOf('ModuleDict', entry);
      this.set(name as string, module as T);
    }
    return this;
  }

  /** Whether there is a module called `name`. */
  has(name: string): boolean {
    return modulesOf(this).has(name);
  }

  /** Removes a module, and says whether it was there. */
  delete(name: string): boolean {
    return this.has(name) && Reflect.deleteProperty(this, name);
  }

  /** The names. */
  keys(): string[] {
    return [...modulesOf(this).keys()];
  }

  /** The modules. */
  values(): T[] {
    return [...modulesOf(this).values()];
  }

  /** The names with their modules. */
  entries(): [string, T][] {
    return [...modulesOf(this)];
  }
}
