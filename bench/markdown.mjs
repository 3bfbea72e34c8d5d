// @ts-check
// The pieces of a section of docs/benchmarks.md.

/** @param {number} value */
export const number = (value) =>
  Number(value.toPrecision(3)).toLocaleString('en', { maximumFractionDigits: 6 });

/** @param {number} ms */
export const time = (ms) => (ms < 0.1 ? `${number(ms * 1000)} µs` : `${number(ms)} ms`);

/**
 * @param {number | string} target
 * @param {boolean} isMet
 */
export const aim = (target, isMet) => (isMet ? `${target}` : `${target} (missed)`);

/**
 * @param {string[]} titles
 * @param {(string | number)[][]} rows
 */
export const table = (titles, rows) =>
  [titles, titles.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/**
 * @param {string} title
 * @param {...string} paragraphs
 */
export function printSection(title, ...paragraphs) {
  console.log(`${[`## ${title}`, ...paragraphs].join('\n\n')}\n`);
}
