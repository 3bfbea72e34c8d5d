// A worker answers each request with one reply, in order.
import type { CoreSettings } from '../../runtime/core';
import type { ErrorCode } from '../../runtime/errors';
import type { Task } from '../plan';
import type { ReaderSettings } from '../reader';
import type { Recipe } from '../recipe';
import type { Snapshot } from '../state';
import type { Packed } from './transport';

/** @internal `loader` tells these apart from the messages of the thread pool. */
export type Request =
  | { loader: 'start'; core: CoreSettings; recipe: Recipe; id: number; numWorkers: number }
  | { loader: 'open'; settings: ReaderSettings; from: Snapshot | null; wantsSnapshot: boolean }
  | { loader: 'read' | 'skip'; task: Task | null; wantsSnapshot: boolean }
  | { loader: 'snapshot'; wantsSnapshot: true };

/** @internal */
export interface Reply {
  batch?: Packed;
  /** The stream has no more batches. */
  ended?: boolean;
  snapshot?: Snapshot | null;
  /** `isFatal` if the worker cannot go on to the next batch. */
  error?: { code: ErrorCode; message: string; stack: string; isFatal: boolean };
}

/** @internal The calling thread's end. A thread keeps Node running only while it is held. */
export interface Thread {
  post(request: Request): void;
  hold(isHeld: boolean): void;
  terminate(): Promise<unknown>;
}

/** @internal */
export interface ThreadEvents {
  reply(reply: Reply): void;
  death(reason: string, cause?: unknown): void;
}

/** @internal The worker's end. */
export interface Port {
  listen(receive: (request: Request) => void): void;
  post(reply: Reply, transfers: ArrayBuffer[]): void;
  /** Tells whether the worker has work, as opposed to waiting for some. */
  setBusy(isBusy: boolean): void;
}
