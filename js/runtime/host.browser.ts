// What starting the runtime needs of a browser.
import type { PoolWorker } from './host.node';
import { poolWorkerScript } from './pool-worker';
import { workerUrl } from './worker-url';

export type { PoolWorker };

export const coreCount = (): number => globalThis.navigator?.hardwareConcurrency ?? 1;

export const sharingObstacle = (): string | null =>
  typeof SharedArrayBuffer === 'undefined' || globalThis.crossOriginIsolated === false
    ? 'the page is not cross-origin isolated (it needs the COOP and COEP headers)'
    : null;

let scriptUrl: string | undefined;

function newWorker(): Worker {
  const url = workerUrl();
  if (url !== null) return new Worker(url, { type: 'module' });
  scriptUrl ??= URL.createObjectURL(
    new Blob([poolWorkerScript('self')], { type: 'text/javascript' }),
  );
  return new Worker(scriptUrl);
}

export function spawnPoolWorker(answer: (reply: string) => void): PoolWorker {
  const worker = newWorker();
  worker.onmessage = ({ data }) => typeof data === 'string' && answer(data);
  worker.onerror = (event) => {
    event.preventDefault();
    answer(
      event.message ||
        `${workerUrl() ?? 'its script'} did not load; a CSP must allow worker-src blob: or the workerUrl`,
    );
  };
  return worker;
}

export const readLocation = (location: string): Promise<Response> => fetch(location);

/** A page cannot set the engine's flags, but the browser may have been started with them. */
export function askForPairing(): void {}

export const pairingPatienceMs = (asked: boolean | undefined): number =>
  asked && 'userAgentData' in (globalThis.navigator ?? {}) ? 100 : 0;
