// Calls a worker's functions from the page.
import { messageOf } from './format';

type Functions = Record<string, (...args: never[]) => unknown>;

export type Remote<Api extends Functions> = <Name extends keyof Api>(
  name: Name,
  ...args: Parameters<Api[Name]>
) => Promise<Awaited<ReturnType<Api[Name]>>>;

type Call = { id: number; name: string; args: never[] };
type Reply<News> = { id: number; result?: unknown; error?: string } | { news: News };

/** In the worker: answers calls to `api`, one at a time and in order. */
export function serve(api: Functions): void {
  let last = Promise.resolve();
  self.onmessage = ({ data: { id, name, args } }: MessageEvent<Call>) => {
    last = last
      .then(async () => postMessage({ id, result: await api[name](...args) }))
      .catch((error) => postMessage({ id, error: messageOf(error) }));
  };
}

/** In the worker: tells the page something unasked. */
export const announce = <News>(news: News): void => postMessage({ news });

/** On the page: a function that calls what `worker` serves. */
export function connect<Api extends Functions, News = never>(
  worker: Worker,
  onNews?: (news: News) => void,
): Remote<Api> {
  const waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  let nextId = 0;
  let failure: Error | undefined;

  worker.onmessage = ({ data }: MessageEvent<Reply<News>>) => {
    if ('news' in data) return onNews?.(data.news);
    if (data.error === undefined) waiting.get(data.id)?.resolve(data.result as never);
    else waiting.get(data.id)?.reject(new Error(data.error));
    waiting.delete(data.id);
  };
  worker.onerror = ({ message }) => {
    failure = new Error(message || 'the worker did not load');
    for (const { reject } of waiting.values()) reject(failure);
    waiting.clear();
  };

  return (name, ...args) =>
    new Promise((resolve, reject) => {
      if (failure) return reject(failure);
      waiting.set(nextId, { resolve, reject });
      worker.postMessage({ id: nextId++, name, args });
    });
}
