// Custom autograd Functions. Their nodes live in the core: see wasm/boundary/functions.c.
import { zeros } from '../generated/functions';
import { liveCore, onStart, provideImport } from '../runtime/core';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { checked } from '../runtime/guard';
import { sendText, sendWords } from '../runtime/inbox';
import { callSynchronous } from '../runtime/options';
import { scope } from '../runtime/scope';
import { addressOf, adoptList, checkTensor, Tensor } from '../tensor/tensor';
import { type Context, checkNesting, contextOf, remember, runCallback } from './callbacks';
import { type ContextState, FunctionContext } from './context';
import { adoptFields, type Place, placeOf, withFieldHistories, withHistory } from './kept-tensors';
import { isGradEnabled } from './mode';

declare module '../runtime/exports' {
  interface CoreExports {
    defineFunction(nameBytes: number): number;
    applyFunction(op: number, inputs: number, context: number): number;
    giveResults(results: number, saved: number): number;
    giveGradients(): number;
    recordDirty(tensor: number, result: number): number;
  }
}

/** @internal Marks a definition whose backward has no scope of its own, since it runs hooks. */
export const IN_CALLERS_SCOPE = Symbol("in the caller's scope");

/** @internal */
export interface Definition {
  name: string;
  [IN_CALLERS_SCOPE]?: boolean;
  forward(ctx: FunctionContext, ...args: unknown[]): unknown;
  backward(ctx: FunctionContext, ...grads: (Tensor | null)[]): unknown;
}

/** One call of `apply`. It lives as long as its node, so it must not refer to tensors with history. */
interface Application extends Context {
  definition: Definition;
  ctx: FunctionContext;
  state: ContextState;
  argumentIsTensor: boolean[];
  /** Null for a result that is not a tensor. */
  outputs: ({ shape: number[]; dtype: DType } | null)[];
  /** Undefined for a saved null. */
  savedPlaces: (Place | undefined)[];
  /** The handles in the fields of `ctx`. */
  owned: Map<Tensor, Place>;
  /** Calls the user's forward. Null once it has started. */
  forward: (() => void) | null;
}

const opsByName = new Map<string, number>();

onStart(() => opsByName.clear());

const isTensor = (value: unknown): value is Tensor => value instanceof Tensor;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? Array.from(value) : [value]);

const callUser = <T>(app: Application, fn: () => T): T =>
  callSynchronous(app.state.subject, 'forward and backward run inside the core', fn);

function giveResults(app: Application, inputs: Tensor[], results: unknown[]): void {
  const { subject, toSave, dirty } = app.state;
  const tensors = results.filter(isTensor);
  if (tensors.length === 0) {
    throw invalid(`${subject}: forward must return a tensor or an array with tensors`);
  }
  app.outputs = results.map((t) => (isTensor(t) ? { shape: t.shape, dtype: t.dtype } : null));
  if (!dirty.every((tensor) => inputs.includes(tensor) && tensors.includes(tensor))) {
    throw new RushlightError(
      'AUTOGRAD',
      `${subject}: a tensor that is marked dirty must be an argument of forward, and one of its results`,
    );
  }
  const place = (tensor: Tensor) => placeOf(tensor, inputs, tensors, dirty);
  app.savedPlaces = toSave.map((tensor) => (tensor ? place(tensor) : undefined));
  adoptFields(app, place);
  const saved = toSave.splice(0).filter(isTensor);
  sendWords(liveCore(), [...tensors, ...saved].map(addressOf));
  checked((exports) => exports.giveResults(tensors.length, saved.length));
}

function giveGradients({ state: { subject }, argumentIsTensor }: Application, grads: unknown[]) {
  if (grads.length <= argumentIsTensor.lastIndexOf(true)) {
    throw new RushlightError(
      'AUTOGRAD',
      `${subject}: backward must return a gradient or null for each of the ${argumentIsTensor.length} arguments, but returned ${grads.length}`,
    );
  }
  const addresses: number[] = [];
  for (const [i, grad] of grads.entries()) {
    if (argumentIsTensor[i]) {
      addresses.push(grad === null ? 0 : addressOf(checkTensor(subject, `gradient ${i}`, grad)));
    } else if (grad !== null && grad !== undefined) {
      throw new RushlightError(
        'AUTOGRAD',
        `${subject}: argument ${i} is not a tensor, so its gradient must be null, not ${show(grad)}`,
      );
    }
  }
  sendWords(liveCore(), addresses);
  checked((exports) => exports.giveGradients());
}

