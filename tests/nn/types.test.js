const { spawnSync } = require('node:child_process');
const path = require('node:path');

test('TypeScript accepts ordinary code with no casts, and refuses wrong arguments', () => {
  const tsc = path.join(path.dirname(require.resolve('typescript/package.json')), 'bin/tsc');
  const flags = '--noEmit --strict --skipLibCheck --module node16 --target esnext'.split(' ');
  const { status, stdout } = spawnSync(
    process.execPath,
    [tsc, ...flags, 'types.ts', 'ordinary.ts'],
    {
      cwd: __dirname,
      encoding: 'utf8',
    },
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
}, 60_000);
