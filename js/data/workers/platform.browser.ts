// Threads, modules and tasks in browsers. Nothing here needs cross-origin isolation.
import { RushlightError } from '../../runtime/errors';
import { importUrl, importWorkerText, libraryUrl, workerFile } from '../../runtime/neighbours.mjs';
import { workerUrl } from '../../runtime/worker-url';
import type { Port, Thread, ThreadEvents } from './protocol';

/** @internal About one frame. */
export const LONGEST_TASK_MS = 20;

/** @internal */
export const resolveUrl = (text: string): string =>
  new URL(text, globalThis.document?.baseURI ?? location.href).href;

/** @internal */
export const importModule = importUrl;

// Where the library is still a file of its own, a worker can import it and download nothing new.
// A bundle cannot be imported again, since that would run the whole application.
async function scriptText(): Promise<string> {
  const url = libraryUrl();
  if (url) {
    return `import { data } from ${JSON.stringify(url)}; data.fromModule[Symbol.for('rushlight.serveLoader')]();`;
  }
  return (await importWorkerText()).default;
}

let blobUrl: string | undefined;

// A Blob survives every bundler and works from a CDN, but a content security policy may forbid it.
async function scriptBlob(): Promise<string> {
  const text = await scriptText();
  blobUrl ??= URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));
  return blobUrl;
}

// A file passes such a policy.
let scripts = [scriptBlob, workerFile];

// Sent by a worker when its script has loaded, and when it closes itself.
const [LOADED, CLOSED] = ['loaded', 'closed'];

function load(url: string | URL): Promise<Worker> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(url, { type: 'module', name: 'rushlight loader' });
    worker.onmessage = () => resolve(worker);
    worker.onerror = (event) => {
      worker.terminate();
      reject(new Error(event.message ?? `cannot load ${url}`));
    };
    worker.postMessage({ loader: LOADED });
  });
}

async function loadAny(): Promise<Worker> {
  const given = workerUrl();
  let cause: unknown;
  for (const script of given ? [() => given] : scripts) {
    try {
      const worker = await load(await script());
      if (script === workerFile) scripts = [workerFile, scriptBlob];
      return worker;
    } catch (error) {
      cause = error;
    }
  }
  throw new RushlightError(
    'WORKER',
    `DataLoader: cannot start a worker (${cause}); allow \`worker-src blob:\`, or serve rushlight's dist/browser/worker.mjs and pass its address as init({workerUrl})`,
    { cause },
  );
}

/** @internal */
export async function startThread(events: ThreadEvents): Promise<Thread> {
  const worker = await loadAny();
  worker.onmessage = ({ data }) =>
    data === CLOSED ? events.death('closed itself') : events.reply(data);
  worker.onmessageerror = () => events.death('sent an unreadable message');
  worker.onerror = (event) => {
    event.preventDefault();
    events.death(`died: ${event.message}`);
  };
  return {
    post: (request) => worker.postMessage(request),
    hold: () => {},
    terminate: async () => worker.terminate(),
  };
}

/** @internal */
export function parentPort(): Port {
  return {
    listen(receive) {
      addEventListener('message', ({ data }) => {
        if (data?.loader === LOADED) {
          // A worker that closes itself raises no event, and the loader would wait for ever.
          self.close = () => postMessage(CLOSED);
          postMessage(LOADED);
        } else if (data?.loader) receive(data);
      });
    },
    post: (reply, transfer) => postMessage(reply, { transfer }),
    setBusy: () => {},
  };
}
