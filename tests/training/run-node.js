const { spawn } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const ROOT = join(__dirname, '../..');

/** Runs Node in the project's root. `signal` is sent once the output matches `when`. */
function runNode(args, { when, signal } = {}) {
  const child = spawn(process.execPath, args, { cwd: ROOT });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].on('data', (chunk) => {
      output[name] += chunk;
      if (!child.killed && when?.test(output.stdout)) child.kill(signal);
    });
  }
  return new Promise((resolve) => {
    child.on('close', (status, killedBy) => resolve({ ...output, status: status ?? killedBy }));
  });
}

/** The output of a run that must succeed in silence. */
async function outputOf(...args) {
  const { stdout, ...rest } = await runNode(args);
  expect(rest).toEqual({ status: 0, stderr: '' });
  return stdout;
}

/** A folder that lasts until the end of the test file. */
function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'rushlight-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

module.exports = { outputOf, ROOT, runNode, temporaryFolder };
