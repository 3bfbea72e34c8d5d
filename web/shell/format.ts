export const formatCount = (count: number): string => Math.round(count).toLocaleString('en');

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatShape = (shape: readonly number[]): string => `[${shape.join(', ')}]`;

export const formatMicroseconds = (time: number): string => `${(time / 1000).toFixed(3)} ms`;

export function formatBytes(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Integers in full, and other numbers to six digits. An exponent saves padding them with zeros. */
export function formatNumber(value: number | bigint): string {
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(6));
  return Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded);
}

/** The fewest digits that tell a float64, or else a float32, from its neighbours. */
export function formatExactly(value: number | bigint, isDouble = false): string {
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return String(value);
  let shortest = value;
  for (let digits = 9; digits > 0 && !isDouble; digits--) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) shortest = rounded;
  }
  return Math.abs(shortest) > Number.MAX_SAFE_INTEGER ? shortest.toExponential() : String(shortest);
}

export const formatPercent = (share: number): string => `${(100 * share).toFixed(1)}%`;

/** Never empty: some errors, such as that of a full disk, have only a name. */
export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message || error.name : String(error ?? 'no reason was given');
