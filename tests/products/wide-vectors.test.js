const { spawnSync } = require('node:child_process');
const { readFileSync } = require('node:fs');

const canPair =
  Number.parseInt(process.versions.node, 10) >= 24 &&
  process.platform === 'linux' &&
  /\bavx2\b/.test(readFileSync('/proc/cpuinfo', 'utf8'));

// Products of every tile height, with even and odd numbers of panels and each kind of addend.
const script = (start) => `
  const rl = require(${JSON.stringify(require.resolve('rushlight'))});
  const F = rl.nn.functional;
  (async () => {
    ${start};
    rl.manualSeed(1);
    const hash = require('node:crypto').createHash('sha1');
    const results = [1, 2, 3, 4, 5, 6, 47].map((rows) => rl.randn(rows, 9).matmul(rl.randn(9, 27)));
    for (let round = 0; round < 20; round++) {
      const heads = rl.randn(2, 70, 24);
      results.push(
        F.linear(rl.randn(131, 300), rl.randn(91, 300), rl.randn(91)),
        ...[1, 2].map((stride) => F.conv2d(rl.randn(2, 16, 16, 16), rl.randn(17, 16, 3, 3), rl.randn(17), stride, 1)),
        F.scaledDotProductAttention(heads, heads, heads),
      );
    }
    for (const result of results) hash.update(result.toTypedArray());
    console.log(rl.info().vectorBits, hash.digest('hex'));
  })();`;

function run(start, ...flags) {
  const { stdout, stderr } = spawnSync(process.execPath, [...flags, '-e', script(start)], {
    encoding: 'utf8',
  });
  expect(stderr).toBe('');
  const [bits, digest] = stdout.trim().split(' ');
  return { bits: Number(bits), digest };
}

const init = (options) => `await rl.init(${JSON.stringify({ threads: 2, ...options })})`;

test.each([true, false])('wide vectors change no bit, with relaxedSimd %s', (relaxedSimd) => {
  const plain = run(init({ relaxedSimd }));
  const wide = run(`${init({ relaxedSimd, wideVectors: true })}; await rl.reset()`);
  expect([plain.bits, wide.digest]).toEqual([128, plain.digest]);
  if (process.platform === 'linux') expect(wide.bits).toBe(canPair ? 256 : 128);
});

const flagged = canPair && Number.parseInt(process.versions.v8, 10) < 15 ? test : test.skip;

flagged('a host that was started with the flag gets them unless it declines', () => {
  const flag = '--experimental-wasm-revectorize';
  expect(run('', flag).bits).toBe(256);
  expect(run(init({ wideVectors: false }), flag).bits).toBe(128);
});

flagged('they stay off where the flag is set but the engine does not pair', () => {
  expect(run(init({ wideVectors: true }), '--liftoff-only').bits).toBe(128);
});

// The flag reaches every function that gets hot, and V8 ends the process on some patterns.
flagged.each(['simd128', 'relaxed'])(
  'the engine can pair every function of the %s core',
  (variant) => {
    const path = JSON.stringify(`${__dirname}/../../build/core-${variant}.wasm`);
    const flags = ['--experimental-wasm-revectorize', '--no-liftoff', '--no-wasm-lazy-compilation'];
    const compile = `new WebAssembly.Module(fs.readFileSync(${path}))`;
    const { status, stderr } = spawnSync(process.execPath, [...flags, '-e', compile], {
      encoding: 'utf8',
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  },
);

flagged('this process has them if it has the flag', () => {
  const hasFlag = process.execArgv.some((flag) => flag.endsWith('revectorize'));
  expect(require('rushlight').info().vectorBits).toBe(hasFlag ? 256 : 128);
});
