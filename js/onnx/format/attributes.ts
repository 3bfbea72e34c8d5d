// A node's attributes. It notes which were read, so that none that matters is ever passed over.
import type { DType } from '../../index';
import { malformed, quoted } from '../errors';
import type { Message } from './message';
import { Stored } from './stored';
import { supportedType, typeName } from './types';

export type Attribute = number | string | number[] | string[] | Stored | null;

// These ask for a precision that is used anyway, or concern element types that are not supported.
const HARMLESS = ['stash_type', 'softmax_precision', 'precision', 'saturate', 'round_mode'];

/** Reads an AttributeProto that holds no graph. Old files leave its type out. */
export function readAttribute(message: Message): Attribute {
  const type = message.int(20);
  const is = (code: number, field: number) => (type ? type === code : message.has(field));
  if (is(1, 2)) return message.floats(2).at(-1) ?? 0;
  if (is(2, 3)) return message.int(3);
  if (is(3, 4)) return message.text(4);
  if (is(6, 7)) return message.floats(7);
  if (is(7, 8)) return message.ints(8);
  if (is(8, 9)) return message.texts(9);
  const tensor = message.message(5);
  return tensor ? new Stored(tensor) : null;
}

export class Attributes {
  private readonly read = new Set(HARMLESS);

  constructor(private readonly values: ReadonlyMap<string, Attribute>) {}

  static of(values: Record<string, Attribute>): Attributes {
    return new Attributes(new Map(Object.entries(values)));
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  /** Also the way to accept an attribute that changes nothing. */
  any(name: string): Attribute | undefined {
    this.read.add(name);
    return this.values.get(name);
  }

  get unread(): string[] {
    return [...this.values.keys()].filter((name) => !this.read.has(name));
  }

  private get<T>(name: string, kind: string, fits: (value: unknown) => boolean, fallback?: T): T {
    const value = this.any(name);
    if (value === undefined ? fallback !== undefined : fits(value)) return (value ?? fallback) as T;
    throw malformed(`the attribute ${name} must be ${kind}`);
  }

  // Without a fallback, each of these requires the attribute.
  int<T = number>(name: string, fallback?: T | number): number | T {
    return this.get(name, 'an integer', Number.isInteger, fallback);
  }

  flag(name: string, fallback = false): boolean {
    return this.int(name, Number(fallback)) !== 0;
  }

  float<T = number>(name: string, fallback?: T | number): number | T {
    return this.get(name, 'a number', (value) => typeof value === 'number', fallback);
  }

  text(name: string, fallback?: string): string {
    return this.get(name, 'a string', (value) => typeof value === 'string', fallback);
  }

  private list<T>(name: string, type: string, fallback?: T): T {
    const fits = (list: unknown) => Array.isArray(list) && list.every((x) => typeof x === type);
    return this.get(name, `a list of ${type}s`, fits, fallback);
  }

  numbers<T = number[]>(name: string, fallback?: T | number[]): number[] | T {
    return this.list(name, 'number', fallback);
  }

  texts(name: string, fallback?: string[]): string[] {
    return this.list(name, 'string', fallback);
  }

  /** What the attribute names among `choices`, the first of which is the default. */
  choice<T>(name: string, choices: Record<string, T>): T {
    const chosen = this.text(name, Object.keys(choices)[0]);
    if (Object.hasOwn(choices, chosen)) return choices[chosen];
    throw malformed(`${name} is ${quoted(chosen)}, not one of ${Object.keys(choices).join(', ')}`);
  }

  dtype(name: string): DType | null {
    const code = this.int(name, 0);
    return code ? supportedType(`the attribute ${name}`, typeName(code)) : null;
  }
}
