const { readFileSync } = require('node:fs');
const { buildSync } = require('esbuild');
const { inApp, mainTool, ownTool, run, trained } = require('./support');

const NODES = [process.execPath, process.env.CURRENT_NODE].filter(Boolean);

async function printed(node, ...args) {
  const { stdout, stderr } = await run(node, args);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe.each(NODES)('%s', (node) => {
  test.each(['node.mjs', 'node.cjs'])('%s trains and exits', async (file) => {
    expect(await printed(node, file)).toEqual(trained(2));
  });

  test('import and require are one library, which adds no listener or global', async () => {
    expect(await printed(node, 'footprint.mjs')).toEqual({ added: [], different: [] });
  });

  test.each(['node', require.resolve('jest-environment-jsdom')])('Jest in %s', async (env) => {
    const { stdout } = await run(node, [mainTool('jest'), '--json', `--env=${env}`]);
    expect(JSON.parse(stdout)).toMatchObject({ success: true, numPassedTests: 2 });
  });
});

test.each(['cjs', 'esm'])('a Node bundle in %s format trains', async (format) => {
  const outfile = inApp(`bundled/node.${format === 'esm' ? 'mjs' : 'cjs'}`);
  const options = { bundle: true, platform: 'node', format, outfile };
  expect(buildSync({ entryPoints: [inApp('node.mjs')], ...options }).warnings).toEqual([]);
  expect(await printed(process.execPath, outfile, '0')).toEqual(trained(2));
});

test('the command is installed', async () => {
  await run(process.execPath, ['-e', "r = require('rushlight'); r.save({w: r.ones(3)}, 'w.npz')"]);
  const { stdout } = await run(inApp('node_modules/.bin/rushlight'), ['inspect', 'w.npz']);
  expect(stdout).toMatch(/w\s+float32/);
});

test('there is no dependency and no install script', () => {
  const lock = JSON.parse(readFileSync(inApp('package-lock.json'), 'utf8'));
  expect(Object.keys(lock.packages)).toEqual(['', 'node_modules/rushlight']);
  expect(lock.packages['node_modules/rushlight'].hasInstallScript).toBeUndefined();
});

test('publint finds no fault', async () => {
  const { stdout } = await run(ownTool('publint'), ['run', '--strict', process.env.TARBALL]);
  expect(stdout).not.toMatch(/Errors|Warnings/);
});
