// @ts-check
import { build } from 'esbuild';
import { ROOT } from './host.mjs';

/**
 * Bundles a module of bench/ into build/bench, where a page can import it.
 * @param {string} file
 */
export const bundleForPage = (file) =>
  build({
    entryPoints: [`${ROOT}bench/${file}`],
    outfile: `${ROOT}build/bench/${file}`,
    bundle: true,
    format: 'esm',
    external: ['rushlight', 'fs', 'path', 'os', 'worker_threads', 'perf_hooks', 'node:*'],
    logLevel: 'error',
  });