function runBackward(app: Application, list: number): void {
  const received = adoptList(liveCore(), list);
  checkNesting(app);
  let next = 0;
  const grads = app.outputs.map(
    (output) => output && (received[next++] ?? zeros(output.shape, { dtype: output.dtype })),
  );
  const outer = app.state.saved;
  app.state.saved = app.savedPlaces.map((place) =>
    place === undefined ? null : withHistory(received[next++] as Tensor, place),
  );
  try {
    withFieldHistories(app, () =>
      giveGradients(app, listOf(callUser(app, () => app.definition.backward(app.ctx, ...grads)))),
    );
  } finally {
    app.state.saved = outer;
  }
}

provideImport('functionForward', (id: number) =>
  runCallback(() => {
    const app = contextOf<Application>(id);
    const { forward } = app;
    app.forward = null;
    checkNesting(app);
    scope(() => forward?.());
  }),
);

provideImport('functionBackward', (id: number, list: number) =>
  runCallback(() => {
    const app = contextOf<Application>(id);
    if (app.definition[IN_CALLERS_SCOPE]) runBackward(app, list);
    else scope(() => runBackward(app, list));
  }),
);

function opCalled(name: string): number {
  if (!opsByName.has(name)) {
    const bytes = sendText(liveCore(), name);
    opsByName.set(
      name,
      checked((exports) => exports.defineFunction(bytes)),
    );
  }
  return opsByName.get(name) as number;
}

const disposerOf = (owned: Map<Tensor, Place>) => () => {
  for (const tensor of owned.keys()) tensor.dispose();
};

function newApplication(definition: Definition, args: unknown[]): Application {
  const subject = String(definition.name || 'Function');
  const state: ContextState = {
    subject,
    toSave: [],
    nonDifferentiable: [],
    dirty: [],
    saved: null,
    inForward: false,
  };
  const records = isGradEnabled();
  const needsGrad = args.map((arg) => isTensor(arg) && arg.requiresGrad && records);
  const owned = new Map<Tensor, Place>();
  return {
    subject,
    onForget: disposerOf(owned),
    definition,
    ctx: new FunctionContext(state, needsGrad),
    state,
    argumentIsTensor: args.map(isTensor),
    outputs: [],
    savedPlaces: [],
    owned,
    forward: null,
  };
}

/** @internal */
export function applyFunction(definition: Definition, args: unknown[]): unknown {
  const core = liveCore();
  const app = newApplication(definition, args);
  let returned: unknown;
  app.forward = () => {
    app.state.inForward = true;
    returned = callUser(app, () => definition.forward(app.ctx, ...args));
    app.state.inForward = false;
    giveResults(app, args.filter(isTensor), listOf(returned));
  };
  const op = opCalled(app.state.subject);
  const inputs = args.filter(isTensor).map(addressOf);
  sendWords(core, inputs);
  return scope(() => {
    const list = checked((exports) => exports.applyFunction(op, inputs.length, remember(app)));
    const tensors = adoptList(core, list) as Tensor[];
    const marked = app.state.nonDifferentiable.splice(0);
    const dirty = app.state.dirty.splice(0);
    let next = 0;
    const results = listOf(returned).map((item) => {
      if (!isTensor(item)) return item;
      const result = marked.includes(item) ? tensors[next++].detach() : tensors[next++];
      if (!dirty.includes(item)) return result;
      checked((exports) => exports.recordDirty(addressOf(item), addressOf(result)));
      return item;
    });
    return Array.isArray(returned) ? results : results[0];
  });
}

interface Apply {
  <Args extends unknown[], Result>(
    this: { forward(ctx: FunctionContext, ...args: Args): Result },
    ...args: Args
  ): Result;
  <Result = Tensor>(this: void, ...args: unknown[]): Result;
}

const undefinedMethod = (subject: string, method: string) =>
  new RushlightError('AUTOGRAD', `${subject}: define static ${method}(ctx, ...) in the subclass`);

/**
 * An op with a gradient of your own. Extend it with a static `forward(ctx, ...args)` and a static
 * `backward(ctx, ...grads)`, and call `apply(...args)`.
 */
// biome-ignore lint/complexity/noStaticOnlyClass: users extend it, as in PyTorch.
export class CustomFunction {
  /** Computes a tensor, or an array of results. Its ops are not recorded. */
  static forward(ctx: FunctionContext, ...args: never[]): unknown;
  static forward(): unknown {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass.
    throw undefinedMethod(this.name, 'forward');
  }

  /** Takes the gradient of each result, and returns that of each argument, or null for it. */
  static backward(ctx: FunctionContext, ...grads: never[]): Tensor | null | (Tensor | null)[];
  static backward(): never {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass.
    throw undefinedMethod(this.name, 'backward');
  }

  /** Runs `forward` and records the call. It stays bound: `const cube = Cube.apply` works. */
  static get apply(): Apply {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass.
    return ((...args: unknown[]) => applyFunction(this as Definition, args)) as Apply;
  }
}
