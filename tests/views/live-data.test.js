const { execFileSync } = require('node:child_process');
const rl = require('rushlight');
const { expectError } = require('../support');

// A process of its own can force collections, and takes its grown heap with it.
function runAlone(scenario) {
  const script = `(${scenario})(require('rushlight')).then((r) => console.log(JSON.stringify(r)))`;
  return JSON.parse(execFileSync(process.execPath, ['--expose-gc', '-e', script]));
}

test('data and from share the memory of the tensor', () => {
  const t = rl.zeros([2, 3]);
  t.data[1] = 5;
  const row = rl.from(t.data.subarray(3), { shape: [3, 1] });
  row.add_(2);
  expect(Array.from(t.data)).toEqual([0, 5, 0, 2, 2, 2]);
  expect([rl.sharesMemory(row, t.index(1)), rl.sharesMemory(row, t.index(0))]).toEqual([
    true,
    false,
  ]);
  expectError(() => t.t().data, 'SHAPE', /not contiguous/);
});

test('from copies an array that lies outside the heap', () => {
  const array = new Float32Array([1, 2]);
  rl.from(array).zero_();
  expect(Array.from(array)).toEqual([1, 2]);
});

test('a view taken before the heap grows by 512 MiB still reads and writes its tensor', () => {
  const seen = runAlone(async (rl) => {
    const t = rl.tensor([1, 2, 3, 4]);
    const [early, reversed, before] = [t.data, t.index('::-1'), rl.memoryStats().heapBytes];
    rl.empty([before + 2 ** 29], { dtype: 'uint8' });
    const late = t.detach().data;
    early[0] = 10;
    reversed.index(0).fill_(40);
    rl.from(early.subarray(1, 2)).fill_(20);
    return {
      grew: rl.memoryStats().heapBytes - before >= 2 ** 29,
      values: [Array.from(early), Array.from(late), t.tolist()].map(String),
      sameBuffer: early.buffer === late.buffer,
      shares: [late, t, late.subarray(1)].map((x) => rl.sharesMemory(early.subarray(0, 1), x)),
    };
  });
  expect(seen).toEqual({
    grew: true,
    values: Array(3).fill('10,20,3,40'),
    sameBuffer: false,
    shares: [true, true, false],
  });
});

test('a subarray of data keeps the storage until it is collected', () => {
  const seen = runAlone(async (rl) => {
    const bytesAfterCollecting = async () => {
      for (let round = 0; round < 5; round++) {
        await new Promise((resolve) => setTimeout(resolve, 1));
        globalThis.gc();
      }
      return rl.memoryStats().allocatedBytes;
    };
    const held = [rl.scope(() => rl.full([1000], 7).data.subarray(10, 12))];
    const whileHeld = await bytesAfterCollecting();
    rl.scope(() => void rl.zeros([1000]));
    const values = Array.from(held.pop());
    return { whileHeld, values, afterwards: await bytesAfterCollecting() };
  });
  expect(seen).toEqual({ whileHeld: 4000, values: [7, 7], afterwards: 0 });
});
