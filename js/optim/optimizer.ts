import { enableGrad, noGrad } from '../autograd/mode';
import { zeroGradient } from '../autograd/zero-gradient';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, checkBoolean, isPlainObject, readOptions } from '../runtime/options';
import { forEachHandle, keep, scope } from '../runtime/scope';
import { checkTensor, Tensor } from '../tensor/tensor';
import { badState, checkAmount, checkStateHeader, copyOptions, STATE_VERSION } from './checks';

/** What any group may have besides its optimizer's options. */
export interface GroupExtras {
  /** A label for your own use. */
  name?: string;
  /** The learning rate before any scheduler changed it. */
  initialLr?: number;
}

/** Parameters and their options, which may be changed between steps. */
export type ParamGroup<Options> = Options & GroupExtras & { params: Tensor[] };

/** Parameters with the options in which they differ from the optimizer's defaults. */
export type ParamGroupInit<Options> = Partial<Options> &
  GroupExtras & { params: Tensor | Iterable<Tensor> };

/** What an optimizer updates: tensors, or groups of them. */
export type Params<Options> = Iterable<Tensor> | Iterable<ParamGroupInit<Options>>;

/** What an optimizer remembers about one parameter. */
export type ParamState = Record<string, Tensor | number>;

/** What `Optimizer.stateDict` returns. Parameters are numbered in order across the groups. */
export interface OptimizerState<Options = { lr: number }> {
  version: number;
  kind: string;
  state: Record<number, ParamState>;
  paramGroups: (Options & GroupExtras & { params: number[] })[];
}

function listOf(subject: string, params: unknown): unknown[] {
  if (!(params instanceof Tensor) && Symbol.iterator in Object(params)) {
    return Array.from(params as Iterable<unknown>);
  }
  throw invalid(
    `${subject}: params must be a list, such as model.parameters(), not ${show(params)}`,
  );
}

const mapTensors = (state: ParamState, change: (tensor: Tensor) => Tensor): ParamState =>
  Object.fromEntries(
    Object.entries(state).map(([name, value]) => [
      name,
      value instanceof Tensor ? change(value) : value,
    ]),
  );

/** The base of the optimizers. A subclass passes its defaults and defines `update`. */
export abstract class Optimizer<Options extends { lr: number } = { lr: number }> {
  /** The name in messages and saved states. A subclass may set its own. */
  static readonly kind: string = 'Optimizer';

  /** The parameters and their options. */
  readonly paramGroups: ParamGroup<Options>[] = [];

  /** The state of each parameter that has taken a step. The optimizer owns the tensors. */
  readonly state = new Map<Tensor, ParamState>();

  /** The options of groups that do not give their own. */
  readonly defaults: Options;

  constructor(params: Params<Options>, defaults: Options) {
    this.defaults = defaults;
    this.checkOptions(defaults);
    const items = listOf(this.kind, params);
    if (items.length === 0) throw invalid(`${this.kind}: the list of parameters is empty`);
    const groups = isPlainObject(items[0]) ? items : [{ params: items }];
    for (const group of groups) this.addParamGroup(group as ParamGroupInit<Options>);
  }

  /** @internal */
  get kind(): string {
    return (this.constructor as typeof Optimizer).kind;
  }

  /**
   * Updates one parameter in place. It runs in a scope, without gradients; tensors that it leaves
   * in `state` are kept.
   */
  protected abstract update(param: Tensor, grad: Tensor, state: ParamState, options: Options): void;

  /** Throws if a group's options are out of range. */
  protected checkOptions(options: Options): void {
    checkAmount(this.kind, 'lr', options.lr);
  }

  /** @internal The state that these options need, or null if anything goes. */
  protected stateNames(
    _options: Options,
  ): { needed: string[]; optional: string[]; numbers?: string[] } | null {
    return null;
  }

  /** @internal Throws if these parameters cannot be added as a group. */
  protected checkParams(_params: Tensor[]): void {}

  private readGroupOptions(given: object, extras?: object): Options & GroupExtras {
    const known = { ...extras, ...this.defaults, name: undefined, initialLr: undefined };
    const bound = Object.entries(readOptions(this.kind, given, known));
    const options = Object.fromEntries(bound.filter(([, value]) => value !== undefined));
    this.checkOptions(options as Options);
    if ('initialLr' in options) checkAmount(this.kind, 'initialLr', options.initialLr);
    return copyOptions(options as Options);
  }

  /** Adds parameters, with options of their own. */
  addParamGroup(group: ParamGroupInit<Options>): void {
    const { kind } = this;
    if (!isPlainObject(group)) {
      throw invalid(`${kind}: a group must be like {params, lr}, not ${show(group)}`);
    }
    const { params: given, ...options } = group;
    const taken = new Set(this.paramGroups.flatMap((other) => other.params));
    const params = (given instanceof Tensor ? [given] : listOf(kind, given)).map((item, index) => {
      const param = checkTensor(kind, `parameter ${index}`, item);
      if (!param.isLeaf) {
        throw invalid(`${kind}: parameter ${index} is the result of an op, not a leaf`);
      }
      if (taken.has(param)) throw invalid(`${kind}: parameter ${index} is given twice`);
      taken.add(param);
      return param;
    });
    this.checkParams(params);
    this.paramGroups.push({ ...this.readGroupOptions(options), params });
  }

