// Remembers the user's stack at forward calls, so that a backward node can name its line.
import { withErrorSetting } from '../runtime/frames';
import { place } from '../runtime/place';
import { errorHere, userFrames } from '../runtime/user-frames';

interface Origin {
  op: string;
  stack: string;
}

// Equal stacks share a number, so a training loop needs as many as it has call sites.
const MOST_ORIGINS = 4096;

const numbers = new Map<string, number>();
const origins = new Map<number, Origin>();
let lastNumber = 0;

export const currentStack = (): string =>
  [...(place.current ? [place.current] : []), ...userFrames()].join('\n');

// Tells stacks apart without the cost of source maps, which can be a millisecond for each.
const rawStack = (): string | undefined =>
  withErrorSetting(
    'prepareStackTrace',
    (_: Error, frames: unknown[]) => frames.join(),
    () => errorHere().stack,
  );

export function rememberOrigin(op: string): number {
  const key = `${op}\n${place.current}\n${rawStack()}`;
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
