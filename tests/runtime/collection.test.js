const { outputOf } = require('../training/run-node');

const run = (body) =>
  outputOf('--input-type=module', '-e', `import * as rl from 'rushlight'; ${body}`);

test.each(['recovery', 'scopedViews', 'hugeSteps', 'smallHeap', 'droppedLater', 'idle'])(
  '%s',
  async (name) => {
    const output = await run(`
    import { EXPECTED, LIMITS, SCENARIOS } from './tests/runtime/collection-scenarios.mjs';
    await rl.init({ maxMemory: LIMITS.${name} });
    const result = await SCENARIOS.${name}(rl, () => new Promise(setImmediate));
    console.log(EXPECTED.${name}(result) ? 'as expected' : result);`);
    expect(output).toBe('as expected\n');
  },
);

test('an op that has to reclaim memory keeps its own arguments', async () => {
  const output = await run(`
    await rl.init({ maxMemory: 2 ** 26 });
    const turn = () => new Promise(setImmediate);
    let wrong = 0;
    for (let step = 0; step < 30; step++) {
      const queue = [rl.full([2 ** 20], step)];
      const junk = Array.from({ length: 11 }, () => rl.empty(2 ** 20));
      for (let i = 0; i < 4; i++) await turn();
      junk.length = 0;
      wrong += queue.pop().repeat(4).ne(step).any().item();
      await turn();
    }
    console.log(wrong);`);
  expect(output).toBe('0\n');
});

test('tensors that outlive collections of young objects do not pile up', async () => {
  const program = `
    const rl = require('rushlight');
    const recent = [];
    (async () => {
      for (let step = 0; step < 2000; step++) {
        recent[step % 8] = rl.empty(2 ** 18);
        globalThis.junk = Array.from({ length: 10 }, () => new Array(5000).fill(0));
        await new Promise(setImmediate);
      }
      console.log(rl.memoryStats().peakBytes / 2 ** 20);
    })();`;
  const peakMiB = Number(await outputOf('--max-semi-space-size=1', '-e', program));
  expect(peakMiB).toBeLessThan(1000);
});

test('a refused request does not shrink what the heap can hold', async () => {
  const output = await run(`
    await rl.init({ maxMemory: 2 ** 27 });
    const fits = (mebibytes) => {
      try {
        return !rl.empty(mebibytes * 2 ** 18).dispose();
      } catch {
        return false;
      }
    };
    console.log([60, 200, 80, 130, 120].map(fits).join());`);
  expect(output).toBe('true,false,true,false,true\n');
});

describe('OUT_OF_MEMORY', () => {
  const messageOf = (body) =>
    run(
      `await rl.init({ maxMemory: 2 ** 26 }); try { ${body} } catch (error) { console.log(error.code, error.message); }`,
    );
  const step = 'x.add(1).mul(2).sum().item()';

  test('for one tensor past the limit, it names the limit and advises no scope', async () => {
    const message = await messageOf('for (let i = 0; i < 9; i++) rl.ones(9); rl.zeros(2 ** 25);');
    expect(message).toMatch(/^OUT_OF_MEMORY .*limit is 64 MiB.*maxMemory/);
    expect(message).not.toMatch(/scope|collect/);
  });

  test('a loop that only awaits promises is told of collect()', async () => {
    const message = await messageOf(
      `const x = rl.ones(2.25e6); for (;;) { ${step}; await Promise.resolve(); }`,
    );
    expect(message).toMatch(/\d+ tensors.* hold \d\d MiB.*settled promise.*rl\.collect\(\)/);
  });

  test('a loop inside one scope is told of inner ones', async () => {
    const message = await messageOf(
      `const x = rl.ones(1e6); rl.scope(() => { for (;;) ${step}; });`,
    );
    expect(message).toMatch(/in open scopes.*rl\.scope\(\) of its own/);
    expect(message).not.toMatch(/collect/);
  });

  test('it says when the free memory is in pieces', async () => {
    const message = await messageOf(`
      const [first, pin] = [rl.empty(7e6), rl.empty(1e6)];
      first.dispose();
      rl.empty(1e7);`);
    expect(message).toMatch(/hold 4 MiB.*in pieces/);
  });

  test('live views are named', async () => {
    const message = await messageOf('for (;;) rl.scope(() => void rl.empty(1e6).data);');
    expect(message).toMatch(/1\d `data` views.*collect/);
    expect(message).not.toMatch(/scope/);
  });
});

test('a short soak', async () => {
  const { served, refused } = JSON.parse(await outputOf('tests/runtime/soak.mjs', '600'));
  expect([served, refused]).toEqual([594, 6]);
});
