import type { IndexItem } from 'rushlight';

const INTEGER = /^[+-]?\d+$/;
const NONE = /^(None|null|(np\.)?newaxis)$/;
const COMMA_OUTSIDE_BRACKETS = /,(?![^[]*\])/;

/** Like Python, it allows a comma after the last item. */
function split(text: string): string[] {
  const parts = text.split(COMMA_OUTSIDE_BRACKETS).map((part) => part.trim());
  const items = parts.at(-1) === '' ? parts.slice(0, -1) : parts;
  if (items.includes('')) throw new Error('a comma has nothing before it');
  return items;
}

function refuse(text: string, expected: string): never {
  const hint = /^none$/i.test(text) ? '; write None, with only its first letter a capital' : '';
  throw new Error(`'${text}' is not ${expected}${hint}`);
}

function parseSlice(text: string): string {
  const bounds = text.split(':').map((bound) => bound.trim().replace(NONE, ''));
  if (bounds.length > 3) throw new Error(`'${text}' has more parts than start:stop:step`);
  const odd = bounds.find((bound) => bound !== '' && !INTEGER.test(bound));
  if (odd) refuse(odd, 'an integer or None, as each part of a slice must be');
  if (bounds[2] && Number(bounds[2]) === 0) throw new Error('a slice needs a step other than 0');
  return bounds.join(':');
}

function parseList(text: string): number[] {
  const indices = split(text.slice(1, -1));
  const isList = text.endsWith(']') && indices.every((index) => INTEGER.test(index));
  return isList ? indices.map(Number) : refuse(text, 'a flat list of integers, such as [0, 2]');
}

function parseItem(typed: string): IndexItem {
  const text = typed.replace(/^(['"])(.*)\1$/, '$2');
  if (INTEGER.test(text)) return Number(text);
  if (NONE.test(text)) return null;
  if (text === '...' || text === '…') return '...';
  if (text.startsWith('[')) return parseList(text);
  if (text.includes(':')) return parseSlice(text);
  return refuse(text, 'an integer, a slice, a list, None or ...');
}

/** The items of what stands between NumPy's brackets. */
export function parseIndex(text: string): IndexItem[] {
  const unclosed = text.split('[').length - text.split(']').length;
  if (unclosed > 0) throw new Error("a '[' has no closing ']'");
  if (unclosed < 0) throw new Error("a ']' has no opening '['");
  return split(text.replace(/^\s*x\[(.*)\]\s*$/, '$1')).map(parseItem);
}
