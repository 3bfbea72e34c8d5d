const { readFileSync } = require('node:fs');
const { availableParallelism } = require('node:os');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');

const CORE = join(__dirname, '../../build/core-simd128.wasm');
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });

let rl;
beforeEach(() => {
  jest.resetModules();
  rl = require('rushlight');
});
afterEach(() => jest.restoreAllMocks());

test('first use starts one thread, and init then changes only the threads', async () => {
  const x = rl.ones(3);
  expect(rl.info()).toMatchObject({ threads: 1, version: require('../../package.json').version });
  await rl.init();
  expect(rl.info().threads).toBe(Math.min(8, availableParallelism()));
  for (const change of [{ maxMemory: 2 ** 26 }, { wasm: CORE }, { workerUrl: 'worker.mjs' }]) {
    const refusal = failure('INIT', `${Object.keys(change)} cannot change`);
    await expect(rl.init(change)).rejects.toMatchObject(refusal);
  }
  await rl.init({ threads: 1 });
  expect(x.sum().item()).toBe(3);
});

test('concurrent and repeated calls share one runtime and apply in order', async () => {
  const options = { maxMemory: 2 ** 26, relaxedSimd: false };
  const first = rl.init({ ...options, threads: 2 }).then(() => rl.ones(2));
  const [x] = await Promise.all([first, rl.init({ ...options, threads: 1 }), rl.init()]);
  expect([x.sum().item(), rl.info().threads, rl.info().simd]).toEqual([2, 1, 'simd128']);
});

test.each([
  ['bytes', () => readFileSync(CORE)],
  ['an ArrayBuffer', () => new Uint8Array(readFileSync(CORE)).buffer],
  ['a Module', () => new WebAssembly.Module(readFileSync(CORE))],
  ['a URL', () => pathToFileURL(CORE)],
  ['a path', () => CORE],
])('wasm may be %s', async (_, source) => {
  const wasm = source();
  await rl.init({ wasm, threads: 1 });
  await rl.init({ wasm });
  expect([rl.ones(4).sum().item(), rl.info().simd]).toEqual([4, 'simd128']);
});

test('a failed init can be tried again', async () => {
  const emptyModule = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);
  for (const [options, code, message] of [
    [{ threads: 0 }, 'INVALID_ARGUMENT', /threads/],
    [{ thread: 2 }, 'INVALID_ARGUMENT', /known ones are threads/],
    [{ relaxedSimd: 'no' }, 'INVALID_ARGUMENT', /relaxedSimd/],
    [{ maxMemory: 1000 }, 'INVALID_ARGUMENT', /maxMemory/],
    [{ workerUrl: 3 }, 'INVALID_ARGUMENT', /workerUrl/],
    [{ wasm: 3 }, 'INVALID_ARGUMENT', /wasm/],
    [{ wasm: emptyModule }, 'INIT', /not a rushlight core/],
    [{ wasm: emptyModule.subarray(1) }, 'INIT', /cannot load/],
    [{ wasm: `${CORE}.absent` }, 'INIT', /ENOENT/],
  ]) {
    await expect(rl.init(options)).rejects.toMatchObject(failure(code, message));
  }
  await rl.init({ threads: 1 });
  expect(rl.ones(2).sum().item()).toBe(2);
});

test('a host without workers gives one thread and one warning', async () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  jest.spyOn(require('node:worker_threads'), 'Worker').mockImplementation(() => {
    throw new Error('not allowed');
  });
  await rl.init();
  expect(warn).not.toHaveBeenCalled();
  await rl.init({ threads: 4 });
  await rl.init({ threads: 2 });
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/1 thread, not 4.*not allowed/)]]);
  expect([rl.info().threads, rl.ones([1e6]).sum().item()]).toEqual([1, 1e6]);
});

describe('a host that refuses large memories', () => {
  const { Memory } = WebAssembly;
  const refuseAbove = (bytes) =>
    jest.spyOn(WebAssembly, 'Memory').mockImplementation((limits) => {
      if (limits.maximum * 65536 > bytes) throw new RangeError('Out of memory');
      return new Memory(limits);
    });

  test('gets a smaller one', async () => {
    refuseAbove(600e6);
    await rl.init({ threads: 1 });
    expect(rl.empty([400e6], { dtype: 'uint8' }).numel()).toBe(400e6);
    expect(() => rl.empty([50e6])).toThrow(expect.objectContaining({ code: 'OUT_OF_MEMORY' }));
    expect(rl.ones(2).sum().item()).toBe(2);
  });

  test('gets an INIT error if it refuses them all', async () => {
    refuseAbove(0);
    await expect(rl.init()).rejects.toMatchObject(failure('INIT', /cannot reserve/));
  });
});
