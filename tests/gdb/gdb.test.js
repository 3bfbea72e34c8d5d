const { spawnSync } = require('node:child_process');
const { existsSync, mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const ROOT = join(__dirname, '../..');
const folder = mkdtempSync(join(tmpdir(), 'rushlight-gdb-'));
const coreFile = join(folder, 'core');

function gdb(commands, ...files) {
  const steps = commands.flatMap((command) => ['-ex', command]);
  const args = ['-batch', '-nx', '-iex', 'set debuginfod enabled off', ...steps];
  const run = spawnSync('gdb', [...args, 'build/native/crasher', ...files], { cwd: ROOT });
  if (run.error) throw run.error;
  return `${run.stdout}${run.stderr}`;
}

const onCore = (...commands) => gdb(['source tools/gdb/rushlight.py', ...commands], coreFile);

beforeAll(() => {
  expect(gdb(['run', `generate-core-file ${coreFile}`])).toMatch(/received signal SIG(ILL|TRAP)/);
  expect(existsSync(coreFile)).toBe(true);
});
afterAll(() => rmSync(folder, { recursive: true }));

test('lists the tensors and the last ops of a core file', () => {
  const output = onCore('backtrace', 'rushlight-tensors', 'rushlight-ops');
  expect(output).toMatch(/crash \(.*src\/ops\/debug\/crash\.c:\d+/);
  expect(output).toContain('1 - float32 shape=[2, 3] strides=[3, 1]\n2 large int64 shape=[2000]');
  expect(output).toContain('3 turned\\x1b[31m float32 shape=[3, 2] strides=[1, 3]');
  expect(output).toContain('transpose [2, 3]\ncrash\n');
});

test('prints a tensor by id, name or expression', () => {
  const output = onCore(
    'rushlight-tensor 3',
    'rushlight-tensor large',
    'frame function main',
    'rushlight-tensor base',
    'rushlight-tensor missing',
  );
  expect(output).toContain('[[0.5, 3.5],\n [1.5, 4.5],\n [2.5, 5.5]]');
  expect(output).toContain('[0, -1, -2, ..., -1997, -1998, -1999]');
  expect(output).toContain('[[0.5, 1.5, 2.5],\n [3.5, 4.5, 5.5]]');
  expect(output).toContain("missing is not a tensor's id or name");
});
