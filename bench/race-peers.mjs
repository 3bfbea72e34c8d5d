// @ts-check
// Races the peers on the workloads that match a pattern, and prints the rows as JSON. A second
// argument, 'wide', sets the engine's flag for all of them.
import { loadRushlight, ROOT } from './host.mjs';

// ONNX Runtime would define this global, and jax-js would then take Node for a browser.
Object.defineProperty(globalThis, 'Worker', { get() {}, set() {} });

const [pattern, width] = process.argv.slice(2);
const rl = loadRushlight();
await rl.init({ threads: 1, wideVectors: width === 'wide' });

const { comparePeers } = await import('./peers.js');
const modules = `${ROOT}bench/node_modules`;
const rows = await comparePeers(rl, modules, pattern, console.error);
console.log(JSON.stringify(rows));
