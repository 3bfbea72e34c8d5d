const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { buildSync } = require('esbuild');
const { ROOT } = require('../training/run-node');

function freshLibrary() {
  jest.resetModules();
  return require('rushlight');
}

test.each([200, 404])('a page of status %d in place of the core is named', async (status) => {
  const server = createServer((_, response) => {
    response.writeHead(status, { connection: 'close' }).end('<!doctype html>');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const wasm = `http://127.0.0.1:${server.address().port}/core.wasm`;
  await expect(
    freshLibrary()
      .init({ wasm })
      .finally(() => server.close()),
  ).rejects.toThrow(wasm);
});

test('rushlight/core.wasm is a core', async () => {
  const rl = freshLibrary();
  await rl.init({ wasm: readFileSync(require.resolve('rushlight/core.wasm')), threads: 1 });
  expect([rl.info().simd, rl.ones(3).sum().item()]).toEqual(['simd128', 3]);
});

test('dataAs gives the live array of the dtype that it names, and of no other', () => {
  const t = freshLibrary().zeros(2);
  t.dataAs('float32')[1] = 5;
  expect(t.tolist()).toEqual([0, 5]);
  expect(() => t.dataAs('int32')).toThrow("the tensor is float32, not 'int32'");
});

test('a shaken bundle drops the layers, and keeps every member of Tensor', () => {
  const contents = `import { init, Tensor, tensor } from 'rushlight';
    await init({ threads: 1, relaxedSimd: false });
    const x = tensor([1, 2], { requiresGrad: true });
    x.mul(x).sum().backward();
    console.log(JSON.stringify([x.grad.tolist(), Object.getOwnPropertyNames(Tensor.prototype).sort()]));`;
  const options = { bundle: true, format: 'esm', write: false, external: ['./core-relaxed.mjs'] };
  const [{ text }] = buildSync({ stdin: { contents, resolveDir: ROOT }, ...options }).outputFiles;
  expect(text).not.toMatch(/MultiheadAttention|RMSprop|DistributedSampler/);
  const output = execFileSync(process.execPath, ['--input-type=module'], { input: text });
  const members = Object.getOwnPropertyNames(freshLibrary().Tensor.prototype).sort();
  expect(JSON.parse(output)).toEqual([[2, 4], members]);
});

test.each([
  ['Safari', (name) => `<?>.wasm-function[${name}]@[wasm code]`],
  ['Bun', (name) => `    at <?>.wasm-function[${name}] (native)`],
])("a crash has the same frames when its trace is worded as %s's", (_, word) => {
  const framesOfCrash = () => {
    const rl = freshLibrary();
    expect(() => rl.debug.crash()).toThrow(rl.CrashError);
    const { frames } = rl.debug.readCoreDump(rl.debug.coreDump());
    return frames.map(({ name, functionIndex }) => ({ name, functionIndex }));
  };
  const frames = framesOfCrash();
  const stack = frames.map(({ name }) => word(name)).join('\n');
  const { Instance } = WebAssembly;
  const spy = jest.spyOn(WebAssembly, 'Instance').mockImplementation((...args) => {
    const call = () => {
      throw Object.assign(new WebAssembly.RuntimeError('Unreachable code'), { stack });
    };
    return { exports: { ...new Instance(...args).exports, call } };
  });
  try {
    expect(frames.length).toBeGreaterThan(1);
    const reworded = framesOfCrash();
    expect(reworded.map(({ name }) => name)).toEqual(frames.map(({ name }) => name));
    expect(reworded[0]).toEqual(frames[0]);
  } finally {
    spy.mockRestore();
  }
});
