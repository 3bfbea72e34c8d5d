import { RushlightError } from './errors';

const PAGE_BYTES = 65536;
const INITIAL_PAGES = 64;
const MOST_PAGES = 65536;

export const LEAST_MEMORY = INITIAL_PAGES * PAGE_BYTES;

/** Some hosts, such as iOS, refuse to reserve a large maximum, so it is halved until one fits. */
export function reserveMemory(maxBytes: number | null): {
  memory: WebAssembly.Memory;
  limit: number;
} {
  let pages = Math.min(MOST_PAGES, Math.floor((maxBytes ?? Infinity) / PAGE_BYTES));
  let cause: unknown;
  for (; pages >= INITIAL_PAGES; pages = Math.floor(pages / 2)) {
    try {
      const memory = new WebAssembly.Memory({
        initial: INITIAL_PAGES,
        maximum: pages,
        shared: true,
      });
      return { memory, limit: pages * PAGE_BYTES };
    } catch (error) {
      cause = error;
    }
  }
  throw new RushlightError('INIT', `init: cannot reserve a WebAssembly memory: ${cause}`, {
    cause,
  });
}
