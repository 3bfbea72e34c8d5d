// The options of the functions that read and write files.
import { invalid, show } from '../runtime/errors';
import { checkBoolean } from '../runtime/options';
import { warnOnce } from '../runtime/warnings';

/** How far a load has come, in bytes. */
export interface Progress {
  loaded: number;
  /** Null while it is unknown. */
  total: number | null;
}

/** How a source is fetched. */
export interface SourceOptions {
  /** Stops the load, which frees what it has read and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Sent to the URL's own origin, and to no other that it redirects to. */
  headers?: Headers | Record<string, string> | [string, string][];
  /** Called as bytes arrive, and last with `loaded` equal to `total`. */
  onProgress?: (progress: Progress) => void;
}

/** The options of `io.decode`. */
export interface DecodeOptions {
  /** The names of the tensors to load, or a test of a name. The others take no memory. */
  only?: readonly string[] | ((name: string) => boolean);
  /** Whether float16 and bfloat16 become float32. By default they do, except in a checkpoint. */
  widen?: boolean;
}

/** The options of `load`. */
export interface LoadOptions extends SourceOptions, DecodeOptions {}

/** @internal */
export const SOURCE_OPTIONS = ['signal', 'headers', 'onProgress'] as const;

const isFunction = (value: unknown) => typeof value === 'function';

const RULES: Record<string, [string, (value: unknown) => boolean] | undefined> = {
  signal: [
    'an AbortSignal',
    (value) => isFunction(Object(value).addEventListener) && 'aborted' in Object(value),
  ],
  headers: ['an object of names and values', (value) => typeof value === 'object'],
  onProgress: ['a function', isFunction],
  only: [
    'an array of names or a function',
    (value) =>
      isFunction(value) ||
      (Array.isArray(value) && value.every((name) => typeof name === 'string')),
  ],
};

/**
 * @internal Checks the options that are given. Unknown ones only warn, and what is no object, such
 * as the index that `map` passes, is ignored.
 */
export function knownOptions<T extends object>(
  subject: string,
  options: T | number | undefined,
  names: readonly (keyof T & string)[],
): Partial<T> {
  if (typeof options !== 'object' || options === null) return {};
  for (const name of Object.keys(options)) {
    if ((names as readonly string[]).includes(name)) continue;
    warnOnce(
      `${subject}: the option ${show(name)} is ignored; the known ones are ${names.join(', ')}`,
    );
  }
  const known: Partial<T> = {};
  for (const name of names) {
    const value = options[name];
    if (value === undefined || value === null) continue;
    if (name === 'widen') checkBoolean(subject, name, value);
    const [wanted, holds] = RULES[name] ?? [];
    // A string given as headers is likely a token, so it is not shown.
    const given = name === 'headers' ? `a ${typeof value}` : show(value);
    if (holds?.(value) === false)
      throw invalid(`${subject}: ${name} must be ${wanted}, not ${given}`);
    known[name] = value;
  }
  return known;
}
