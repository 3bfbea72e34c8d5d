const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const fc = require('fast-check');
const { unzipSync } = require('fflate');
const rl = require('rushlight');
const { expectClose, expectError, expectNoLeak, seededRandom } = require('../support');
const { temporaryFolder } = require('../training/run-node');
const { fixture, fixturePath, plain } = require('./support');

const { decode, encode } = rl.io;
const folder = temporaryFolder();
const inFolder = (name) => path.join(folder, name);

test.each(['version1.npy', 'scalar.npy'])('writes %s as NumPy does, byte for byte', (name) => {
  expect(fixture(name).equals(encode(decode(fixture(name)), { format: 'npy' }))).toBe(true);
});

test('writes an archive that another zip reader opens', () => {
  const archive = encode({ 層: decode(fixture('version1.npy')) }, { format: 'npz' });
  expect(fixture('version1.npy').equals(unzipSync(archive)['層.npy'])).toBe(true);
});

test.each(['safetensors', 'npz'])('%s keeps every dtype, layout and key', async (format) => {
  const grid = rl.tensor([1, 2, 3, 4, 5, 6], { shape: [2, 3], requiresGrad: true });
  const tensors = {
    ...decode(fixture('dtypes.safetensors')),
    ...decode(fixture('odd.safetensors')),
    __metadata__: grid,
    transposed: grid.transpose(0, 1),
    repeated: grid.expand(2, 2, 3),
    row: grid.narrow(0, 1, 1),
  };
  await rl.save(tensors, inFolder(`all.${format}`));
  const loaded = await rl.load(inFolder(`all.${format}`));
  expect(Object.keys(loaded)).toEqual(Object.keys(tensors));
  expect(plain(loaded)).toEqual(plain(tensors));
  expectNoLeak(() => {
    expect(fs.readFileSync(inFolder(`all.${format}`)).equals(encode(tensors, format))).toBe(true);
  });
});

test('any nesting of the allowed values comes back', () => {
  const key = fc.oneof(
    fc.string(),
    fc.constantFrom('a', 'a.a', '0', '__proto__', 'tensor', '\ud800'),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, -0, NaN, -Infinity, '\udc00"', 2n ** 70n),
      fc.double(),
      fc.float32Array().map((values) => rl.tensor(values)),
      fc.oneof(fc.uint16Array(), fc.uint8ClampedArray(), fc.bigUint64Array(), fc.float64Array()),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    ),
  }));
  const comesBack = (given) => expect(plain(decode(encode(given)))).toEqual(plain(given));
  expectNoLeak(() => fc.assert(fc.property(value, comesBack), { seed: 1, numRuns: 300 }));
});

test('a version 1 checkpoint resumes training', async () => {
  const saved = await rl.load(fixturePath('checkpoint-v1.safetensors'));
  expect(saved.extra).toEqual([null, 'grüße', -Infinity, 2n ** 64n, Uint32Array.of(4e9)]);
  const weight = saved.model.weight.requiresGrad_();
  const adam = new rl.optim.Adam([weight]);
  const scheduler = new rl.optim.lrScheduler.StepLR(adam, 9);
  adam.loadStateDict(saved.optimizer);
  scheduler.loadStateDict(saved.scheduler);
  weight.grad = rl.tensor([1, -1]);
  adam.step();
  scheduler.step();
  // Under a constant gradient Adam moves by its rate: [1, 2] by 0.5, and now by 0.25.
  expectClose(weight, [0.25, 2.75]);
  expect(scheduler.getLastLr()).toEqual([0.125]);
});

