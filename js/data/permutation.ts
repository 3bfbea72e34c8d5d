import { derive, type Key, mix, uniform } from './keyed-random';

/** @internal The index at each position of an epoch. */
export type Order = (position: number) => number;

// A Feistel network is far from uniform on a tiny domain, and a table is slow to build for a huge one.
const LARGEST_TABLE = 2 ** 16;
const ROUNDS = 8;

function shuffledTable(length: number, key: Key): Order {
  const table = new Uint32Array(length);
  for (let i = 0; i < length; i++) {
    const j = Math.floor(uniform(key, i) * (i + 1));
    table[i] = table[j];
    table[j] = i;
  }
  return (position) => table[position];
}

// Permutes a square that just covers `length`, again and again until the result is in range.
function feistelNetwork(length: number, key: Key): Order {
  const side = Math.ceil(Math.sqrt(length));
  const roundKeys = Array.from({ length: ROUNDS }, (_, round) => derive(key, round)[0]);
  return (position) => {
    let index = position;
    do {
      let right = index % side;
      let left = (index - right) / side;
      for (const roundKey of roundKeys) {
        const sum = left + Math.floor(((mix(right ^ roundKey) >>> 0) / 2 ** 32) * side);
        left = right;
        right = sum < side ? sum : sum - side;
      }
      index = left * side + right;
    } while (index >= length);
    return index;
  };
}

/** @internal A random order of 0 to `length - 1`, in which any position is quick to look up. */
export const permutation = (length: number, key: Key): Order =>
  (length <= LARGEST_TABLE ? shuffledTable : feistelNetwork)(length, key);
