// A loader's worker threads, and the requests that each has yet to answer.
import { liveCore } from '../../runtime/core';
import { invalid, RushlightError } from '../../runtime/errors';
import { messageOf } from '../reader';
import type { Recipe } from '../recipe';
import { startThread } from './platform';
import type { Reply, Request, Thread } from './protocol';

/** @internal The answer to a request, once it has come. */
export interface Ticket {
  reply: Reply | null;
}

interface Member {
  thread: Thread | null;
  unanswered: Ticket[];
  death: Reply | null;
}

// A timer overflows beyond this.
const LONGEST_TIMEOUT = 2 ** 31 - 1;

const fatal = (message: string): Reply => ({
  error: { code: 'WORKER', message: `DataLoader: ${message}`, stack: '', isFatal: true },
});

/** @internal */
export class Crew {
  /** Identifies the use that the threads are serving. Another use takes them over. */
  lease: object | null = null;
  private members: Member[] = [];
  private wake: (() => void) | null = null;

  constructor(
    private readonly recipe: Recipe,
    private readonly size: number,
  ) {}

  get isRunning(): boolean {
    return this.members.length > 0;
  }

  private bury(member: Member, message: string): void {
    member.death ??= fatal(message);
    for (const ticket of member.unanswered.splice(0)) ticket.reply = member.death;
    this.wake?.();
  }

  /** Starts the threads. Each ticket is answered when its copy of the dataset has been made. */
  async start(): Promise<Ticket[]> {
    const { module, variant, maxMemory } = liveCore().settings;
    const { recipe, size } = this;
    const members = Array.from(
      { length: size },
      (): Member => ({ thread: null, unanswered: [], death: null }),
    );
    this.members = members;
    await Promise.all(
      members.map(async (member, id) => {
        member.thread = await startThread({
          reply: (reply) => {
            const ticket = member.unanswered.shift();
            if (ticket) ticket.reply = reply;
            this.wake?.();
          },
          death: (reason) => this.bury(member, `worker ${id} ${reason}`),
        });
        if (member.death) await member.thread.terminate();
      }),
    );
    const core = { module, bytes: null, variant, maxMemory };
    try {
      return members.map((_, id) =>
        this.send(id, { loader: 'start', core, recipe, id, numWorkers: size }),
      );
    } catch (error) {
      throw invalid(`fromModule: args cannot be sent to a worker: ${messageOf(error)}`);
    }
  }

  send(id: number, request: Request): Ticket {
    const member = this.members[id];
    if (!member) return { reply: fatal('the workers were stopped') };
    const ticket = { reply: member.death };
    if (member.death) return ticket;
    member.thread?.post(request);
    member.unanswered.push(ticket);
    return ticket;
  }

  /** Waits until `find` gives something. `describe` names what is late if `timeout` is not 0. */
  async until<T>(find: () => T | undefined, timeout: number, describe: () => string): Promise<T> {
    let found = find();
    if (found !== undefined) return found;
    const threads = this.members.map((member) => member.thread);
    let isLate = false;
    // A second timer lets replies in first, in case it was this thread that was held up.
    const expire = () => {
      timer = setTimeout(() => {
        isLate = true;
        this.wake?.();
      });
    };
    let timer = timeout > 0 ? setTimeout(expire, Math.min(timeout, LONGEST_TIMEOUT)) : undefined;
    for (const thread of threads) thread?.hold(true);
    while (found === undefined && !isLate) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      found = find();
    }
    this.wake = null;
    clearTimeout(timer);
    for (const thread of threads) thread?.hold(false);
    if (found !== undefined) return found;
    throw new RushlightError(
      'WORKER',
      `DataLoader: timed out after ${timeout} ms waiting for ${describe()} (the timeout option)`,
    );
  }

  async stop(): Promise<void> {
    const { members } = this;
    this.members = [];
    this.lease = null;
    for (const member of members) this.bury(member, 'the workers were stopped');
    await Promise.all(members.map((member) => member.thread?.terminate()));
  }
}
