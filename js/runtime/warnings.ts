import { liveCore, provideImport } from './core';

const given = new Set<string>();

/** @internal Prints a warning, the first time that its cause comes up. */
export function warnOnce(message: string, cause = message): void {
  if (given.has(cause)) return;
  given.add(cause);
  console.warn(`rushlight: ${message}`);
}

provideImport('warn', (message: number, subject: number, format: number) => {
  const cause = `${subject} ${format}`;
  if (!given.has(cause)) warnOnce(liveCore().readText(message), cause);
});
