// Checks that optimizers and schedulers share.
import { invalid, RushlightError, show } from '../runtime/errors';
import { checkInteger, isPlainObject } from '../runtime/options';

export const STATE_VERSION = 1;

/** Checks for a number in [0, below). */
export function checkAmount(subject: string, name: string, value: unknown, below = Infinity): void {
  if (typeof value === 'number' && value >= 0 && value < below) return;
  const range = below === Infinity ? 'a finite number of at least 0' : `a number in [0, ${below})`;
  throw invalid(`${subject}: ${name} must be ${range}, not ${show(value)}`);
}

export function checkBetas(kind: string, betas: unknown): void {
  if (!Array.isArray(betas) || betas.length !== 2) {
    throw invalid(`${kind}: betas must be two numbers, not ${show(betas)}`);
  }
  for (const beta of betas) checkAmount(kind, 'each of betas', beta, 1);
}

export function checkChoice(
  subject: string,
  name: string,
  value: unknown,
  choices: string[],
): void {
  if (choices.includes(value as string)) return;
  throw invalid(`${subject}: ${name} must be one of ${choices.join(', ')}, not ${show(value)}`);
}

export const badState = (kind: string, problem: string): RushlightError =>
  new RushlightError('STATE', `${kind}.loadStateDict: ${problem}`);

/** Checks that `state` came from the stateDict of this kind of object. */
export function checkStateHeader(kind: string, state: unknown): void {
  if (!isPlainObject(state) || typeof state.kind !== 'string') {
    throw badState(kind, `expected what stateDict() returns, not ${show(state)}`);
  }
  if (state.version !== STATE_VERSION) {
    throw badState(
      kind,
      `the state has version ${show(state.version)}, but this release reads ${STATE_VERSION}`,
    );
  }
  if (state.kind !== kind) throw badState(kind, `the state is from ${show(state.kind)}`);
}

/** Copies options, whose values are plain or arrays. */
export const copyOptions = <T extends object>(options: T): T =>
  Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      name,
      Array.isArray(value) ? value.slice() : value,
    ]),
  ) as T;

export function checkMilestones(kind: string, milestones: unknown): void {
  if (!Array.isArray(milestones)) {
    throw invalid(`${kind}: milestones must be an array of steps, not ${show(milestones)}`);
  }
  for (const milestone of milestones) checkInteger(kind, 'each milestone', milestone);
}
