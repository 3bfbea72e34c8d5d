// Serves concurrent requests of mixed sizes from a small model, with no scopes, under 512 MiB. One in a
// hundred is too large, and must fail cleanly. Every other must succeed, and the peak must stay flat.
//
//   node tests/runtime/soak.mjs REQUESTS
import assert from 'node:assert';
import * as rl from 'rushlight';

const [REQUESTS, CLIENTS, WIDTH] = [Number(process.argv[2]), 32, 64];
const ROWS = [1, 1, 8, 8, 64, 64, 512, 4096];
const turn = () => new Promise(setImmediate);

await rl.init({ maxMemory: 512 * 2 ** 20 });
const model = new rl.nn.Sequential(
  new rl.nn.Linear(WIDTH, 256),
  new rl.nn.ReLU(),
  new rl.nn.Linear(256, 8),
);
const expected = model.forward(rl.ones(1, WIDTH)).softmax(1).amax().item();

async function serve(rows) {
  const input = rl.empty(rows, WIDTH);
  input.data.fill(1);
  await turn();
  const scores = model.forward(input);
  await turn();
  assert(Math.abs(scores.softmax(1).amax().item() - expected) < 1e-5);
}

// One kind asks for too much at once, and the other fills the heap before it fails.
async function serveOversized(fillsHeap) {
  await turn();
  for (const parts = []; ; ) parts.push(rl.empty(fillsHeap ? 2 ** 20 : 2 ** 28));
}

const counts = { served: 0, refused: 0 };
const peaks = [0, 0, 0, 0];
let next = 0;

async function client() {
  for (let id = next++; id < REQUESTS; id = next++) {
    if (id % 100 === 50) {
      await assert.rejects(serveOversized(id % 200 === 50), { code: 'OUT_OF_MEMORY' });
      counts.refused++;
    } else {
      await serve(ROWS[(id * 7 + (id >> 3)) % ROWS.length]);
      counts.served++;
    }
    const quarter = Math.floor((4 * id) / REQUESTS);
    peaks[quarter] = Math.max(peaks[quarter], rl.memoryStats().liveTensors);
    await turn();
  }
}

await Promise.all(Array.from({ length: CLIENTS }, client));
await rl.collect();
const { allocatedBytes, peakBytes } = rl.memoryStats();
assert(
  Math.max(...peaks.slice(2)) < 3 * Math.max(...peaks.slice(0, 2)),
  `the most live tensors in each quarter: ${peaks}`,
);
assert(allocatedBytes < 48 * 2 ** 20, `${allocatedBytes} bytes are still held`);
console.log(JSON.stringify({ ...counts, peakMiB: Math.round(peakBytes / 2 ** 20), peaks }));
