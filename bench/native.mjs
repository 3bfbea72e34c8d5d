// @ts-check
// Native PyTorch on one thread, in a process that shares our core and takes turns with us.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

/**
 * Starts the Python that `PYTHON` names. Call `close` at the end.
 *
 *     const native = await startNative();
 *     const theirs = await native.contender('x = torch.rand(9)', 'x.exp()');
 *     const [, { ratio }] = await race([theirs, () => x.exp().dispose()]); // Our time over theirs.
 */
export async function startNative() {
  const { PYTHON = 'python3' } = process.env;
  const server = fileURLToPath(new URL('python/serve.py', import.meta.url));
  const child = spawn(PYTHON, ['-B', server], { stdio: ['pipe', 'pipe', 'inherit'] });
  child.on('error', (error) => console.error(error.message));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function answer() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${PYTHON} stopped. PYTHON must name a Python that has PyTorch.`);
    return JSON.parse(value);
  }

  /** @param {...unknown} request */
  function ask(...request) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    return answer();
  }

  return {
    /** @type {string} */
    version: `PyTorch ${await answer()}`,

    /**
     * An entry for `race`. Both texts are Python, and see `torch`, `nn`, `F` and bench/python.
     * @param {string} setUp Statements, which run once.
     * @param {string} work The expression to time.
     */
    async contender(setUp, work) {
      const id = await ask('prepare', setUp, work);
      return {
        /** @type {(calls: number) => Promise<number>} */
        burst: (calls) => ask('burst', id, calls),
        /** @type {(expression: string) => Promise<any>} A value to check ours against, as JSON. */
        evaluate: (expression) => ask('evaluate', id, expression),
        release: () => ask('release', id),
      };
    },

    close: () => void child.stdin.end(),
  };
}
