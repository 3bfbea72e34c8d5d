// Large heaps get a process each, so that the memory goes back to the system.
const { execFileSync } = require('node:child_process');
const rl = require('rushlight');
const { expectNoLeak } = require('../support');

function inNewProcess(fn) {
  const script = `Promise.resolve((${fn})(require('rushlight'))).then((r) => console.log(JSON.stringify(r)))`;
  return JSON.parse(execFileSync(process.execPath, ['-e', script]));
}

test('a tensor above 2 GiB works to its last element, and so do tensors behind it', () => {
  const result = inNewProcess((rl) => {
    const n = 600 * 2 ** 20;
    const big = rl.ones(n);
    big.select(0, -1).fill_(5);
    big.mul_(2);
    const behind = rl.ones(2 ** 20).view(1024, 1024);
    return {
      isHigh: behind.data.byteOffset > 2 ** 31,
      ends: big.asStrided([2], [1 - n], n - 1).tolist(),
      last: [big.data[n - 1], big.argmax().item() === n - 1, big.take(rl.tensor([-1n])).item()],
      sum: Math.abs(big.sum().item() / (2 * n + 8) - 1) < 1e-6,
      byte: big.view('uint8').narrow(0, -1, 1).item(),
      shares: rl.sharesMemory(big, big.data.subarray(n - 1)),
      product: behind.matmul(behind).softmax(1).amax().item(),
    };
  });
  expect(result).toEqual({
    isHigh: true,
    ends: [10, 2],
    last: [10, true, 10],
    sum: true,
    byte: 0x41,
    shares: true,
    product: 1 / 1024,
  });
});

test('a full 4 GiB heap gives a clear error and works again after a free', () => {
  const result = inNewProcess((rl) => {
    const held = [];
    const codes = new Set();
    let message;
    for (const bytes of [2 ** 28, 2 ** 20, 2 ** 12, 1]) {
      try {
        for (;;) held.push(rl.empty(bytes, { dtype: 'uint8' }));
      } catch (error) {
        codes.add(error.code);
        message = error.message;
      }
    }
    const { heapBytes } = rl.memoryStats();
    const top = held.at(-1).name;
    held[0].dispose();
    const works = [held.at(-1).fill_(3).select(0, -1).item(), rl.ones(1000).sum().item()];
    return { codes: [...codes], message, full: heapBytes > 2 ** 32 - 2 ** 21, top, works };
  });
  expect(result).toEqual({
    codes: ['OUT_OF_MEMORY'],
    message: expect.stringMatching(/out of memory.*scope/),
    full: true,
    top: null,
    works: [3, 1000],
  });
});

test('maxMemory limits the heap', () => {
  const result = inNewProcess(async (rl) => {
    await rl.init({ maxMemory: 2 ** 25 });
    try {
      rl.zeros(2 ** 24);
    } catch (error) {
      return [
        error.code,
        rl
          .ones(2 ** 20)
          .sum()
          .item(),
      ];
    }
  });
  expect(result).toEqual(['OUT_OF_MEMORY', 2 ** 20]);
});

test('a graph 100,000 nodes deep runs backward and is released', () => {
  for (const runsBackward of [true, false]) {
    expectNoLeak(() => {
      const x = rl.ones(1, { requiresGrad: true });
      let y = x;
      for (let i = 0; i < 100_000; i++) y = rl.scope(() => y.add(x));
      expect(y.item()).toBe(100_001);
      if (!runsBackward) return;
      y.backward();
      expect(x.grad.item()).toBe(100_001);
    });
  }
});

test('a call may take 100,000 tensors', () => {
  expectNoLeak(() => {
    const x = rl.ones(100_000, { requiresGrad: true });
    rl.stack(x.unbind()).sum().backward();
    expect(x.grad.sum().item()).toBe(100_000);
  });
});