test('refuses what it cannot store, and says where it is', () => {
  const loop = { list: [] };
  loop.list.push(loop);
  for (const [value, format, message] of [
    [{ a: [1, undefined] }, undefined, /'a.1' is undefined/],
    [{ when: new Date() }, undefined, /'when' is a Date/],
    [{ model: new rl.nn.Linear(1, 1) }, undefined, /save its stateDict\(\)/],
    [loop, undefined, /'list.0' contains itself/],
    [{}, 'npy', /one tensor/],
    [{ a: 1 }, 'npz', /'a' must be a tensor/],
    [{}, 'pt', /format must be/],
  ]) {
    expectError(() => encode(value, { format }), 'INVALID_ARGUMENT', message);
  }
});

test('saves the values as they were at the call, and the last call wins', async () => {
  const saves = rl.scope(() => {
    const tensor = rl.zeros(3);
    return [1, 2, 3].map((value) => {
      const saving = rl.save(tensor.fill_(value), inFolder('order.npy'));
      tensor.fill_(9);
      return saving;
    });
  });
  await Promise.all(saves);
  expect((await rl.load(inFolder('order.npy'))).tolist()).toEqual([3, 3, 3]);
});

test('a save goes through a link, and keeps the permissions', async () => {
  fs.writeFileSync(inFolder('real.npy'), '');
  fs.chmodSync(inFolder('real.npy'), 0o660);
  fs.symlinkSync('real.npy', inFolder('link.npy'));
  await rl.save(rl.ones(1), inFolder('link.npy'));
  expect((await rl.load(inFolder('real.npy'))).item()).toBe(1);
  expect(fs.statSync(inFolder('real.npy')).mode & 0o777).toBe(0o660);
});

test('a failed save leaves the old file and nothing else', async () => {
  const own = fs.mkdtempSync(inFolder('failed-'));
  const file = path.join(own, 'a.safetensors');
  await rl.save({ a: rl.ones(1) }, file);
  for (const [value, target, code] of [
    [{ a: rl.ones(1).expand(2 ** 31) }, file, 'OUT_OF_MEMORY'],
    [{ a: Symbol.iterator }, file, 'INVALID_ARGUMENT'],
    [{}, path.join(own, 'a.pt'), 'INVALID_ARGUMENT'],
    [{}, path.join(own, 'absent/a.npz'), 'IO'],
  ]) {
    await expect(rl.save(value, target)).rejects.toMatchObject({ code });
  }
  expect(fs.readdirSync(own)).toEqual(['a.safetensors']);
  expect((await rl.load(file)).a.tolist()).toEqual([1]);
});

test('a kill during a save leaves the old file or the new one, whole', async () => {
  const file = inFolder('killed.safetensors');
  const script = `
    const rl = require('rushlight');
    (async () => {
      const values = rl.empty(2 ** 20);
      for (let round = 1; ; round++) {
        await rl.save({ round, values: values.fill_(round) }, process.argv[1]);
        console.log(round);
      }
    })();`;
  const random = seededRandom(7);
  for (let kills = 0; kills < 10; kills++) {
    const child = spawn(process.execPath, ['-e', script, file], { stdio: ['ignore', 'pipe', 2] });
    await once(child.stdout, 'data');
    await sleep(random() * 20);
    child.kill('SIGKILL');
    await once(child, 'exit');
    const { round, values } = await rl.load(file);
    expect([values.numel(), values.data.every((value) => value === round)]).toEqual([
      2 ** 20,
      true,
    ]);
  }
});

test.each(['safetensors', 'npz'])('loading %s from a path makes no second copy', async (format) => {
  const [file, bytes] = [inFolder(`large.${format}`), 2 ** 27];
  await rl.scope(() => [rl.save({ x: rl.ones(bytes / 4) }, file)])[0];
  const script = `
    const rl = require('rushlight');
    rl.zeros(1);
    const before = process.memoryUsage.rss();
    let peak = 0;
    const watch = () => (peak = Math.max(peak, process.memoryUsage.rss() - before));
    setInterval(watch, 1).unref();
    rl.load(process.argv[1]).then(() => console.log(watch()));`;
  const peak = Number(execFileSync(process.execPath, ['-e', script, file]));
  expect(peak / bytes).toBeLessThan(1.4);
});