  /** Updates each parameter that has a gradient. A `closure` runs first, and gives the result. */
  step(): undefined;
  step<T>(closure: () => T): T;
  step<T>(closure?: () => T): T | undefined {
    const loss = closure === undefined ? undefined : enableGrad(closure);
    for (const group of this.paramGroups) this.checkOptions(group);
    noGrad(() => {
      for (const group of this.paramGroups) {
        for (const param of group.params) scope(() => this.stepParam(param, group));
      }
    });
    return loss;
  }

  private stepParam(param: Tensor, options: Options): void {
    const { grad } = param;
    if (grad === null) return;
    const state = this.state.get(param) ?? {};
    try {
      this.update(param, grad, state, options);
      this.state.set(param, state);
    } finally {
      // An update that fails may already have replaced some of the state.
      if (this.state.has(param)) keep(state);
    }
  }

  /** Frees the gradients, or with `setToNone: false` fills them with zeros. */
  zeroGrad(options?: boolean | { setToNone?: boolean }): void;
  zeroGrad(...args: unknown[]): void {
    const { setToNone } = bindArguments('zeroGrad', args, { setToNone: true });
    checkBoolean('zeroGrad', 'setToNone', setToNone);
    for (const { params } of this.paramGroups) {
      for (const param of params) {
        if (setToNone) param.grad = null;
        else zeroGradient(param);
      }
    }
  }

  /** A copy of the state and the options. With `copy: false` its tensors are views. */
  stateDict(options?: { copy?: boolean }): OptimizerState<Options> {
    const subject = `${this.kind}.stateDict`;
    const { copy } = readOptions(subject, options, { copy: true });
    checkBoolean(subject, 'copy', copy);
    const take = (tensor: Tensor) => (copy ? tensor.clone() : tensor.detach());
    return scope(() => {
      const state: Record<number, ParamState> = {};
      let count = 0;
      const paramGroups = this.paramGroups.map((group) => ({
        ...copyOptions(group),
        params: group.params.map((param) => {
          const own = this.state.get(param);
          if (own) state[count] = mapTensors(own, take);
          return count++;
        }),
      }));
      return { version: STATE_VERSION, kind: this.kind, state, paramGroups };
    });
  }

  /** Copies in a saved state and its options. Nothing changes if it does not fit. */
  loadStateDict(saved: OptimizerState<Options>): void {
    const { kind, paramGroups } = this;
    checkStateHeader(kind, saved);
    if (!Array.isArray(saved.paramGroups) || !isPlainObject(saved.state)) {
      throw badState(kind, 'the state lacks paramGroups or state');
    }
    const [ours, theirs] = [paramGroups, saved.paramGroups].map((groups) =>
      groups.map((group) => (Array.isArray(group?.params) ? group.params.length : null)),
    );
    if (ours.join() !== theirs.join()) {
      throw badState(kind, `the saved groups have ${show(theirs)} parameters, not ${show(ours)}`);
    }
    // A program may have put fields of its own on the groups, and they were saved too.
    const options = saved.paramGroups.map(({ params, ...rest }) =>
      this.readGroupOptions(rest, rest),
    );
    const states = scope(() => {
      const copies = new Map<Tensor, ParamState>();
      for (const [g, group] of paramGroups.entries()) {
        for (const [p, param] of group.params.entries()) {
          const id = saved.paramGroups[g].params[p];
          const state = saved.state[id];
          if (state === undefined) continue;
          this.checkParamState(`parameter ${id}`, param, state, options[g]);
          const copy = (tensor: Tensor) => tensor.detach().to(param.dtype, { copy: true });
          copies.set(param, mapTensors(state, copy));
        }
      }
      return copies;
    });
    this.dispose();
    for (const [param, state] of keep(states)) this.state.set(param, state);
    for (const [g, group] of paramGroups.entries()) Object.assign(group, options[g]);
  }

  /** @internal */
  protected checkParamState(
    owner: string,
    param: Tensor,
    state: ParamState,
    options: Options,
  ): void {
    const { kind } = this;
    if (!isPlainObject(state)) throw badState(kind, `the state of ${owner} is ${show(state)}`);
    const names = this.stateNames(options);
    if (names === null) return;
    for (const name of new Set([...names.needed, ...Object.keys(state)])) {
      const value = state[name];
      const known = names.needed.includes(name) || names.optional.includes(name);
      const fits =
        name === 'step'
          ? Number.isSafeInteger(value) && (value as number) >= 0
          : names.numbers?.includes(name)
            ? Number.isFinite(value)
            : value instanceof Tensor;
      if (!known || !fits) throw badState(kind, `${name} of ${owner} cannot be ${show(value)}`);
      if (value instanceof Tensor && value.shape.join() !== param.shape.join()) {
        throw new RushlightError(
          'SHAPE',
          `${kind}.loadStateDict: ${owner} has shape ${show(param.shape)}, but its ${name} has shape ${show(value.shape)}`,
        );
      }
    }
  }

  /** Frees the state, and not the parameters. A later step starts afresh. */
  dispose(): void {
    forEachHandle(this.state, (handle) => handle.dispose());
    this.state.clear();
  }

  /** Lets `using` free the state. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}
