// Threads, modules and tasks in Node.
import { RushlightError } from '../../runtime/errors';
import type { Port, Thread, ThreadEvents } from './protocol';

type Module = { default?: unknown };

/** @internal Short enough for Ctrl-C to feel immediate, and long enough to cost nothing. */
export const LONGEST_TASK_MS = 100;

/** @internal A path counts from the working directory. A drive letter is not a scheme. */
export const resolveUrl = (text: string): string =>
  /^[a-z][a-z\d+.-]+:/i.test(text) ? text : require('node:url').pathToFileURL(text).href;

/** @internal */
export async function importModule(url: string): Promise<Module> {
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ url);
  } catch (error) {
    if (!/^ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING/.test((error as { code: string })?.code))
      throw error;
    // Jest's sandbox has no import() by default, so borrow that of the main context.
    const vm: typeof import('node:vm') = require('node:vm');
    const importModuleDynamically = vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    return vm.runInThisContext('(url) => import(url)', { importModuleDynamically })(url);
  }
}

function workerFile(): string {
  const folder = typeof __dirname === 'string' ? __dirname : '';
  const file = require('node:path').join(folder, 'loader-worker.js');
  if (folder && require('node:fs').existsSync(file)) return file;
  throw new RushlightError(
    'WORKER',
    'DataLoader: workers need the files of the rushlight package; mark it as external in the bundler',
  );
}

/** @internal */
export async function startThread(events: ThreadEvents): Promise<Thread> {
  const { Worker }: typeof import('node:worker_threads') = require('node:worker_threads');
  // Unlike a file name, import() also works under an inherited --input-type.
  const worker = new Worker(`import(${JSON.stringify(resolveUrl(workerFile()))})`, { eval: true });
  worker.on('message', events.reply);
  worker.on('messageerror', (error) => events.death(`sent an unreadable message: ${error}`, error));
  worker.on('error', (error) => events.death(`died: ${error?.stack ?? error}`, error));
  worker.on('exit', (code) => {
    const hint = code === 0 ? ', or was stuck on a promise that nothing could settle' : '';
    events.death(`exited with code ${code}${hint}`);
  });
  worker.unref();
  return {
    post: (request) => worker.postMessage(request),
    hold: (isHeld) => (isHeld ? worker.ref() : worker.unref()),
    terminate: () => worker.terminate(),
  };
}

/** @internal */
export function parentPort(): Port {
  const port: import('node:worker_threads').MessagePort = require('node:worker_threads').parentPort;
  return {
    listen: (receive) => port.on('message', receive),
    post: (reply, transfers) => port.postMessage(reply, transfers),
    // Busy with nothing pending means stuck for ever. Then the thread exits, and the loader hears it.
    setBusy: (isBusy) => (isBusy ? port.unref() : port.ref()),
  };
}
