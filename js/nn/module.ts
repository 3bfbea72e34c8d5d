import { addHook } from '../autograd/hooks';
import { zeroGradient } from '../autograd/zero-gradient';
import { checkDtype, type DType, isFloatDtype } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import type { BackwardHook } from './backward-hooks';
import type { ForwardHook, ForwardPreHook, RemovableHandle } from './hooks';
import {
  checkForStrays,
  distinct,
  internalsOf,
  isModule,
  tensorsOf,
  tracked,
  walk,
} from './members';
import { Buffer, convertAll, Parameter } from './parameter';
import { type IncompatibleKeys, loadState, type StateDict } from './state';

/** Whether to look inside submodules too, as is the default. */
export type Recurse = boolean | { recurse?: boolean };

/** The options of `namedParameters` and `namedBuffers`. */
export interface NamingOptions {
  /** Goes before each name, with a dot. */
  prefix?: string;
  /** Whether to look inside submodules too. The default is true. */
  recurse?: boolean;
  /** Whether a tied tensor comes only once. The default is true. */
  removeDuplicate?: boolean;
}

const items = <T>(entries: [string, T][]): T[] => entries.map(([, item]) => item);

function readFlag(subject: string, name: string, given: unknown): boolean {
  return checkBoolean(subject, name, bindArguments(subject, [given], { [name]: true })[name]);
}

function named(subject: string, module: Module, kind: typeof Parameter, args: unknown[]) {
  const defaults = { prefix: '', recurse: true, removeDuplicate: true };
  const { prefix, recurse, removeDuplicate } = bindArguments(subject, args, defaults);
  checkForStrays(module);
  const start = prefix && `${prefix}.`;
  const found = tensorsOf(recurse ? walk(module, start) : [[start, module]], kind);
  return removeDuplicate ? distinct(found) : found;
}

const stateOf = (module: Module): [string, Tensor][] =>
  tensorsOf(walk(module), Parameter, Buffer).filter(([, t]) => (t as Buffer).persistent !== false);

function describe(module: Module, ancestors: Module[]): string {
  const { name } = module.constructor;
  if (ancestors.includes(module)) return `${name}(…)`;
  const extra = module.extraRepr();
  const lines = [...internalsOf(module).members].flatMap(([key, member]) =>
    isModule(member) ? `(${key}): ${describe(member, [...ancestors, module])}` : [],
  );
  if (lines.length === 0) return `${name}(${extra})`;
  if (extra) lines.unshift(extra);
  return `${name}(\n${lines.join('\n').replace(/^/gm, '  ')}\n)`;
}

/**
 * The base of all layers and models. Its state is the `Parameter`s, `Buffer`s and modules among its
 * fields. A subclass defines `forward`, and its users call that.
 */
export class Module {
  /** Whether the module is in training mode, which dropout and batch norm look at. */
  training = true;

  constructor() {
    // biome-ignore lint/correctness/noConstructorReturn: subclasses must build on the proxy.
    return tracked(this) as this;
  }

  /** Computes the module's output. Hooks run around it. */
  // biome-ignore lint/suspicious/noExplicitAny: each subclass has its own inputs and output.
  forward(..._inputs: any[]): any {
    throw new RushlightError('STATE', `${this.constructor.name} does not define forward`);
  }

  /** The parameters of the module and of those in it. Tied ones come once. */
  parameters(recurse?: Recurse): Parameter[] {
    return items(this.namedParameters({ recurse: readFlag('parameters', 'recurse', recurse) }));
  }

  /** The parameters with their dotted paths. */
  namedParameters(prefix?: string | NamingOptions, recurse?: Recurse): [string, Parameter][] {
    return named('namedParameters', this, Parameter, [prefix, recurse]);
  }

  /** The buffers of the module and of those in it. */
  buffers(recurse?: Recurse): Buffer[] {
    return items(this.namedBuffers({ recurse: readFlag('buffers', 'recurse', recurse) }));
  }

  /** The buffers with their dotted paths. */
  namedBuffers(prefix?: string | NamingOptions, recurse?: Recurse): [string, Buffer][] {
    return named('namedBuffers', this, Buffer as never, [prefix, recurse]) as [string, Buffer][];
  }

  /** The modules among the fields. */
  children(): Module[] {
    return items(this.namedChildren());
  }

  /** The modules among the fields, with the fields' names. */
  namedChildren(): [string, Module][] {
    const members = [...internalsOf(this).members];
    return distinct(members.filter((entry): entry is [string, Module] => isModule(entry[1])));
  }

  /** The module itself and all those in it, each once. */
  modules(): Module[] {
    return items(this.namedModules());
  }

  /** The module itself, whose path is `''`, and all those in it, with their dotted paths. */
  namedModules(): [string, Module][] {
    return distinct([...walk(this)]).map(([prefix, module]) => [prefix.slice(0, -1), module]);
  }

  /** The module at a dotted path, such as `'layer1.0.conv1'`. */
  getSubmodule(path: string): Module {
    for (const [prefix, module] of walk(this)) if (prefix.slice(0, -1) === path) return module;
    throw invalid(`getSubmodule: there is no module at ${show(path)}`);
  }

