const { execFileSync } = require('node:child_process');
const { join } = require('node:path');
const { transformSync } = require('esbuild');
const rl = require('rushlight');
const { computeBits } = require('../crash/scenarios');

const ROOT = join(__dirname, '../..');
const runNode = (args, input) =>
  execFileSync(process.execPath, args, { cwd: ROOT, input, encoding: 'utf8', timeout: 60_000 });

afterAll(() => rl.init({ threads: 1 }));

test('results are bit-identical on any number of threads', async () => {
  const expected = computeBits(rl);
  for (const threads of [2, 5, 3, 1]) {
    await rl.init({ threads });
    expect(rl.info().threads).toBe(threads);
    expect(computeBits(rl)).toEqual(expected);
  }
});

test('ops run while workers are starting', async () => {
  const expected = computeBits(rl);
  const starting = rl.init({ threads: 3 });
  await new Promise(setImmediate);
  expect(computeBits(rl)).toEqual(expected);
  await starting;
});

// Without stack checks V8 never tells a busy thread of the growth, so the race is lost every time.
test('busy workers see memory that has just grown', () => {
  const script = `const rl = require('rushlight');
    const { growWhileWorking } = require('./tests/crash/scenarios');
    rl.init({ threads: 2 }).then(() => console.log(JSON.stringify(growWhileWorking(rl))));`;
  const flags = ['--wasm-enforce-bounds-checks', '--no-wasm-stack-checks'];
  expect(JSON.parse(runNode([...flags, '-e', script]))).toEqual({ mean: 300000, grew: true });
});

test('an idle pool uses no CPU and lets Node exit', () => {
  const script = `import * as rl from 'rushlight';
    import { setTimeout } from 'node:timers/promises';
    await rl.init({ threads: 3 });
    rl.ones([1e6]).sum();
    await setTimeout(400);
    const before = process.cpuUsage();
    await setTimeout(400);
    console.log(rl.info().threads, process.cpuUsage(before).user < 100_000);`;
  expect(runNode(['--input-type=module', '-e', script])).toBe('3 true\n');
});

test('workers start from a minified and transpiled copy of the library', () => {
  const library = require('node:fs').readFileSync(require.resolve('rushlight'), 'utf8');
  const { code } = transformSync(library, { minify: true, keepNames: true, target: 'es2020' });
  const script = `const copy = {};
    const beside = require('node:module').createRequire(require.resolve('rushlight'));
    ((module, require) => { ${code} })(copy, beside);
    copy.exports.init({ threads: 2 }).then(() => console.log(copy.exports.info().threads));`;
  expect(runNode(['-'], script)).toBe('2\n');
});
