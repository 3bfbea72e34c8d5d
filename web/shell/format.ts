export const formatCount = (count: number): string => Math.round(count).toLocaleString('en');

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatShape = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

export const formatMicroseconds = (time: number): string => `${(time / 1000).toFixed(3)} ms`;

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Integers in full, and other numbers to six digits. */
export const formatNumber = (value: number | bigint): string =>
  typeof value === 'bigint' || Number.isSafeInteger(value)
    ? String(value)
    : String(Number(value.toPrecision(6)));

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