  /** Calls `fn` on each module in this one, innermost first, and then on this one. */
  apply(fn: (module: Module) => unknown): this {
    if (typeof fn !== 'function') throw invalid(`apply: ${show(fn)} is not a function`);
    const seen = new Set<Module>();
    const visit = (module: Module): void => {
      if (seen.has(module)) return;
      seen.add(module);
      module.children().forEach(visit);
      fn(module);
    };
    visit(this);
    return this;
  }

  /** Puts the module and those in it in training mode, or with `false` in evaluation mode. */
  train(mode?: boolean | { mode?: boolean }): this {
    this.training = readFlag('train', 'mode', mode);
    // Subclasses may override train, so each child gets the call. One that leads back here does not.
    for (const child of this.children()) {
      if (child.training !== this.training || !child.modules().includes(this)) {
        child.train(this.training);
      }
    }
    return this;
  }

  /** Puts the module and those in it in evaluation mode. */
  eval(): this {
    return this.train(false);
  }

  /** Sets `requiresGrad` on every parameter. With `false` it freezes the module. */
  requiresGrad_(requiresGrad?: boolean | { requiresGrad?: boolean }): this {
    const flag = readFlag('requiresGrad_', 'requiresGrad', requiresGrad);
    for (const parameter of this.parameters()) parameter.requiresGrad = flag;
    return this;
  }

  /** Frees the gradients of the parameters, or with `setToNone: false` fills them with zeros. */
  zeroGrad(setToNone?: boolean | { setToNone?: boolean }): void {
    const frees = readFlag('zeroGrad', 'setToNone', setToNone);
    for (const parameter of this.parameters()) {
      if (frees) parameter.grad = null;
      else zeroGradient(parameter);
    }
  }

  /** Converts the float parameters, their gradients and the float buffers. They keep their identity. */
  to(dtype: DType | { dtype: DType }): this {
    const wanted = checkDtype('to', bindArguments('to', [dtype], { dtype: null }).dtype);
    if (!isFloatDtype(wanted)) {
      throw new RushlightError('DTYPE', `to: a module's dtype must be a real float, not ${wanted}`);
    }
    const tensors = new Set([...this.parameters(), ...this.buffers()]);
    convertAll(
      [...tensors].filter((t) => t.isFloatingPoint() && t.dtype !== wanted),
      wanted,
    );
    // An ONNX model, at any depth, must learn what dtype its inputs now have.
    for (const module of this.modules())
      Reflect.get(module, Symbol.for('rushlight.converted'))?.call(module, wanted);
    return this;
  }

  /** Copies of the parameters and persistent buffers by path, or with `copy: false` views of them. */
  stateDict(options?: { copy?: boolean }): StateDict {
    const copy = readFlag('stateDict', 'copy', options);
    checkForStrays(this);
    const take = (t: Tensor) => (copy ? t.detach().clone() : t.detach());
    return scope(() => Object.fromEntries(stateOf(this).map(([key, t]) => [key, take(t)])));
  }

  /**
   * Copies a state into the module, casting it to the module's dtypes. It throws and changes nothing
   * if a shape differs or, unless `strict` is false, if a key is missing or unexpected. With
   * `assign` the module takes the state's memory and dtypes, and copies nothing.
   */
  loadStateDict(
    state: StateDict | Map<string, Tensor>,
    strict?: boolean | { strict?: boolean; assign?: boolean },
    assign?: boolean | { assign?: boolean },
  ): IncompatibleKeys {
    const options = bindArguments('loadStateDict', [strict, assign], {
      strict: true,
      assign: false,
    });
    for (const [name, flag] of Object.entries(options)) checkBoolean('loadStateDict', name, flag);
    return loadState([...walk(this)], new Map(stateOf(this)), state, options);
  }

  /** @internal Why the module cannot take these entries of a state, beyond their keys and shapes. */
  stateMismatch(_given: (key: string) => unknown): string | null {
    return null;
  }

  /** Runs `hook(module, inputs, output)` after each `forward`. */
  registerForwardHook(hook: ForwardHook): RemovableHandle {
    return addHook('registerForwardHook', internalsOf(this).after, hook);
  }

  /** Runs `hook(module, inputs)` before each `forward`. */
  registerForwardPreHook(hook: ForwardPreHook): RemovableHandle {
    return addHook('registerForwardPreHook', internalsOf(this).before, hook);
  }

  /** Runs `hook(module, gradInput, gradOutput)` when backward has passed through a call of the module. */
  registerFullBackwardHook(hook: BackwardHook): RemovableHandle {
    return addHook('registerFullBackwardHook', internalsOf(this).backward, hook);
  }

  /** Frees the parameters, their gradients and the buffers, also those that another module shares. */
  dispose(): void {
    for (const tensor of [...this.parameters(), ...this.buffers()]) tensor.dispose();
  }

  /** Lets `using` free the module. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** What `toString` shows between the parentheses. Subclasses may override it. */
  extraRepr(): string {
    return '';
  }

  /** The tree of modules with their settings, which is also what `console.log` shows in Node. */
  toString(): string {
    return describe(this, []);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return isModule(this) ? this.toString() : `${(this as object).constructor.name} {}`;
  }
}
