// Random numbers that are a function of where they are used, so that resuming needs to store none.
// Stored states depend on every constant here: a change needs a new state version.
import { liveCore } from '../runtime/core';
import { invalid, show } from '../runtime/errors';
import { Generator, getRngState, type RngState, setRngState } from '../runtime/random';

/** The randomness that a loader hands to a dataset. */
export interface SampleContext {
  /** The next number in [0, 1). */
  readonly random: () => number;
  /** For the `generator` option of `rl.randn` and the like. */
  readonly generator: Generator;
  /** The number of the epoch, from 0. */
  readonly epoch: number;
}

/** Where a seed comes from. With neither option, one is drawn from the default generator. */
export interface SeedOptions {
  /** A whole number that fixes every epoch. */
  seed?: number | bigint | null;
  /** The generator to draw one seed from, at construction. */
  generator?: Generator | null;
}

/** @internal 64 bits, as two 32-bit halves. */
export type Key = readonly [number, number];

/** @internal What a key is for. Each use gets unrelated numbers from the same seed. */
export const USE = { order: 1, sample: 2, stream: 3, sampler: 4, generator: 5, default: 6 };

const WORD = 2 ** 32;

/** @internal A bijection of 32 bits in which every input bit affects every output bit. */
export function mix(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x21f0aaad);
  const twice = Math.imul(once ^ (once >>> 15), 0x735a2d97);
  return twice ^ (twice >>> 15);
}

/** @internal The key for part `n` of what `key` stands for. */
export function derive(key: Key, n: number): Key {
  const low = mix(key[0] + 0x9e3779b9) ^ mix(n);
  const high = mix(key[1] + 0x7f4a7c15) ^ Math.floor(n / WORD) ^ mix(low + 0x85ebca6b);
  return [low ^ mix(high + 0xc2b2ae35), high];
}

/** @internal */
export const keyOf = (seed: number, use: number, epoch: number): Key =>
  derive(derive(derive([0, 0], seed), use), epoch);

const toSeed = ([low, high]: Key): number => (high >>> 11) * WORD + (low >>> 0);

/** @internal Number `n` of the key's sequence in [0, 1). */
export const uniform = (key: Key, n: number): number => toSeed(derive(key, n)) / 2 ** 53;

function fold(key: Key, value: bigint): Key {
  const bits = BigInt.asUintN(64, value);
  return derive(derive(key, Number(bits >> 32n)), Number(BigInt.asUintN(32, bits)));
}

/** @internal The seed that the options ask for, as a safe integer that is not negative. */
export function chooseSeed(
  subject: string,
  { seed = null, generator = null }: SeedOptions,
): number {
  if (generator !== null && !(generator instanceof Generator)) {
    throw invalid(`${subject}: generator must be an rl.Generator, not ${show(generator)}`);
  }
  if (seed !== null) {
    if (generator !== null) throw invalid(`${subject}: give seed or generator, not both`);
    if (typeof seed !== 'bigint' && !Number.isSafeInteger(seed)) {
      throw invalid(`${subject}: seed must be an integer, not ${show(seed)}`);
    }
    return seed >= 0 && seed < 2 ** 53 ? Number(seed) : toSeed(fold([0, 0], BigInt(seed)));
  }
  const state = generator ? generator.getState() : getRngState();
  const position = BigInt(state.position);
  const advanced = { ...state, position: String(BigInt.asUintN(64, position + 1n)) };
  if (generator) generator.setState(advanced);
  else setRngState(advanced);
  return toSeed(fold(fold([0, 0], BigInt(state.seed)), position));
}

/** @internal */
export interface ContextState {
  draws: number;
  generator: RngState;
  defaultGenerator: number[];
}

/** @internal A context, and a stand-in for the default generator while the dataset's code runs. */
export class Randomness {
  readonly context: SampleContext;
  private draws = 0;
  private ownGenerator: Generator | null = null;
  // The four words of an rl_generator.
  private standIn: number[];

  constructor(
    private readonly key: Key,
    epoch: number,
  ) {
    this.standIn = [...derive(key, -USE.default), 0, 0];
    this.context = new Context(this, epoch);
  }

  random(): number {
    return uniform(this.key, this.draws++);
  }

  get generator(): Generator {
    this.ownGenerator ??= new Generator(toSeed(derive(this.key, -USE.generator)));
    return this.ownGenerator;
  }

  /** Exchanges the default generator and the stand-in. A second call undoes the first. */
  swap(): void {
    const core = liveCore();
    const at = core.exports.defaultGenerator() >>> 2;
    for (let i = 0; i < 4; i++) {
      const word = core.i32[at + i];
      core.i32[at + i] = this.standIn[i];
      this.standIn[i] = word;
    }
  }

  /** Calls `fn` with the stand-in as the default generator. */
  run<T>(fn: () => T): T {
    this.swap();
    try {
      return fn();
    } finally {
      this.swap();
    }
  }

  getState(): ContextState {
    const { draws, generator, standIn } = this;
    return { draws, generator: generator.getState(), defaultGenerator: [...standIn] };
  }

  setState(state: ContextState): void {
    this.draws = state.draws;
    this.generator.setState(state.generator);
    this.standIn = [...state.defaultGenerator];
  }
}

// Most samples use no generator, so it is made on demand.
class Context implements SampleContext {
  readonly random: () => number;
  readonly #source: Randomness;

  constructor(
    source: Randomness,
    readonly epoch: number,
  ) {
    this.#source = source;
    this.random = () => source.random();
  }

  get generator(): Generator {
    return this.#source.generator;
  }
}
