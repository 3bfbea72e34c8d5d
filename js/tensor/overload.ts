// Matches one call's arguments to one signature of an op.
import type { Core } from '../runtime/core';
import { invalid, RushlightError, show } from '../runtime/errors';
import { isUsable, unusable } from '../runtime/handle';
import { inbox } from '../runtime/inbox';
import { unknownName } from '../runtime/options';
import { expectedBy, type Signature, sentGenerators, type Writer, writerOf } from './arguments';
import { Tensor } from './tensor';

export type Named = Record<string, unknown>;

/** Why a call does not fit. The error is made only if no other overload fits either. */
export interface Mismatch {
  /** How many parameters did fit, so that the nearest overload can explain. */
  progress: number;
  error(): Error;
}

const isIntegerTensor = (value: unknown): value is Tensor =>
  value instanceof Tensor && value.numel() === 1 && /int/.test(value.dtype);

export class Overload {
  private readonly writers: Writer[];
  private readonly fallbacks: unknown[];
  private readonly names: string[];
  private readonly positional: number;
  private readonly spreadAt: number;

  constructor(
    readonly signature: Signature,
    private readonly subject: string,
    inPlace: boolean,
  ) {
    const { params } = signature;
    this.writers = params.map(writerOf);
    this.fallbacks = params.map((param) => param.fallback);
    this.names = params.map((param) => param.name);
    if (signature.takesOut && !inPlace) this.names.push('out');
    if (signature.isFactory) this.names.push('requiresGrad');
    this.positional = params.filter((param) => !param.keywordOnly).length;
    this.spreadAt = params.findIndex((param) => param.spread);
  }

  /** Writes the first `count` of `args` and the named ones to the slots. */
  write(core: Core, args: unknown[], count: number, named: Named | null): Mismatch | null {
    const { writers, fallbacks, names, spreadAt } = this;
    const spreads = spreadAt >= 0 && count > spreadAt && !isList(args[spreadAt]);
    if (count > this.positional && !spreads) return this.tooMany(args, count);
    if (named !== null) {
      const mismatch = this.checkNames(args, spreads ? spreadAt + 1 : count, named);
      if (mismatch) return mismatch;
    }
    inbox.used = 0;
    if (sentGenerators.length > 0) sentGenerators.length = 0;
    const firstWord = inbox.slots >>> 2;
    for (let i = 0; i < writers.length; i++) {
      let value = i < count ? args[i] : undefined;
      if (spreads && i >= spreadAt) value = i === spreadAt ? args.slice(i, count) : undefined;
      if (value === undefined && named !== null) value = named[names[i]];
      if (value === undefined) value = fallbacks[i];
      try {
        if (writers[i](core, firstWord + 4 * i, value) || this.writeItem(core, i, value)) continue;
      } catch (error) {
        throw this.namedError(i, value) ?? error;
      }
      return this.wrongValue(i, value);
    }
    return null;
  }

  /** The error for a freed tensor in parameter `i`, if it has one. */
  private namedError(i: number, value: unknown): Error | null {
    const items = [value].flat();
    const place = items.findIndex((item) => item instanceof Tensor && !isUsable(item));
    if (place < 0) return null;
    const name = this.names[i] + (Array.isArray(value) ? `[${place}]` : '');
    return unusable(items[place] as Tensor, `${this.subject}: ${name}`);
  }

  // As in PyTorch, a tensor of one integer may stand for an integer. Reading it calls no op.
  private writeItem(core: Core, i: number, value: unknown): boolean {
    if (this.signature.params[i].type !== 'int' || !isIntegerTensor(value)) return false;
    return this.writers[i](core, (inbox.slots >>> 2) + 4 * i, value.item());
  }

  private checkNames(args: unknown[], count: number, named: Named): Mismatch | null {
    const { names, subject } = this;
    for (const name in named) {
      const place = names.indexOf(name);
      if (place < 0) {
        return { progress: names.length / 100, error: () => unknownName(subject, name, names) };
      }
      if (place < count && args[place] !== undefined && named[name] !== undefined) {
        return { progress: place, error: () => invalid(`${subject}: ${name} is given twice`) };
      }
    }
    return null;
  }

  private tooMany(args: unknown[], count: number): Mismatch {
    const rest = this.names.slice(this.positional);
    const error = () =>
      invalid(
        `${this.subject}: ${show(args[count - 1])} is one argument too many` +
          (rest.length ? `; pass ${rest.join(', ')} by name in an object` : ''),
      );
    return { progress: this.positional / 100 - 1, error };
  }

  private wrongValue(i: number, value: unknown): Mismatch {
    const param = this.signature.params[i];
    const error = () =>
      value === undefined
        ? invalid(`${this.subject}: ${param.name} is missing`)
        : new RushlightError(
            param.type === 'dtype' ? 'DTYPE' : 'INVALID_ARGUMENT',
            `${this.subject}: ${param.name} must be ${expectedBy(param)}, not ${show(value)}`,
          );
    return { progress: i, error };
  }
}

const isList = (value: unknown): boolean => Array.isArray(value) || ArrayBuffer.isView(value);
