import type { IndexItem } from 'rushlight';

const INTEGER = /^[+-]?\d+$/;
const COMMA_OUTSIDE_BRACKETS = /,(?![^[]*\])/;

/** Like Python, it allows a comma after the last item. */
function split(text: string): string[] {
  const parts = text.split(COMMA_OUTSIDE_BRACKETS).map((part) => part.trim());
  return parts.at(-1) === '' ? parts.slice(0, -1) : parts;
}

function parseItem(text: string): IndexItem {
  if (INTEGER.test(text)) return Number(text);
  if (/^(None|null|(np\.)?newaxis)$/.test(text)) return null;
  if (text === '...' || text === '…') return '...';
  if (!text.startsWith('[')) return text.replace(/^(['"])(.*)\1$/, '$2');
  const indices = split(text.slice(1, -1));
  if (text.endsWith(']') && indices.every((index) => INTEGER.test(index)))
    return indices.map(Number);
  throw new Error(`${text} is not a list of integers, such as [0, 2]`);
}

/** The items of what stands between NumPy's brackets. `index` itself checks the slices. */
export const parseIndex = (text: string): IndexItem[] =>
  split(text.replace(/^\s*x\[(.*)\]\s*$/, '$1')).map(parseItem);
