// @ts-check
// The processes and cores that the groups run on.
import { execFileSync, spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** @typedef {typeof import('../dist/types/index.js')} Rushlight */

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/**
 * The library as built in a checkout.
 * @returns {Rushlight}
 */
export const loadRushlight = (checkout = ROOT) => createRequire(import.meta.url)(checkout);

/**
 * Pins this process, and those that it starts, to the first cores. A group starts on one.
 * @param {number} count
 */
export function useCores(count) {
  spawnSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `0-${count - 1}`, `${process.pid}`]);
}

/**
 * Runs a program of bench/ in a new process, and returns the JSON on its last line.
 * @param {string} program
 * @param {string[]} args
 */
export function measureApart(program, args, node = process.execPath) {
  const output = execFileSync(node, [`${ROOT}bench/${program}`, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
  });
  return JSON.parse(output.slice(output.trimEnd().lastIndexOf('\n') + 1));
}

/** The path of Node 20, which has no relaxed SIMD, or null if `OLD_NODE` does not name it. */
export function oldNode() {
  const { OLD_NODE = 'node' } = process.env;
  const { stdout } = spawnSync(OLD_NODE, ['--version'], { encoding: 'utf8' });
  return stdout?.startsWith('v20.') ? OLD_NODE : null;
}

export const NODE_VERSION = `Node ${Number.parseInt(process.versions.node, 10)}`;
