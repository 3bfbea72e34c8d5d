// The workers behind src/parallel.
import type { Core } from './core';
import { type PoolWorker, sharingObstacle, spawnPoolWorker } from './host';

declare module './exports' {
  interface CoreExports {
    resizePool(threads: number, mayBlock: boolean, stackLimit: number): void;
    haltPool(): void;
    workerFault(): number;
  }
}

/** RL_MAX_THREADS in src/parallel/pool.h. */
export const MOST_THREADS = 32;

const START_TIMEOUT_MS = 20_000;

let workers: PoolWorker[] = [];

/** How many threads compute, the calling one included. */
export const threadCount = (): number => workers.length + 1;

/** A browser's main thread may not. */
function mayBlock(core: Core): boolean {
  try {
    Atomics.wait(new Int32Array(core.memory.buffer, 0, 1), 0, 1, 0);
    return true;
  } catch {
    return false;
  }
}

function endWorkers(): void {
  for (const worker of workers.splice(0)) worker.terminate();
}

/** Ends the workers of an instance that will not be used again. */
export function haltPool(core: Core): void {
  core.exports.haltPool();
  endWorkers();
}

// The stacks of all threads share the lowest part of the memory, the calling thread's uppermost.
// One that runs away therefore traps at address 0, and never reaches the heap.
function planStacks(core: Core, threads: number) {
  const callerLimit = core.stackTop - core.stackTop / 8;
  const share = Math.floor(callerLimit / threads / 16) * 16;
  const of = (thread: number) => ({
    stackFloor: (thread - 1) * share + 16,
    stackTop: thread * share,
  });
  return { callerLimit, of };
}

function startWorker(message: object, started: PoolWorker[]): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  return new Promise<void>((resolve, reject) => {
    const worker = spawnPoolWorker((reply) => (reply === 'ready' ? resolve() : reject(reply)));
    started.push(worker);
    worker.postMessage(message);
    timer = setTimeout(() => reject('it gave no answer'), START_TIMEOUT_MS);
  }).finally(() => clearTimeout(timer));
}

/** Changes the number of threads. If it cannot, it leaves one and returns the reason. */
export async function resizePool(core: Core, threads: number): Promise<string | null> {
  if (threads === threadCount()) return null;
  const resize = (count: number, stackLimit = 0) => {
    if (core.crash === null) core.exports.resizePool(count, mayBlock(core), stackLimit);
  };
  resize(1);
  endWorkers();
  if (threads === 1) return null;
  const obstacle = sharingObstacle();
  if (obstacle !== null) return obstacle;

  const stacks = planStacks(core, threads);
  resize(threads, stacks.callerLimit);
  const shared = { type: 'rushlight-pool', module: core.settings.module, memory: core.memory };
  const started: PoolWorker[] = [];
  // Every start is awaited, since a worker that is ended while it serves never leaves the pool.
  const results = await Promise.allSettled(
    Array.from({ length: threads - 1 }, (_, i) =>
      startWorker({ ...shared, thread: i + 1, ...stacks.of(i + 1) }, started),
    ),
  );
  workers = started;
  const failure = results.find((result) => result.status === 'rejected');
  if (!failure && core.crash === null) return null;
  resize(1);
  endWorkers();
  return failure ? `a worker could not start: ${failure.reason}` : null;
}

/** Reads rl_pool_fault: what stopped a worker, or null if nothing did. */
export function readWorkerFault(core: Core) {
  const address = core.exports.workerFault();
  const [thread, overflowed] = core.i32.subarray(address >>> 2, (address >>> 2) + 2);
  if (thread === 0) return null;
  const trace = core.readText(address + 8);
  return { thread, overflowed: overflowed !== 0, message: trace.split('\n', 1)[0], trace };
}
