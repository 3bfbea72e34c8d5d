const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { seededRandom } = require('../support');
const { ROOT, temporaryFolder } = require('../training/run-node');
const { build, bytesOf, message, TYPES } = require('./build');

const fixture = (name) => join(__dirname, '../fixtures/onnx', name);
const folder = temporaryFolder();

function write(name, bytes) {
  const path = join(folder, name);
  fs.mkdirSync(join(path, '..'), { recursive: true });
  fs.writeFileSync(path, bytes);
  return path;
}

// Collection may free other tests' tensors meanwhile, so memory may shrink.
async function expectRefusal(source, text, code = 'FORMAT') {
  const before = rl.memoryStats().allocatedBytes;
  const error = await onnx.load(source).then(
    () => null,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(rl.RushlightError);
  expect([error.code, error.message]).toEqual([code, expect.stringMatching(text)]);
  expect(rl.memoryStats().allocatedBytes).toBeLessThanOrEqual(before);
}

describe('a bad file', () => {
  const nested = (depth) => ({
    nodes: [
      depth
        ? ['y = If x', { then_branch: nested(depth - 1), else_branch: { outputs: ['x'] } }]
        : 'y = Not x',
    ],
  });
  const withWeight = (w) => ({ nodes: ['y = Add good w'], weights: { good: rl.ones(99), w } });

  test.each([
    [
      'unknown operators',
      () => ({ nodes: ['a = Frob x', 'b = com.acme.Relu a', 'c = Frob b', 'y = Linear c'] }),
      /not supported: Frob, Linear, com.acme.Relu$/,
    ],
    [
      'an operator from before its present meaning',
      () => ({ opset: 4, nodes: ['y = Reshape x'] }),
      /Reshape \(opset 4\)/,
    ],
    ['an opset to come', () => ({ opset: 99, nodes: ['y = Relu x'] }), /Relu \(opset 99\)/],
    [
      'an unknown attribute',
      () => ({ opset: 6, nodes: [['y = Add x x', { broadcast: 1 }]] }),
      /Add 'make_y': .*"broadcast"/,
    ],
    [
      'an attribute of the wrong type',
      () => ({ nodes: [['y = Softmax x', { axis: 'last' }]] }),
      /axis must be an integer/,
    ],
    ['a cycle', () => ({ nodes: ['a = Add x y', 'y = Relu a'] }), /cycle/],
    ['a value that nothing makes', () => ({ nodes: ['y = Relu z'] }), /'z' is read/],
    ['a value that is made twice', () => ({ nodes: ['y = Relu x', 'y = Neg x'] }), /made twice/],
    ['too few inputs', () => ({ nodes: ['y = Add x'] }), /input 1 is missing/],
    ['too many inputs', () => ({ nodes: ['y = Relu x x'] }), /too many/],
    ['a missing branch', () => ({ nodes: ['y = If x'] }), /then_branch must be a graph/],
    ['deep nesting', () => nested(200), /nest more than/],
    [
      'too few bytes',
      () => withWeight({ 1: 3, 2: TYPES.float32, 9: Buffer.alloc(8) }),
      /'w' is float32 \[3\].* has 8/,
    ],
    ['a huge size', () => withWeight({ 1: [2 ** 40, 2 ** 40], 2: TYPES.float32 }), /'w'.* has 0/],
    ['a negative size', () => withWeight({ 1: -1, 2: TYPES.float32 }), /shape of the tensor 'w'/],
    [
      'strings',
      () => ({ inputs: ['x string'], nodes: ['y = Identity x'] }),
      /'x' has the type string/,
    ],
  ])('with %s is refused', (_, graph, text) => expectRefusal(build(graph()), text));

  test('that is something else is named for what it is', async () => {
    await expectRefusal(Buffer.from('<!doctype html><title>Sign in</title>'), /HTML page/);
    await expectRefusal(Buffer.from('version https://git-lfs.github.com/spec/v1\n'), /Git LFS/);
    await expectRefusal(join(folder, 'absent.onnx'), /absent\.onnx/, 'IO');
  });

  test('that is cut short is refused, wherever the cut', async () => {
    const file = fs.readFileSync(fixture('model.onnx'));
    for (let end = 0; end < file.length; end += 3) await expectRefusal(file.subarray(0, end), /./);
  });

  test('with random damage loads and runs, or fails cleanly', async () => {
    const random = seededRandom(Number(process.env.SEED ?? 1));
    const below = (count) => Math.floor(random() * count);
    const files = ['block-torchscript.onnx', 'block-dynamo.onnx'].map((name) =>
      fs.readFileSync(fixture(name)),
    );
    const inputs = { x: rl.ones(1, 2, 8), mask: rl.ones(1, 1, 1, 2) };
    const before = rl.memoryStats().allocatedBytes;
    const outcomes = new Set();
    for (let i = 0; i < Number(process.env.CALLS ?? 600); i++) {
      const file = Buffer.from(files[i % 2]);
      for (let left = 1 + below(2); left; left--)
        file[below(file.length)] = below(i % 3 ? 256 : 12);
      let model;
      try {
        model = await onnx.load(file);
        rl.scope(() => void model.forward(inputs));
        model.export();
        outcomes.add('ran');
      } catch (error) {
        if (!(error instanceof rl.RushlightError) || error.code === 'CRASH') throw error;
        outcomes.add(model ? 'failed to run' : error.code);
      }
      model?.dispose();
    }
    expect([...outcomes].sort()).toEqual(['FORMAT', 'failed to run', 'ran']);
    expect(rl.memoryStats().allocatedBytes).toBeLessThanOrEqual(before);
  }, 600_000);
});

test('a chain of 20,000 nodes in the wrong order loads', async () => {
  const nodes = Array.from(
    { length: 20000 },
    (_, i) => `${i ? `v${i}` : 'y'} = Neg ${i < 19999 ? `v${i + 1}` : 'x'}`,
  );
  const model = await onnx.load(build({ nodes }));
  expect(model.forward({ x: rl.tensor(3) }).y.item()).toBe(3);
}, 30_000);

describe('external data', () => {
  const data = () => bytesOf(rl.tensor([9, 1, 2]));
  const modelWith = (location, offset = '4') => {
    const entries = Object.entries({ location, offset, length: '8' }).map(([key, value]) =>
      message({ 1: key, 2: value }),
    );
    return build({
      nodes: ['y = Add x w'],
      weights: { w: { 1: 2, 2: TYPES.float32, 13: entries, 14: 1 } },
    });
  };
  const run = async (source, options) =>
    (await onnx.load(source, options)).forward({ x: rl.ones(2) }).y.tolist();

  test('is found beside the model, and comes inside its export', async () => {
    write('a b/sub/w #1.bin', data());
    const path = write('a b/model.onnx', modelWith('sub/w #1.bin'));
    expect(await run(path)).toEqual([2, 3]);
    expect(await run(pathToFileURL(path))).toEqual([2, 3]);
    expect(await run((await onnx.load(path)).export())).toEqual([2, 3]);
  });

  test('is found in a cache that links both files to one folder', async () => {
    fs.mkdirSync(join(folder, 'snapshot'));
    fs.symlinkSync(write('blobs/1', modelWith('w.bin')), join(folder, 'snapshot/model.onnx'));
    fs.symlinkSync(write('blobs/2', data()), join(folder, 'snapshot/w.bin'));
    expect(await run(join(folder, 'snapshot/model.onnx'))).toEqual([2, 3]);
  });

  test('is fetched from beside a URL, with the headers and progress', async () => {
    const files = { '/m/model.onnx': modelWith('w #1.bin'), '/m/w%20%231.bin': data() };
    const server = createServer(({ url, headers }, response) => {
      response.statusCode = headers['x-key'] === 'open' ? 200 : 403;
      response.end(files[url]);
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    try {
      const url = `http://127.0.0.1:${server.address().port}/m/model.onnx`;
      const loaded = [];
      const options = {
        headers: { 'x-key': 'open' },
        onProgress: (progress) => loaded.push(progress.loaded),
      };
      expect(await run(url, options)).toEqual([2, 3]);
      expect(loaded.at(-1)).toBe(Buffer.concat(Object.values(files)).length);
      await expect(
        onnx.load(url, { ...options, signal: AbortSignal.abort() }),
      ).rejects.toMatchObject({ name: 'AbortError' });
      await expectRefusal(url, /403/, 'IO');
    } finally {
      server.close();
      server.closeAllConnections();
    }
  });

  test("cannot lie outside the model's folder", async () => {
    const outside = write('outside.bin', data());
    write('inner/model.onnx', '');
    fs.symlinkSync(outside, join(folder, 'inner/link.bin'));
    for (const location of [
      '../outside.bin',
      '..\\outside.bin',
      outside,
      `${pathToFileURL(outside)}`,
      'link.bin',
      '',
    ]) {
      await expectRefusal(
        write('inner/model.onnx', modelWith(location)),
        /outside the model's folder/,
      );
    }
  });

  test('must be there, whole', async () => {
    write('short/w.bin', data());
    await expectRefusal(write('short/model.onnx', modelWith('w.bin', '8')), /needs bytes 8 to 16/);
    await expectRefusal(write('short/model.onnx', modelWith('gone.bin')), /gone\.bin/, 'IO');
    await expectRefusal(modelWith('w.bin'), /from a path or a URL/);
  });
});

test('rushlight inspect lists inputs, outputs, weights and unsupported operators', () => {
  const graph = {
    inputs: ['x float32 batch 3'],
    nodes: ['a = Frob\x1b x', 'y = Add a w'],
    weights: { w: rl.ones(3) },
  };
  const cli = join(ROOT, require('../../package.json').bin.rushlight);
  const inspect = (...args) =>
    spawnSync(process.execPath, [cli, 'inspect', ...args], { encoding: 'utf8' });
  const path = write('inspect.onnx', build(graph));
  expect(inspect(path).stdout).toMatch(
    /Inputs:\n +x +float32 +\[batch, 3\]\n\nOutputs:\n +y .*\n\nWeights:\n +w +float32 +\[3\]\n\nUnsupported operators:\n +Frob\\u001b\n$/,
  );
  expect(JSON.parse(inspect(path, '--json').stdout)).toMatchObject({
    opset: 17,
    unsupported: ['Frob\x1b'],
  });
  expect(inspect(write('cut.onnx', build(graph).subarray(0, 30)))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/truncated/),
  });
});
