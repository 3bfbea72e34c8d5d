// What starting the runtime needs of Node. Its modules are required late, to keep loading quick.
import { poolWorkerScript } from './pool-worker';

/** A worker of the pool. */
export interface PoolWorker {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

export const coreCount = (): number => require('node:os').availableParallelism();

/** Why workers cannot share memory here, or null if they can. */
export const sharingObstacle = (): string | null => null;

/** Starts a worker, and passes its first message or error to `answer`. */
export function spawnPoolWorker(answer: (reply: string) => void): PoolWorker {
  const { Worker }: typeof import('node:worker_threads') = require('node:worker_threads');
  // Without the program's flags and environment, its preloads and loaders do not run again.
  const script = poolWorkerScript("require('node:worker_threads').parentPort");
  const worker = new Worker(script, { eval: true, execArgv: [], env: {} });
  worker.on('error', (error) => answer(String(error)));
  worker.once('message', (reply) => {
    worker.unref();
    answer(reply);
  });
  return worker;
}

/** The bytes at a URL, or in a file. */
export async function readLocation(location: string): Promise<Response | Uint8Array<ArrayBuffer>> {
  if (/^(https?|data|blob):/.test(location)) return fetch(location);
  const path = location.startsWith('file:') ? new URL(location) : location;
  return require('node:fs/promises').readFile(path);
}

/** V8's flag for 256-bit vectors where it works, which is from Node 24. An unknown one would print. */
function pairingFlag(): string | null {
  const [major, minor] = process.versions.v8.split('.').map(Number);
  if (process.arch !== 'x64' || major < 13) return null;
  if (major < 15) return '--experimental-wasm-revectorize';
  return major > 15 || minor >= 6 ? '--wasm-revectorize' : null;
}

/** Asks the engine to pair the vectors of the code that it compiles from now on. */
export function askForPairing(): void {
  const flag = pairingFlag();
  if (flag !== null) require('node:v8').setFlagsFromString(flag);
}

/** How long to wait for paired code, given the `wideVectors` option. */
export function pairingPatienceMs(asked: boolean | undefined): number {
  const isExpected =
    asked ?? process.execArgv.some((flag) => /(?<!no.*)wasm.revectorize$/.test(flag));
  return isExpected && pairingFlag() !== null ? 1000 : 0;
}
