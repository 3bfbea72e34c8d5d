// The peer comparison in a page without cross-origin isolation, where every library has one thread.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { withPage } from '../browser/harness.js';
import { patternFor, WORKLOADS } from './workloads.js';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export async function measureInChromium(only) {
  await build({
    entryPoints: [path('peers.js')],
    outfile: path('../../build/bench/peers.js'),
    bundle: true,
    format: 'esm',
    external: ['fs', 'path', 'os', 'worker_threads', 'perf_hooks', 'node:*'],
    logLevel: 'error',
  });
  return withPage({}, async (page, { url }) => {
    await page.exposeFunction('log', console.error);
    const compare = async ([modules, pattern]) => {
      const rl = await import('/dist/browser/index.mjs');
      const { comparePeers } = await import('/build/bench/peers.js');
      return comparePeers(rl, modules, pattern, window.log);
    };
    const rows = [];
    for (const work of WORKLOADS.filter(({ name }) => new RegExp(only).test(name))) {
      await page.reload();
      rows.push(
        ...(await page.evaluate(compare, [`${url}/tests/bench/node_modules`, patternFor(work)])),
      );
    }
    return { version: page.context().browser().version().split('.')[0], rows };
  });
}
