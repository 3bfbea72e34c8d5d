const { execFileSync } = require('node:child_process');
const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');

const expectDisposed = (tensor) => expectError(() => tensor.shape, 'DISPOSED', /keep/);

describe('scope', () => {
  test('frees what it made, except what it returns inside containers', () => {
    let lost;
    const kept = rl.scope(() => {
      lost = rl.ones(2);
      return { list: [rl.ones(1)], map: new Map([['a', { deep: rl.ones(3) }]]) };
    });
    expectDisposed(lost);
    expect(kept.list[0].tolist()).toEqual([1]);
    expect(kept.map.get('a').deep.tolist()).toEqual([1, 1, 1]);
  });

  test('hands returned tensors to the enclosing scope', () => {
    expectNoLeak(() => expect(rl.scope(() => rl.scope(() => rl.ones(2))).tolist()).toEqual([1, 1]));
  });

  test('leaves an outer tensor with its owner when it is returned', () => {
    const outer = rl.ones(2);
    rl.scope(() => void rl.scope(() => outer));
    expect(outer.tolist()).toEqual([1, 1]);
  });

  test('frees its tensors when the function throws', () => {
    const before = rl.memoryStats().allocatedBytes;
    const fail = () => rl.ones(100).add(rl.ones(3));
    expectError(() => rl.scope(fail), 'SHAPE', /add: shapes \[100\] and \[3\]/);
    expect(rl.memoryStats().allocatedBytes).toBe(before);
  });

  test('copes with a returned container that holds itself', () => {
    const result = rl.scope(() => {
      const cyclic = { tensor: rl.ones(1) };
      return Object.assign(cyclic, { cyclic });
    });
    expect(result.cyclic.tensor.item()).toBe(1);
  });

  test('refuses async functions, without starting one', () => {
    const started = jest.fn();
    expectError(() => rl.scope(async () => started()), 'INVALID_ARGUMENT', /async/);
    expect(started).not.toHaveBeenCalled();
    expectError(() => rl.scope(() => Promise.resolve()), 'INVALID_ARGUMENT', /async/);
    expectError(() => rl.noGrad(async () => {}), 'INVALID_ARGUMENT', /setGradEnabled/);
  });
});

test('keep takes tensors out of every scope', () => {
  const kept = [];
  rl.scope(() => rl.scope(() => kept.push(rl.keep({ t: rl.ones(2) }))));
  expect(kept[0].t.tolist()).toEqual([1, 1]);
});

test('dispose frees at once, twice is harmless, and views stay valid', () => {
  expectNoLeak(() => {
    const base = rl.arange(4);
    const view = base.narrow(0, 1, 2);
    base.dispose();
    base[Symbol.dispose]();
    expectDisposed(base);
    expectError(() => view.add(base), 'DISPOSED');
    expect(`${base}`).toBe('tensor(<disposed>)');
    expect(view.tolist()).toEqual([1, 2]);
  });
});

test('an op with nothing to do still returns a new handle', () => {
  const t = rl.ones(2);
  t.contiguous().dispose();
  t.to('float32').dispose();
  expect(t.add_(1)).toBe(t);
  expect(t.tolist()).toEqual([2, 2]);
});

test('a graph whose node saves its own result is freed with its tensors', () => {
  expectNoLeak(() => rl.ones(8, { requiresGrad: true }).exp().exp_().sum());
});

test('garbage collection frees dropped tensors once the event loop turns', () => {
  const script = `
    const rl = require('rushlight');
    for (let i = 0; i < 10000; i++) rl.ones(100);
    const before = rl.memoryStats().liveTensors;
    setTimeout(() => {
      gc();
      setTimeout(() => console.log(before, rl.memoryStats().allocatedBytes), 50);
    });`;
  expect(execFileSync(process.execPath, ['--expose-gc', '-e', script]).toString()).toBe(
    '10000 0\n',
  );
});
