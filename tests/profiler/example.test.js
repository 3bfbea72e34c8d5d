const { execFileSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

test('the classifier with --profile prints the table and writes a trace', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'rushlight-profile-'));
  try {
    const script = join(__dirname, '../../examples/fashion-mnist/train.mjs');
    const output = execFileSync(process.execPath, [script, '--profile', '--epochs', '1'], { cwd });
    expect(output.toString()).toMatch(/Self CPU.*GFLOP\/s[\s\S]* conv2d .* 10 /);
    const { traceEvents } = JSON.parse(readFileSync(join(cwd, 'trace.json')));
    expect(traceEvents.filter(({ name }) => name.startsWith('ProfilerStep#'))).toHaveLength(5);
  } finally {
    rmSync(cwd, { recursive: true });
  }
});
