// The two forms of a pool worker: a function for a worker file, and a script.
import text from './pool-thread.mjs' with { type: 'text' };

export { poolWorkerMain } from './pool-thread.mjs';

/** A script that serves the pool on the port that the expression `port` gives. */
export const poolWorkerScript = (port: string): string =>
  `${text.replace('export function', 'function')}poolWorkerMain(${port});`;
