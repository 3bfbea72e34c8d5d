// @ts-check
// Loads SmolLM2 from the file that is named, generates a little, and prints the cost as JSON.
import { Llama } from '../examples/models/llama.mjs';
import { loadRushlight } from './host.mjs';

const rl = loadRushlight();
const [path, bits] = process.argv.slice(2);
const start = performance.now();
await rl.init({ threads: 1 });
const model = Llama.fromState(await rl.load(path, { widen: bits === '32' }));
const ms = performance.now() - start;
Array.from(model.generate(Array(32).fill(100), 8));
console.log(JSON.stringify({ ms, heapMiB: rl.memoryStats().heapBytes / 2 ** 20 }));
