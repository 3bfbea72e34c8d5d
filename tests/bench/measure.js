// Takes one group of measurements in this process and prints them as JSON. run.js pins it to a core.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const [group, only = ''] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const rl = require('../..');

// ONNX Runtime would define this global, and jax-js would then take Node for a browser.
Object.defineProperty(globalThis, 'Worker', { get() {}, set() {} });

const GROUPS = {
  async peers() {
    const { comparePeers } = await import('./peers.js');
    const modules = fileURLToPath(new URL('node_modules', import.meta.url));
    return comparePeers(rl, modules, only, console.error);
  },
  chromium: async () => (await import('./chromium.js')).measureInChromium(only),
  fma: async () => (await import('./fma-ceiling.js')).measureFmaGflops(),
  examples: async () => (await import('./examples.js')).measureExamples(),
  overheads: async () => (await import('./overheads.js')).measureOverheads(rl),
  threads: async () => (await import('./threads.js')).measureThreads(rl),
  loader: async () => (await import('./loader.mjs')).measureLoader(rl),
};

console.log(JSON.stringify(await GROUPS[group]()));
