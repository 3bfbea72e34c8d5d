// Output that is safe for a terminal, whatever the file holds.
import { printable } from '../runtime/printable';

/** JSON has no NaN, infinities or large integers, so those become strings. */
export function toJson(value: unknown): string {
  const portable = (_: string, item: unknown) => {
    if (typeof item === 'bigint')
      return Number.isSafeInteger(Number(item)) ? Number(item) : `${item}`;
    return typeof item === 'number' && !Number.isFinite(item) ? `${item}` : item;
  };
  return printable(JSON.stringify(value, portable));
}

export const listText = (items: readonly number[]): string => `[${items.join(', ')}]`;

// One long name does not widen every row.
const WIDEST_COLUMN = 60;

/** Indented lines with aligned columns. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [i, cell] of row.entries()) {
      widths[i] = Math.min(WIDEST_COLUMN, Math.max(widths[i] ?? 0, cell.length));
    }
  }
  return cells.map((row) =>
    `  ${row.map((cell, i) => cell.padEnd(widths[i])).join('  ')}`.trimEnd(),
  );
}
