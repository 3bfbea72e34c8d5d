// What runs in a loader's worker.
import { currentCore, startCore } from '../../runtime/core';
import { RushlightError } from '../../runtime/errors';
import type { Handle } from '../../runtime/handle';
import { setRngState } from '../../runtime/random';
import { forEachHandle } from '../../runtime/scope';
import { type Dataset, unwrapSubsets } from '../datasets';
import { turnIfDue } from '../pacing';
import { messageOf, Reader } from '../reader';
import { buildDataset } from '../recipe';
import { runAsync } from '../steps';
import { parentPort } from './platform';
import type { Reply, Request } from './protocol';
import { pack, unpack } from './transport';

function describeError(error: unknown, isFatal: boolean): Reply['error'] {
  const isOurs = error instanceof RushlightError;
  // A crash or a sanitizer's report cannot be rebuilt on the other side, so its code is not kept.
  const code = isOurs && error.constructor === RushlightError ? error.code : 'WORKER';
  const origin = ((isOurs && error.cause) || error) as Error | null;
  return {
    code,
    message: messageOf(error),
    stack: String(origin?.stack ?? ''),
    isFatal: isFatal || Boolean(currentCore()?.crash),
  };
}

class Server {
  private dataset!: Dataset;
  private reader!: Reader;
  private ownsBatches = false;

  constructor(private readonly library: object) {}

  private async perform(request: Request, transfers: ArrayBuffer[]): Promise<Reply> {
    if (request.loader === 'start') {
      const { core, recipe, id, numWorkers } = request;
      startCore(core);
      setRngState(recipe.random);
      const dataset = await buildDataset(
        this.library,
        recipe.url,
        unpack(recipe.args),
        id,
        numWorkers,
      );
      // The loader has looked the indices up through any subsets.
      this.dataset = unwrapSubsets(dataset).base;
    } else if (request.loader === 'open') {
      if (this.reader) await runAsync(this.reader.close());
      this.reader = new Reader(this.dataset, request.settings);
      this.ownsBatches = request.settings.collate;
      await runAsync(this.reader.open(request.from));
    } else if (request.loader === 'skip') {
      await runAsync(this.reader.skip(request.task));
    } else if (request.loader === 'read') {
      const result = await runAsync(this.reader.read(request.task));
      if (result === null) return { ended: true };
      const batch = pack(result.batch, transfers);
      if (this.ownsBatches) forEachHandle(result.batch, (handle: Handle) => handle.dispose());
      return { batch };
    }
    return {};
  }

  async answer(request: Request, transfers: ArrayBuffer[]): Promise<Reply> {
    const reply = await this.perform(request, transfers).catch(
      (error): Reply => ({ error: describeError(error, request.loader !== 'read') }),
    );
    if (request.loader === 'start' || !request.wantsSnapshot || reply.error?.isFatal) return reply;
    try {
      return { ...reply, snapshot: this.reader.snapshot() };
    } catch (error) {
      return { error: describeError(error, true) };
    }
  }
}

/** @internal Answers a loader's requests, and ignores other messages. */
export function serveLoader(library: object): void {
  const port = parentPort();
  const server = new Server(library);
  const waiting: Request[] = [];
  const work = async () => {
    port.setBusy(true);
    for (; waiting.length > 0; waiting.shift()) {
      const transfers: ArrayBuffer[] = [];
      const reply = await server.answer(waiting[0], transfers);
      try {
        port.post(reply, transfers);
      } catch (error) {
        const failure = new Error(`DataLoader: cannot send a batch: ${messageOf(error)}`);
        port.post({ snapshot: reply.snapshot, error: describeError(failure, false) }, []);
      }
      await turnIfDue();
    }
    port.setBusy(false);
  };
  port.listen((request) => {
    if (waiting.push(request) === 1) void work();
  });
}
