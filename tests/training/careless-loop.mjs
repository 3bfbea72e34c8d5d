// Drops 8 MB a step for 1,500 steps, frees nothing, and prints the size of the heap.
import * as rl from 'rushlight';

const loader = new rl.data.DataLoader(new rl.data.TensorDataset(rl.zeros(1500, 4)));
for await (const _ of loader) {
  rl.zeros(2 ** 20).add(1);
}
console.log(rl.memoryStats().heapBytes);
