// Loading in workers: keeps each a bounded number of batches ahead, and delivers what they send.
import { RushlightError } from '../../runtime/errors';
import type { Config } from '../loader-options';
import type { Task } from '../plan';
import type { Progress, Source } from '../progress';
import type { CopyProgress, Snapshot } from '../state';
import { type Steps, wait } from '../steps';
import type { Crew, Ticket } from './crew';
import type { Reply, Request } from './protocol';
import { unpack } from './transport';

interface Pending {
  ticket: Ticket;
  task: Task | null;
  /** It was delivered before, and is loaded again only to bring the worker's copy up to date. */
  discard: boolean;
}

interface Lane {
  id: number;
  pending: Pending[];
  /** How many of the epoch's batches the worker's copy has behind it or has been asked for. */
  requested: number;
  ended: boolean;
}

// Starting a thread and making its dataset may take this much longer than a batch.
const START_ALLOWANCE_MS = 10_000;

// How far delivery may pass a slow batch. It bounds the size of the state.
const LONGEST_LEAD = 1024;

// `for await` does not tell an iterator that it has left the loop because of its error.
const IDLE_AFTER_ERROR_MS = 1000;

function toError(id: number, { code, message, stack }: NonNullable<Reply['error']>): Error {
  return new RushlightError(code, stack ? `${message}\n\nIn worker ${id}: ${stack}` : message);
}

const datasetOnly = (snapshot?: Snapshot | null): Snapshot | null =>
  snapshot?.dataset === undefined ? null : { batches: 0, dataset: snapshot.dataset };

