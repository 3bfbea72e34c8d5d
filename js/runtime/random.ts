import { type Core, currentCore, liveCore, onStart } from './core';
import { invalid, RushlightError, show } from './errors';

/** The state of a generator, as plain JSON. The 64-bit values are in decimal. */
export interface RngState {
  version: 1;
  seed: string;
  position: string;
}

type Stream = [seed: bigint, position: bigint];

function checkSeed(seed: unknown): bigint {
  if (typeof seed === 'bigint' || Number.isSafeInteger(seed)) {
    return BigInt.asUintN(64, BigInt(seed as number));
  }
  throw invalid(`manualSeed: the seed must be an integer, not ${show(seed)}`);
}

function parseState(state: RngState): Stream {
  if (state?.version !== 1) {
    throw new RushlightError(
      'STATE',
      `random state: version ${show(state?.version)} is not known; this release reads version 1`,
    );
  }
  const parse = (name: 'seed' | 'position') => {
    const text = state[name];
    if (typeof text === 'string' && /^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n) {
      return BigInt(text);
    }
    throw new RushlightError(
      'STATE',
      `random state: ${name} ${show(text)} is not a 64-bit integer`,
    );
  };
  return [parse('seed'), parse('position')];
}

const formatState = ([seed, position]: Stream | BigUint64Array): RngState => ({
  version: 1,
  seed: String(seed),
  position: String(position),
});

// Unseeded runs differ from each other, as in PyTorch.
const anySeed = (): bigint => BigInt(Math.floor(Math.random() * 2 ** 53));

/** An independent stream of random numbers, for the `generator` option of random ops. */
export class Generator {
  /** @internal rl_generator, which travels to the core and back with each call. */
  readonly stream = new BigUint64Array(2);

  /** Without a seed it starts from the same one as PyTorch's `Generator()`. */
  constructor(seed: number | bigint = 67280421310721) {
    this.manualSeed(seed);
  }

  /** Restarts the stream from `seed`. */
  manualSeed(seed: number | bigint): this {
    this.stream.set([checkSeed(seed), 0n]);
    return this;
  }

  /** The seed that the stream started from. */
  initialSeed(): bigint {
    return this.stream[0];
  }

  /** The position in the stream, as plain JSON. */
  getState(): RngState {
    return formatState(this.stream);
  }

  /** Continues from a state that `getState` or `getRngState` gave. */
  setState(state: RngState): this {
    this.stream.set(parseState(state));
    return this;
  }
}

const defaultStream = (core: Core): BigUint64Array =>
  new BigUint64Array(core.memory.buffer, core.exports.defaultGenerator(), 2);

// Seeding does not start the runtime, so that it may come before init.
let streamAtStart: Stream | null = null;

onStart((core) => {
  defaultStream(core).set(streamAtStart ?? [anySeed(), 0n]);
  streamAtStart = null;
});

function setDefaultStream(stream: Stream): void {
  if (currentCore()) defaultStream(liveCore()).set(stream);
  else streamAtStart = stream;
}

/** Seeds the default generator. The numbers are the same on every platform. */
export function manualSeed(seed: number | bigint): void {
  setDefaultStream([checkSeed(seed), 0n]);
}

/** The state of the default generator, as plain JSON. */
export function getRngState(): RngState {
  return formatState(defaultStream(liveCore()));
}

/** Restores the default generator. */
export function setRngState(state: RngState): void {
  setDefaultStream(parseState(state));
}
