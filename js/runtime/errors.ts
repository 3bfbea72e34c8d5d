/** What kind of thing went wrong. */
export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'SHAPE'
  | 'DTYPE'
  | 'INDEX'
  | 'OVERLAP'
  | 'AUTOGRAD'
  | 'DISPOSED'
  | 'OUT_OF_MEMORY'
  | 'FORMAT'
  | 'IO'
  | 'STATE'
  | 'WORKER'
  | 'INIT'
  | 'TOO_HARD'
  | 'NUMERICS'
  | 'CRASH';

/** The base of every error that rushlight throws. */
export class RushlightError extends Error {
  override name = 'RushlightError';

  /** What kind of thing went wrong. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** An exact overlap question used up its `maxWork`. */
export class TooHardError extends RushlightError {
  override name = 'TooHardError';

  constructor(message: string) {
    super('TOO_HARD', message);
  }
}

/** @internal Indexed by rl_status in src/core/error.h. */
export const STATUSES = [
  'OK',
  'INVALID_ARGUMENT',
  'SHAPE',
  'DTYPE',
  'INDEX',
  'OVERLAP',
  'AUTOGRAD',
  'OUT_OF_MEMORY',
  'STATE',
  'TOO_HARD',
  'NUMERICS',
  'CALLBACK',
] as const;

/** @internal */
export const invalid = (message: string): RushlightError =>
  new RushlightError('INVALID_ARGUMENT', message);

/** @internal Marks the tensors of this copy of the library. */
export const OWN_COPY = Symbol('rushlight');

/** @internal A short description of any value, for a message. */
export function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `'${value.length > 60 ? `${value.slice(0, 60)}…` : value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (value === null || typeof value !== 'object') return String(value);
  if (!Array.isArray(value)) {
    if ('toTypedArray' in value && 'requiresGrad_' in value && !(OWN_COPY in value)) {
      return 'a tensor from another copy of rushlight (load just one: see `npm ls rushlight`)';
    }
    const name = Object.getPrototypeOf(value)?.constructor?.name || 'Object';
    return name === 'Object' ? 'an object' : `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
  }
  if (depth > 1) return '[…]';
  const items = value.slice(0, 16).map((item) => show(item, depth + 1));
  return `[${items.join(', ')}${value.length > 16 ? ', …' : ''}]`;
}
