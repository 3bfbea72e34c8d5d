// Checks a state against a module's tensors, and copies or assigns it.
import { noGrad } from '../autograd/mode';
import { invalid, RushlightError, show } from '../runtime/errors';
import { isPlainObject } from '../runtime/options';
import { scope } from '../runtime/scope';
import { storageOf } from '../tensor/layout';
import { Tensor } from '../tensor/tensor';
import type { Module } from './module';
import { replaceTensor } from './parameter';
import { isUnloaded } from './unloaded';

/** A module's tensors by their dotted paths. */
export type StateDict = Record<string, Tensor>;

/** The keys that `loadStateDict` could not match. */
export interface IncompatibleKeys {
  /** The module has these, and the state does not. */
  missingKeys: string[];
  /** The state has these, and the module does not. */
  unexpectedKeys: string[];
}

const MOST_LISTED = 50;

/** @internal The entries of a plain object or a Map, and null for anything else. */
export function entriesOf(value: unknown): [string, unknown][] | null {
  if (isPlainObject(value)) return Object.entries(value);
  return Object.prototype.toString.call(value) === '[object Map]' ? [...(value as [])] : null;
}

function section(title: string, items: string[]): string {
  const more = items.length > MOST_LISTED ? ` and ${items.length - MOST_LISTED} more` : '';
  return items.length ? `\n  ${title}: ${items.slice(0, MOST_LISTED).join(', ')}${more}` : '';
}

// Old PyTorch files hold a scalar as a list of one.
const fits = (source: Tensor, target: Tensor): boolean =>
  `${source.shape}` === `${target.shape}` || (target.ndim === 0 && `${source.shape}` === '1');

// A source on a target's memory is copied first, since an earlier write could change it.
function copyAll(pairs: [target: Tensor, source: Tensor][]): void {
  const written = new Set(pairs.map(([target]) => storageOf(target)));
  const sources = pairs.map(([target, source]) =>
    (written.has(storageOf(source)) ? source.clone() : source).reshape(target.shape),
  );
  for (const [i, [target]] of pairs.entries()) target.copy_(sources[i]);
}

// Like PyTorch, accept the files that its older weight norm wrote.
function renameFormerKeys(given: Map<string, unknown>, targets: Map<string, Tensor>): void {
  for (const key of targets.keys()) {
    const former = key.replace(
      /parametrizations\.([^.]+)\.original([01])$/,
      (_, name, part) => `${name}_${'gv'[part]}`,
    );
    if (given.has(key) || !given.has(former)) continue;
    given.set(key, given.get(former));
    given.delete(former);
  }
}

// What a target stands for when it takes new memory, in place of having values copied into its own.
function successor(target: Tensor, source: Tensor, assign: boolean): Tensor {
  const values = assign ? source.detach() : source.detach().to(target.dtype, { copy: true });
  const next = values.reshape(target.shape).detach().requiresGrad_(target.requiresGrad);
  next.name = target.name;
  return next;
}

// All the memory is found before anything changes.
function transfer(pairs: [target: Tensor, source: Tensor][], assign: boolean): void {
  const replaces = ([target]: [Tensor, Tensor]) => assign || isUnloaded(target);
  const replaced = [...new Map(pairs.filter(replaces))];
  const successors = replaced.map(([target, source]) => successor(target, source, assign));
  copyAll(pairs.filter((pair) => !replaces(pair)));
  for (const [i, [target]] of replaced.entries()) replaceTensor(target, successors[i]);
}

/** @internal `modules` have their paths, with a dot. */
export function loadState(
  modules: [string, Module][],
  targets: Map<string, Tensor>,
  state: unknown,
  { strict, assign }: { strict: boolean; assign: boolean },
): IncompatibleKeys {
  const entries = entriesOf(state);
  if (!entries) throw invalid(`loadStateDict: expected an object of tensors, not ${show(state)}`);
  const given = new Map(entries);
  renameFormerKeys(given, targets);
  const unexpectedKeys = [...given.keys()].filter((key) => !targets.has(key));
  const missingKeys: string[] = [];
  const misshapen = modules.flatMap(([prefix, module]) => {
    const mismatch = module.stateMismatch((key) => given.get(prefix + key));
    return mismatch ? `${prefix.slice(0, -1)} (${mismatch})` : [];
  });
  const pairs: [Tensor, Tensor][] = [];
  for (const [key, target] of targets) {
    const source = given.get(key);
    if (!given.has(key)) {
      // Like PyTorch, accept the many files that were written without batch norm's counter.
      if (!/(^|\.)num_batches_tracked$/.test(key)) missingKeys.push(key);
    } else if (source instanceof Tensor && fits(source, target)) {
      pairs.push([target, source]);
    } else {
      const found = source instanceof Tensor ? show(source.shape) : `${show(source)}, not a tensor`;
      misshapen.push(`${key} (expected shape ${show(target.shape)}, got ${found})`);
    }
  }
  if (misshapen.length || (strict && missingKeys.length + unexpectedKeys.length)) {
    const keys = section('missing keys', missingKeys) + section('unexpected keys', unexpectedKeys);
    throw new RushlightError(
      'STATE',
      `loadStateDict: the state does not fit the module${strict ? keys : ''}${section('misshapen keys', misshapen)}`,
    );
  }
  scope(() => noGrad(() => transfer(pairs, assign)));
  return { missingKeys, unexpectedKeys };
}
