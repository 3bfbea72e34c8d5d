// Remembers the user's stack at forward calls, so that a backward node can name its line.
import { userFrames } from '../runtime/user-frames';

interface Origin {
  op: string;
  stack: string;
}

// Equal stacks share a number, so a training loop needs as many as it has call sites.
const MOST_ORIGINS = 4096;

// As deep as userFrames looks.
const TELLING_FRAMES = 48;

const numbers = new Map<string, number>();
const origins = new Map<number, Origin>();
let lastNumber = 0;

// This runs inside the core, whose frames look like any others once a source map library has been by.
export const currentStack = (): string =>
  userFrames()
    .filter((frame) => !/wasm:\/\/|\.wasm:/.test(frame))
    .join('\n');

// Tells stacks apart without the cost of source maps, which can be a millisecond for each.
function rawStack(): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Reflect.set(Error, 'prepareStackTrace', (_: Error, frames: unknown[]) => frames.join());
  Reflect.set(Error, 'stackTraceLimit', TELLING_FRAMES);
  const { stack } = new Error();
  Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return stack;
}

export function rememberOrigin(op: string): number {
  const key = `${op}\n${rawStack()}`;
  const number = numbers.get(key) ?? ++lastNumber;
  // The map is kept in order of last use.
  if (!numbers.delete(key)) origins.set(number, { op, stack: currentStack() });
  numbers.set(key, number);
  if (numbers.size > MOST_ORIGINS) {
    const [[oldestKey, oldest]] = numbers;
    numbers.delete(oldestKey);
    origins.delete(oldest);
  }
  return number;
}

export const originOf = (number: number): Origin | undefined => origins.get(number >>> 0);
