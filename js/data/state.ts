// What a loader stores, and the checks on reading it back. docs/data-loading.md describes the format.
import { isTypedArray } from '../runtime/dtypes';
import { RushlightError, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';

/** Where a sampler stood after `step` batches. */
export interface SamplerMark {
  step: number;
  /** How many indices those batches held. */
  position: number;
  /** Whether the sampler's iterator had ended. */
  exhausted: boolean;
  sampler?: unknown;
  iterator?: unknown;
}

/** Where one copy of a dataset stood after `batches` of its batches. */
export interface Snapshot {
  batches: number;
  /** Whether the dataset's iterator had ended. */
  exhausted?: boolean;
  dataset?: unknown;
  iterator?: unknown;
  context?: unknown;
}

/** The progress of one copy of a dataset. */
export interface CopyProgress {
  /** How many of its batches have been delivered. */
  batches: number;
  /** Null stands for a copy that has not been used. */
  snapshot: Snapshot | null;
}

/** The position of a loader, as JSON. */
export interface LoaderState {
  version: 1;
  /** What a loader must have in common with this one to continue from here. */
  settings: Record<string, string | number | boolean | null>;
  seed: number;
  epoch: number;
  /** Every batch of the epoch before this one has been delivered. */
  step: number;
  /** Later batches that were delivered out of order. */
  ahead: number[];
  /** Null for an iterable dataset. */
  order: SamplerMark | null;
  /** One for each worker, or one without workers. Empty for a map dataset that has no state. */
  copies: CopyProgress[];
  /** The copy of an iterable dataset that delivers next. */
  turn: number;
  /** How many batches resuming loads and discards. */
  stepsSinceSnapshot: number;
}

/** @internal */
export interface Stateful {
  stateDict(): unknown;
  loadStateDict(state: unknown): unknown;
}

/** @internal */
export const isStateful = (value: unknown): value is Stateful =>
  typeof (value as Stateful | null)?.stateDict === 'function' &&
  typeof (value as Stateful).loadStateDict === 'function';

/** @internal */
export const badState = (message: string): RushlightError => new RushlightError('STATE', message);

const DEEPEST_STATE = 100;

/** @internal A deep copy, which refuses whatever a checkpoint would lose. */
export function copyState<T>(value: T, depth = 0): T {
  if (value === null || !/object|function|symbol/.test(typeof value)) return value;
  if (depth > DEEPEST_STATE) throw badState('DataLoader: a state is circular or nests too deeply');
  if (Array.isArray(value)) return value.map((item) => copyState(item, depth + 1)) as T;
  // Node's Buffer overrides slice with one that does not copy.
  if (isTypedArray(value)) return Uint8Array.prototype.slice.call(value) as T;
  if (!isPlainObject(value)) {
    throw badState(
      `DataLoader: the state of a dataset or sampler must be JSON, but it holds ${show(value)}`,
    );
  }
  const entries = Object.entries(value).map(([key, item]) => [key, copyState(item, depth + 1)]);
  return Object.fromEntries(entries);
}

/** @internal `{[name]: its state}` if the object is stateful, and otherwise nothing. */
export const stateField = (name: string, owner: unknown): object =>
  isStateful(owner) ? { [name]: copyState(owner.stateDict()) ?? null } : {};

const justRestored = new WeakSet<object>();

/** @internal Gives a stateful object its state, if there is one. Returns what its method returned. */
export function restore(owner: unknown, state: unknown): unknown {
  if (state === undefined) return undefined;
  if (!isStateful(owner))
    throw badState('DataLoader: the state does not fit: the iterator was stateful and is now not');
  justRestored.add(owner);
  return owner.loadStateDict(copyState(state));
}

/**
 * @internal Whether the pass that is starting is the object's first since it was given a state. If
 * that state came from the end of an epoch, the object may take this pass for the empty rest of it.
 */
export const isFirstPassSinceRestore = (owner: object): boolean => justRestored.delete(owner);

/** @internal Checks the version of a state, and that it was taken with these settings. */
export function checkFit(subject: string, state: unknown, settings: object): void {
  if (!isPlainObject(state)) throw badState(`${subject}: expected a state, not ${show(state)}`);
  if (state.version !== 1) {
    throw badState(
      `${subject}: state version ${show(state.version)} is not known; this release reads version 1`,
    );
  }
  const saved = state.settings;
  if (!isPlainObject(saved)) throw badState(`${subject}: the state has no settings`);
  const differences = Object.entries(settings)
    .filter(([name, value]) => saved[name] !== value)
    .map(([name, value]) => `${name} was ${show(saved[name])} and is now ${show(value)}`);
  if (differences.length > 0) {
    throw badState(`${subject}: the state does not fit: ${differences.join('; ')}`);
  }
}

/** @internal */
export function checkCount(subject: string, name: string, value: unknown, most = Infinity): void {
  if (Number.isSafeInteger(value) && (value as number) >= 0 && (value as number) <= most) return;
  throw badState(`${subject}: the state is damaged: ${name} is ${show(value)}`);
}

/** @internal Checks what follows the settings. `steps` is the length of an epoch, where known. */
export function checkProgress(state: LoaderState, copies: number, steps: number): void {
  const count = (name: string, value: unknown, most?: number) =>
    checkCount('DataLoader', name, value, most);
  const damaged = (name: string) => badState(`DataLoader: the state is damaged: check its ${name}`);
  count('seed', state.seed);
  count('epoch', state.epoch);
  count('step', state.step, steps);
  count('turn', state.turn, Math.max(0, copies - 1));
  if (!Array.isArray(state.ahead)) throw damaged('ahead');
  for (const step of state.ahead) count('an entry of ahead', step, steps - 1);
  if (state.settings.dataset === 'map') {
    count('order.step', state.order?.step, state.step);
    count('order.position', state.order?.position);
  }
  if (!Array.isArray(state.copies) || state.copies.length !== copies) throw damaged('copies');
  for (const copy of state.copies) {
    count('copies.batches', copy?.batches, state.step + state.ahead.length);
    if (copy.snapshot !== null) count('snapshot.batches', copy.snapshot?.batches, copy.batches);
  }
}
