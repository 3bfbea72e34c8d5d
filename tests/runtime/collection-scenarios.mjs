// Programs that leave tensors to the garbage collector, for Node and for browsers. Each takes the
// library, already started with the `maxMemory` in `LIMITS`, and a function that waits for a task.
const MiB = 2 ** 20;

export const LIMITS = { recovery: 512 * MiB, hugeSteps: 512 * MiB, smallHeap: 64 * MiB };

const ofMebibytes = (rl, size) => rl.empty((size * MiB) / 4);
const peak = (rl) => Math.round(rl.memoryStats().peakBytes / MiB);
const held = (rl) => Math.round(rl.memoryStats().allocatedBytes / MiB);

export const SCENARIOS = {
  async recovery(rl, turn) {
    async function greedy() {
      const tensors = [];
      for (;;) {
        tensors.push(ofMebibytes(rl, 4));
        await turn();
      }
    }
    const { code } = await greedy().catch((error) => error);
    for (let request = 0; request < 200; request++) {
      await turn();
      ofMebibytes(rl, 8);
    }
    return code;
  },

  async scopedViews(rl, turn) {
    const pixels = new Float32Array(3 * 640 * 640).fill(0.5);
    for (let frame = 0; frame < 600; frame++) {
      rl.scope(() => {
        const t = rl.empty(3, 640, 640);
        t.data.set(pixels);
        return t.mean().item();
      });
      await turn();
    }
    return peak(rl);
  },

  async hugeSteps(rl) {
    let steps = 0;
    for await (const _ of new rl.data.DataLoader(new rl.data.TensorDataset(rl.ones(30)))) {
      ofMebibytes(rl, steps++ % 3 ? 130 : 300);
    }
    return steps;
  },

  async smallHeap(rl) {
    const x = ofMebibytes(rl, 9).fill_(1);
    let sum = 0;
    for (let step = 0; step < 40; step++) {
      sum = x.add(1).mul(2).mean().item();
      await rl.collect();
    }
    return sum;
  },

  async droppedLater(rl, turn) {
    const tensors = [];
    for (let i = 0; i < 20; i++) {
      tensors.push(ofMebibytes(rl, 8));
      await turn();
    }
    const view = tensors[0].data.fill(7).subarray(5);
    tensors.length = 0;
    await rl.collect();
    ofMebibytes(rl, 8).zero_().dispose();
    return [held(rl), view[0]];
  },

  async idle(rl, turn) {
    let turned = false;
    turn().then(() => {
      turned = true;
    });
    for (let step = 0; step < 1000; step++) {
      rl.ones(4);
      await rl.collect();
    }
    return turned;
  },
};

export const EXPECTED = {
  recovery: (code) => code === 'OUT_OF_MEMORY',
  scopedViews: (mebibytes) => mebibytes < 600,
  hugeSteps: (steps) => steps === 30,
  smallHeap: (mean) => mean === 4,
  droppedLater: ([mebibytes, value]) => mebibytes === 8 && value === 7,
  idle: (turned) => !turned,
};
