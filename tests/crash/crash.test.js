const { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const rl = require('rushlight');
const { expectError } = require('../support');
const { crashAndRecover, expectedSummary, expectWabtAccepts, KINDS } = require('./scenarios');

const crash = (kind) => expectError(() => rl.debug.crash({ kind }), 'CRASH', /reset\(\)/);

beforeAll(() => rl.init({ threads: 2, maxMemory: 2 ** 28 }));
afterEach(() => rl.reset());
afterAll(() => rl.init({ threads: 1 }));

test.each(KINDS)('%s gives a dump that reads back, and training works after it', async (kind) => {
  const { summary, bytes } = await crashAndRecover(rl, kind);
  expect(summary).toEqual(expectedSummary(kind));
  await expectWabtAccepts(bytes);
});

test('an unknown kind is refused without a crash', () => {
  expectError(() => rl.debug.crash({ kind: 'gently' }), 'INVALID_ARGUMENT', /stackOverflow/);
  expect(rl.ones(2).sum().item()).toBe(2);
});

test('older tensors stay dead after a reset, which keeps the dump and the settings', async () => {
  const old = rl.tensor([1, 2]);
  const error = crash();
  expectError(() => old.tolist(), 'CRASH');
  expect(Buffer.compare(rl.debug.coreDump(), error.coreDump())).toBe(0);
  await rl.reset();
  expectError(() => old.add(1), 'DISPOSED', /crash/);
  old.dispose();
  expect(rl.memoryStats().liveTensors).toBe(0);
  expect(rl.debug.readCoreDump(error.coreDump()).tensors.map((t) => t.shape)).toEqual([[2]]);
  expectError(() => rl.empty([2 ** 27]), 'OUT_OF_MEMORY');
});

test('a crash inside a custom gradient stops the backward pass around it', () => {
  class Faulty extends rl.autograd.Function {
    static forward = (_, x) => x.clone();
    static backward = () => rl.debug.crash();
  }
  const loss = Faulty.apply(rl.ones([2], { requiresGrad: true })).sum();
  expect(expectError(() => loss.backward(), 'CRASH').op).toBe('crash');
});

test('the record has the last 32 outermost ops, with shapes', () => {
  const x = rl.ones([2, 3], { requiresGrad: true });
  for (let i = 0; i < 40; i++) x.neg();
  x.mul(rl.ones([3], { dtype: 'float64' }))
    .sum()
    .backward();
  const { recentOps, reason, op } = rl.debug.readCoreDump(rl.debug.coreDump());
  expect([reason, op, recentOps.length, recentOps[0].name]).toEqual(['requested', null, 32, 'neg']);
  const inputs = { shapes: [[2, 3], [3]], dtypes: ['float32', 'float64'] };
  expect(recentOps).toContainEqual({ name: 'mul', phase: 'forward', ...inputs });
  expect(recentOps).toContainEqual({ name: 'MulBackward', phase: 'backward', ...inputs });
});

test('with one thread, the worker kind faults on the calling one', async () => {
  await rl.init({ threads: 1 });
  expect(crash('worker').message).toContain('(stack overflow)');
});

describe('RUSHLIGHT_COREDUMP_DIR', () => {
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-dumps-'));
  afterEach(() => delete process.env.RUSHLIGHT_COREDUMP_DIR);
  afterAll(() => rmSync(folder, { recursive: true }));

  test('makes a private file with the same bytes, and without it there is none', async () => {
    expect(crash().dumpPath).toBe(null);
    await rl.reset();
    process.env.RUSHLIGHT_COREDUMP_DIR = join(folder, 'new');
    const error = crash();
    expect(readdirSync(join(folder, 'new'))).toHaveLength(1);
    expect(Buffer.compare(readFileSync(error.dumpPath), error.coreDump())).toBe(0);
    expect(error.stack).toContain(error.dumpPath);
    expect(statSync(error.dumpPath).mode & 0o077).toBe(0);
  });

  test('a folder that cannot be made does not hide the crash', () => {
    process.env.RUSHLIGHT_COREDUMP_DIR = join(__filename, 'dumps');
    expect(crash().stack).toMatch(/Writing the dump failed.*ENOTDIR/);
  });
});
