// Custom autograd Functions. Their nodes live in the core: see wasm/boundary/functions.c.
import { zeros } from '../generated/functions';
import { liveCore, onStart, provideImport } from '../runtime/core';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { explainStatus } from '../runtime/failure';
import { checked } from '../runtime/guard';
import { sendText, sendWords } from '../runtime/inbox';
import { callSynchronous, isPlainObject } from '../runtime/options';
import { keep, scope } from '../runtime/scope';
import { addressOf, adoptList, checkTensor, Tensor } from '../tensor/tensor';
import { type ContextState, FunctionContext } from './context';
import { isGradEnabled } from './mode';

declare module '../runtime/exports' {
  interface CoreExports {
    defineFunction(nameBytes: number): number;
    applyFunction(op: number, inputs: number, context: number): number;
    giveResults(results: number, saved: number): number;
    giveGradients(): number;
  }
}

interface Definition {
  name: string;
  forward(ctx: FunctionContext, ...args: unknown[]): unknown;
  backward(ctx: FunctionContext, ...grads: (Tensor | null)[]): unknown;
}

/** One call of `apply`. It lives as long as its node, so it must not refer to tensors with history. */
interface Application {
  definition: Definition;
  ctx: FunctionContext;
  state: ContextState;
  argumentIsTensor: boolean[];
  /** Null for a result that is not a tensor. */
  outputs: ({ shape: number[]; dtype: DType } | null)[];
  savedIsTensor: boolean[];
  /** The handles in the fields of `ctx`. */
  owned: Tensor[];
  /** Calls the user's forward. Null once it has started. */
  forward: (() => void) | null;
}

// The core's stack is small, and running out of it is a crash.
const MOST_NESTED_CALLS = 100;

const applications = new Map<number, Application>();
const opsByName = new Map<string, number>();
let lastId = 0;
let nestedCalls = 0;
let thrown: unknown;

onStart(() => {
  applications.clear();
  opsByName.clear();
});

explainStatus('CALLBACK', () => {
  const error = thrown;
  thrown = undefined;
  return error;
});

const isTensor = (value: unknown): value is Tensor => value instanceof Tensor;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? Array.from(value) : [value]);

const callUser = <T>(app: Application, fn: () => T): T =>
  callSynchronous(app.state.subject, 'forward and backward run inside the core', fn);

// An exception travels through the core as a status. After a crash there is no core to return to.
function runCallback(id: number, callback: (app: Application) => void): boolean {
  const core = liveCore();
  nestedCalls++;
  try {
    scope(() => callback(applications.get(id) as Application));
    return core.crash === null;
  } catch (error) {
    thrown = error;
    return false;
  } finally {
    nestedCalls--;
    // biome-ignore lint/correctness/noUnsafeFinally: also when the user's code caught the crash.
    if (core.crash !== null) throw core.crash;
  }
}

function checkNesting({ state }: Application): void {
  if (nestedCalls <= MOST_NESTED_CALLS) return;
  throw new RushlightError(
    'AUTOGRAD',
    `${state.subject}: custom Functions nest more than ${MOST_NESTED_CALLS} deep`,
  );
}

// Tensors in the fields of ctx must outlive all scopes, and their history could lead back to the
// node. So each is replaced by a detached handle that ends with the node.
function adoptFields({ ctx, owned }: Application): void {
  const adopt = (value: unknown): unknown => {
    if (!isTensor(value) || value.address === 0) return value;
    owned.push(keep(value.detach()));
    return owned.at(-1);
  };
  for (const [name, value] of Object.entries(ctx)) {
    if (isTensor(value)) ctx[name] = adopt(value);
    else if (Array.isArray(value) && value.some(isTensor)) ctx[name] = value.map(adopt);
    else if (isPlainObject(value) && Object.values(value).some(isTensor)) {
      ctx[name] = Object.fromEntries(Object.entries(value).map(([k, item]) => [k, adopt(item)]));
    }
  }
}

function giveResults(app: Application, results: unknown[]): void {
  const { subject, toSave } = app.state;
  const tensors = results.filter(isTensor);
  if (tensors.length === 0) {
    throw invalid(`${subject}: forward must return a tensor or an array with tensors`);
  }
  app.outputs = results.map((t) => (isTensor(t) ? { shape: t.shape, dtype: t.dtype } : null));
  app.savedIsTensor = toSave.map(isTensor);
  adoptFields(app);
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

provideImport('functionForward', (id: number) =>
  runCallback(id, (app) => {
    const { forward } = app;
    app.forward = null;
    checkNesting(app);
    forward?.();
  }),
);

provideImport('functionBackward', (id: number, list: number) =>
  runCallback(id, (app) => {
    const received = adoptList(liveCore(), list);
    checkNesting(app);
    let next = 0;
    const grads = app.outputs.map(
      (output) => output && (received[next++] ?? zeros(output.shape, { dtype: output.dtype })),
    );
    const outer = app.state.saved;
    app.state.saved = app.savedIsTensor.map((present) => (present ? received[next++] : null));
    try {
      giveGradients(app, listOf(callUser(app, () => app.definition.backward(app.ctx, ...grads))));
    } finally {
      app.state.saved = outer;
    }
  }),
);

provideImport('forgetContext', (id: number) => {
  for (const tensor of applications.get(id)?.owned ?? []) tensor.dispose();
  applications.delete(id);
});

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

function newApplication(definition: Definition, args: unknown[]): Application {
  const subject = String(definition.name || 'Function');
  const state: ContextState = { subject, toSave: [], nonDifferentiable: [], saved: null };
  const records = isGradEnabled();
  const needsGrad = args.map((arg) => isTensor(arg) && arg.requiresGrad && records);
  return {
    definition,
    ctx: new FunctionContext(state, needsGrad),
    state,
    argumentIsTensor: args.map(isTensor),
    outputs: [],
    savedIsTensor: [],
    owned: [],
    forward: null,
  };
}

function applyFunction(definition: Definition, args: unknown[]): unknown {
  const core = liveCore();
  const app = newApplication(definition, args);
  let returned: unknown;
  app.forward = () => {
    returned = callUser(app, () => definition.forward(app.ctx, ...args));
    giveResults(app, listOf(returned));
  };
  const op = opCalled(app.state.subject);
  const inputs = args.filter(isTensor).map(addressOf);
  sendWords(core, inputs);
  do lastId = (lastId + 1) | 0;
  while (applications.has(lastId));
  applications.set(lastId, app);
  return scope(() => {
    const list = checked((exports) => exports.applyFunction(op, inputs.length, lastId));
    const tensors = adoptList(core, list) as Tensor[];
    const marked = app.state.nonDifferentiable.splice(0);
    let next = 0;
    const results = listOf(returned).map((item) => {
      if (!isTensor(item)) return item;
      return marked.includes(item) ? tensors[next++].detach() : tensors[next++];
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
