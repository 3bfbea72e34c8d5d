const { spawnSync } = require('node:child_process');
const {
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const rl = require('rushlight');
const { fixturePath, safetensorsFile } = require('../io/support');
const { expectError } = require('../support');

const ROOT = join(__dirname, '../..');
const CLI = join(ROOT, require('../../package.json').bin.rushlight);
const folder = mkdtempSync(join(tmpdir(), 'rushlight-cli-'));
const HOSTILE = 'a\x1b[2J\x9b\n\u202eb';

const run = (...args) =>
  spawnSync(process.execPath, [CLI, ...args], { cwd: folder, encoding: 'utf8' });
const output = (...args) => {
  const { status, stdout, stderr } = run('inspect', ...args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
};

beforeAll(async () => {
  const turned = rl.tensor([1, 2, 3, 4, 5, Number.NaN], { shape: [2, 3] }).t();
  const flags = rl.tensor([true, false]);
  await rl.save({ model: { 'fc.weight': turned }, step: 3 }, join(folder, 'run.safetensors'));
  [turned.name, flags.name] = ['turned', HOSTILE];
  const dump = expectError(() => rl.debug.crash(), 'CRASH').coreDump();
  writeFileSync(join(folder, 'dump'), dump);
  writeFileSync(join(folder, 'cut'), dump.subarray(0, 5000));
  await rl.reset();
});
afterAll(() => rmSync(folder, { recursive: true }));

test('prints the reason, frames, recent ops and tensors', () => {
  const text = output('dump');
  expect(text).toMatch(/Reason: +unreachable\nOp: +crash\n/);
  expect(text).toMatch(/main +crash +0x\w+\n/);
  expect(text).toMatch(/\n {2}t +float32 \[2, 3\]\n/);
  expect(text).toMatch(/\d+ +turned +float32 +\[3, 2\] +\[1, 3\] +program/);
  expect(text).toContain('a\\u001b[2J\\u009b\\n\\u202eb');
});

test('JSON keeps a name exactly, in plain characters', () => {
  const text = output('dump', '--json');
  expect(text).toMatch(/^[ -~]+\n$/);
  const { op, tensors } = JSON.parse(text);
  const { id } = tensors.find(({ name }) => name === HOSTILE);
  expect(op).toBe('crash');
  expect(output('dump', '--tensor', `${id}`)).toMatch(/^[ -~]+: bool \[2\]\n\[ true, false\]\n$/);
});

test('prints and saves one tensor', async () => {
  expect(output('dump', '--tensor', 'turned')).toMatch(
    /\[\[ +1, +4\],\n \[ +2, +5\],\n \[ +3, NaN/,
  );
  const { values } = JSON.parse(output('dump', '--tensor', 'turned', '--json'));
  expect(values).toEqual([1, 4, 2, 5, 3, 'NaN']);
  output('dump', '--tensor', 'turned', '--save', 'turned.npy');
  const saved = await rl.load(join(folder, 'turned.npy'));
  expect([saved.shape, saved.tolist().flat()]).toEqual([[3, 2], values.map(Number)]);
  expect(JSON.parse(output('turned.npy', '-t', '0', '--json')).values).toEqual(values);
});

test('lists a weights file', () => {
  expect(output('run.safetensors')).toMatch(/model\.fc\.weight +float32 +\[3, 2\]/);
  expect(output('run.safetensors', '--tensor', 'model.fc.weight')).toMatch(/\[ +2, +5\]/);
});

test.each([
  ['a lone tensor', () => rl.tensor([7]), 'value'],
  ['a path that two tensors share', () => ({ 'a.b': rl.ones(1), a: { b: rl.tensor([7]) } }), '1'],
  ['an empty key', () => ({ a: rl.ones(1), '': { b: rl.tensor([7]) } }), '.b'],
  ['a typed array', () => ({ a: rl.ones(1), b: Uint16Array.of(7) }), 'b'],
])('finds %s in a checkpoint', async (_, make, key) => {
  await rl.save(make(), join(folder, 'odd.safetensors'));
  expect(JSON.parse(output('odd.safetensors', '-t', key, '--json')).values).toEqual([7]);
});

test.each(['zip2.pt', 'legacy4.pt'])('lists %s, and shows its views and half precision', (name) => {
  const path = fixturePath(`torch/${name}`);
  expect(output(path)).toMatch(/dtypes\.bfloat16 +bfloat16 +\[2, 3\]/);
  expect(output(path, '-t', 'views.part')).toMatch(/\[ *12, +14, +16\]/);
  output(path, '-t', 'dtypes.bfloat16', '-o', 'half.npy');
  expect(JSON.parse(output('half.npy', '-t', '0', '--json')).values[1]).toBe(-0.66796875);
});

test('lists shards, their metadata, and tensors that cannot be loaded', async () => {
  await rl.save({ a: rl.tensor([7]) }, join(folder, 'shard.safetensors'), {
    metadata: { by: 'me' },
  });
  writeFileSync(join(folder, 'index.json'), '{"weight_map": {"a": "shard.safetensors"}}');
  expect(output('index.json')).toMatch(/by +me\n.*a +float32 +\[1\]/s);
  expect(output('index.json', '-t', 'a')).toMatch(/\[7\]/);
  expect(output(fixturePath('torch/mixed.npz'))).toMatch(/labels +<U1 +\[2\]/);
});

test("checks an archive's checksum before it prints a tensor", () => {
  const bytes = Buffer.from(rl.io.encode({ a: rl.tensor(Buffer.from('intact')) }, 'npz'));
  bytes.write('broken', bytes.indexOf('intact'));
  writeFileSync(join(folder, 'damaged.npz'), bytes);
  expect(run('inspect', 'damaged.npz', '-t', 'a').stderr).toMatch(/fails its checksum/);
});

test('prints one tensor of a file that would not fit the memory', () => {
  const path = join(folder, 'large.safetensors');
  const header = {
    small: { dtype: 'U8', shape: [1], data_offsets: [0, 1] },
    large: { dtype: 'U8', shape: [2 ** 32], data_offsets: [1, 2 ** 32 + 1] },
  };
  const start = Buffer.concat([safetensorsFile(header, 0), Buffer.of(7)]);
  writeFileSync(path, start);
  // The rest is a hole, which takes no space.
  truncateSync(path, start.length + 2 ** 32);
  expect(output(path, '-t', 'small')).toBe('small: uint8 [1]\n[7]\n');
});

test.each([
  [0, /Usage: rushlight inspect/, '--help'],
  [1, /truncated or corrupt/, 'inspect cut'],
  [1, /no such file/, 'inspect absent'],
  [1, /no tensor 'absent'/, 'inspect dump --tensor absent'],
  [2, /unknown command 'expect'/, 'expect dump'],
  [2, /--colour/, 'inspect dump --colour'],
  [2, /--save needs --tensor/, 'inspect dump --save a.npy'],
])('exits with %d and says %s', (code, message, args) => {
  const { status, stdout, stderr } = run(...args.split(' '));
  expect([status, code ? stderr : stdout]).toEqual([code, expect.stringMatching(message)]);
});

test('a heap of nearly 4 GiB is dumped to a file', () => {
  const bytes = 2 ** 32 - 3 * 2 ** 20;
  const dumps = join(folder, 'large');
  const script = `const rl = require('rushlight');
    const filler = [0, 1].map(() => rl.empty([${bytes / 2}], { dtype: 'uint8' }));
    const high = rl.arange(5000).index('::-2000');
    high.name = 'high';
    rl.debug.crash();`;
  const env = { RUSHLIGHT_COREDUMP_DIR: dumps };
  const { stderr } = spawnSync(process.execPath, ['-e', script], { cwd: ROOT, env });
  expect(`${stderr}`).toContain('The dump is in');
  const file = join(dumps, readdirSync(dumps)[0]);
  expect(statSync(file).size).toBeGreaterThan(bytes);
  expect(JSON.parse(output(file, '-t', 'high', '--json')).values).toEqual([4999, 2999, 999]);
});
