// Saves a training run now and then and on Ctrl-C, and resumes it.
import { existsSync, renameSync } from 'node:fs';
import * as rl from 'rushlight';

const VERSION = 1;

// npm passes Ctrl-C on, so one key press can arrive twice.
const SAME_PRESS_MS = 1000;

export class Checkpoint {
  /** Whether the run continues from the file. */
  resumed = false;

  #file;
  #parts;
  #every;
  #steps = 0;
  #interruptedAt = null;

  /**
   * `parts` names everything that has stateDict and loadStateDict: model, optimizer, scheduler and
   * loader. If `file` exists they are restored from it, and so is the default generator. Without a
   * file the checkpoint does nothing. `every` is the number of steps between saves.
   */
  static async open(file, parts, { every = 100 } = {}) {
    const checkpoint = new Checkpoint(file, parts, every);
    if (file === undefined) return checkpoint;
    // A first save finds a path that cannot be written before any work is at stake.
    await (existsSync(file) ? checkpoint.#restore() : checkpoint.save());
    process.on('SIGINT', () => checkpoint.#interrupt());
    return checkpoint;
  }

  constructor(file, parts, every) {
    this.#file = file;
    this.#parts = Object.entries(parts);
    this.#every = every;
  }

  async #restore() {
    try {
      const saved = await rl.load(this.#file);
      if (saved.version !== VERSION) throw new Error(`it is not a version ${VERSION} checkpoint`);
      for (const [name, part] of this.#parts) {
        if (!(name in saved)) throw new Error(`it has no ${name}`);
        part.loadStateDict(saved[name]);
      }
      rl.setRngState(saved.random);
    } catch (cause) {
      throw new Error(`cannot resume from ${this.#file}: ${cause.message}`, { cause });
    }
    this.resumed = true;
  }

  // Saving waits for the end of a step, where all the parts agree. Pressing again does not wait.
  #interrupt() {
    this.#interruptedAt ??= Date.now();
    if (Date.now() - this.#interruptedAt > SAME_PRESS_MS) process.exit(130);
  }

  /** Saves now. After Ctrl-C it then ends the process. */
  async save() {
    if (this.#file === undefined) return;
    const state = rl.scope(() => ({
      version: VERSION,
      random: rl.getRngState(),
      ...Object.fromEntries(this.#parts.map(([name, part]) => [name, part.stateDict()])),
    }));
    // rl.save takes the format from the extension, and the file may be called anything.
    const draft = `${this.#file}.new.safetensors`;
    await rl.save(state, draft);
    renameSync(draft, this.#file);
    if (this.#interruptedAt === null) return;
    console.log(`\nsaved ${this.#file}; run the same command to continue`);
    process.exit(130);
  }

  /** Call it when a step is complete. It saves if that is due. */
  async afterStep() {
    if (++this.#steps % this.#every === 0 || this.#interruptedAt !== null) await this.save();
  }
}