/** @internal */
export class WorkerSource implements Source {
  private lease = {};
  private lanes: Lane[] = [];
  private nextStep = 0;
  /** The newest snapshot that each worker sent with a delivered batch. */
  private staged: (Snapshot | null)[] = [];
  private samplerFailure: { error: unknown } | null = null;
  private failure: { error: unknown } | null = null;
  private idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly config: Config,
    private readonly progress: Progress,
    private readonly crew: Crew,
  ) {}

  private async collect(tickets: Ticket[]): Promise<Reply[]> {
    const { timeout } = this.config;
    const unanswered = () => tickets.findIndex(({ reply }) => !reply);
    const failed = () => tickets.findIndex(({ reply }) => reply?.error);
    await this.crew.until(
      () => unanswered() < 0 || failed() >= 0 || undefined,
      timeout && timeout + START_ALLOWANCE_MS,
      () => `worker ${unanswered()} to get ready`,
    );
    const error = tickets[failed()]?.reply?.error;
    if (error) throw toError(failed(), error);
    return tickets.map(({ reply }) => reply as Reply);
  }

  private askAll(request: (id: number) => Request): Promise<Reply[]> {
    return this.collect(this.lanes.map(({ id }) => this.crew.send(id, request(id))));
  }

  private async open(): Promise<void> {
    const { crew, progress } = this;
    const { copies } = progress;
    const { numWorkers, persistentWorkers } = this.config;
    if (!persistentWorkers) void crew.stop();
    const restores = progress.needsRestore || !crew.isRunning;
    progress.needsRestore = true;
    crew.lease = this.lease;
    if (!crew.isRunning) await this.collect(await crew.start());
    this.lanes = Array.from({ length: numWorkers }, (_, id) => ({
      id,
      pending: [],
      requested: copies[id]?.snapshot?.batches ?? 0,
      ended: false,
    }));
    this.staged = [];
    this.nextStep = progress.plan?.settled ?? 0;
    const replies = await this.askAll((id) => {
      const from = (restores && copies[id]?.snapshot) || null;
      const wantsSnapshot = persistentWorkers && from === null && copies[id]?.batches === 0;
      return { loader: 'open', settings: progress.readerSettings(id), from, wantsSnapshot };
    });
    for (const [id, { snapshot }] of replies.entries())
      if (snapshot) copies[id].snapshot = snapshot;
  }

  private request(lane: Lane, task: Task | null, discard: boolean): void {
    const { numWorkers, snapshotEveryNSteps: interval, copies } = this.config;
    const step = lane.requested++ * numWorkers + lane.id;
    // A worker sends its state with the last of its batches before each snapshot.
    const wantsSnapshot = copies > 0 && (step % interval) + numWorkers >= interval;
    const located = task && this.progress.locate(task);
    const ticket = this.crew.send(lane.id, {
      loader: discard ? 'skip' : 'read',
      task: located,
      wantsSnapshot,
    });
    lane.pending.push({ ticket, task, discard });
  }

  private prefetchStream(): void {
    for (const lane of this.lanes) {
      while (!lane.ended && lane.pending.length < this.config.prefetchFactor) {
        this.request(lane, null, lane.requested < this.progress.copies[lane.id].batches);
      }
    }
  }

  private prefetchTasks(): void {
    const { progress, lanes } = this;
    const { inOrder, copies, prefetchFactor } = this.config;
    const lessBusy = (a: Lane, b: Lane) => (b.pending.length < a.pending.length ? b : a);
    for (; inOrder || this.nextStep < progress.step + LONGEST_LEAD; this.nextStep++) {
      const step = this.nextStep;
      const lane = inOrder || copies > 0 ? lanes[step % lanes.length] : lanes.reduce(lessBusy);
      const isDelivered = progress.isDelivered(step);
      if (copies > 0 ? step < lane.requested * lanes.length + lane.id : isDelivered) continue;
      if (lane.pending.length >= prefetchFactor) return;
      const task = progress.plan?.task(step);
      if (!task) return;
      this.request(lane, task, isDelivered);
    }
  }

  private prefetch(): void {
    if (this.samplerFailure) return;
    try {
      if (this.progress.plan) this.prefetchTasks();
      else this.prefetchStream();
    } catch (error) {
      // It surfaces at its own step, after the batches before it.
      this.samplerFailure = { error };
    }
  }

  /** The lanes that may deliver next, the most overdue first. */
  private candidates(): Lane[] {
    const { lanes } = this;
    const { turn } = this.progress;
    const rank = ({ id, pending }: Lane) =>
      pending[0].task?.step ?? (id - turn + lanes.length) % lanes.length;
    const busy = lanes.filter((lane) => lane.pending.length > 0).sort((a, b) => rank(a) - rank(b));
    return this.config.inOrder ? busy.slice(0, 1) : busy;
  }

  private async receive(): Promise<{ id: number; task: Task | null; reply: Reply } | null> {
    if (this.crew.lease !== this.lease) await this.open();
    for (;;) {
      this.prefetch();
      const candidates = this.candidates();
      if (candidates.length === 0) return null;
      const lane = await this.crew.until(
        () => candidates.find(({ pending }) => pending[0].ticket.reply),
        this.config.timeout,
        () => `a batch from worker ${candidates[0].id}`,
      );
      const { ticket, task, discard } = lane.pending.shift() as Pending;
      const reply = ticket.reply as Reply;
      if (reply.error?.isFatal) throw toError(lane.id, reply.error);
      if (reply.ended) Object.assign(lane, { ended: true, pending: [] });
      else if (!discard) return { id: lane.id, task, reply };
      else this.staged[lane.id] = reply.snapshot ?? this.staged[lane.id];
    }
  }

  private async finishEpoch(): Promise<void> {
    if (this.samplerFailure) throw this.samplerFailure.error;
    if (!this.config.persistentWorkers) return this.crew.stop();
    const replies = await this.askAll(() => ({ loader: 'snapshot', wantsSnapshot: true }));
    this.staged = replies.map(({ snapshot }) => snapshot ?? null);
  }

  // The progress stays at the last good step, from which a new iterator can continue.
  private async receiveOrFail(): ReturnType<WorkerSource['receive']> {
    if (this.failure) throw this.failure.error;
    try {
      const received = await this.receive();
      if (received === null) await this.finishEpoch();
      return received;
    } catch (error) {
      this.failure = { error };
      void this.crew.stop();
      throw error;
    }
  }

  *next(): Steps<{ batch: unknown } | null> {
    clearTimeout(this.idleTimer);
    const received = yield* wait(this.receiveOrFail());
    if (received === null) return null;
    const { id, task, reply } = received;
    const { finish } = this.config;
    try {
      this.prefetch();
      if (reply.error) throw toError(id, reply.error);
      const batch = reply.batch && unpack(reply.batch);
      return { batch: finish ? yield* wait(finish(batch as unknown[])) : batch };
    } catch (error) {
      this.idleTimer = setTimeout(() => this.release(), IDLE_AFTER_ERROR_MS);
      this.idleTimer.unref?.();
      throw error;
    } finally {
      this.staged[id] = reply.snapshot ?? this.staged[id];
      this.progress.deliver(task, id, this.staged);
    }
  }

  private async release(): Promise<void> {
    if (this.crew.lease === this.lease && !this.config.persistentWorkers) await this.crew.stop();
  }

  *suspend(): Steps<void> {
    yield this.release();
  }

  copies(): CopyProgress[] {
    return this.progress.copies;
  }

  handOver(): (Snapshot | null)[] {
    if (!this.config.persistentWorkers) return [];
    return this.progress.copies.map((copy, id) => datasetOnly(this.staged[id] ?? copy.snapshot));
  }
}
