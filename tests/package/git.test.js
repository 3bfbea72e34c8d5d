const { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { ROOT, inApp, npmInstall, run, trained } = require('./support');

const BUILD_MS = 900_000;

const folder = mkdtempSync(join(tmpdir(), 'rushlight-git-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

// The working tree is committed to a repository of its own, so that edits are tested too.
async function commitCheckout(repository) {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const { stdout } = await run('git', list, { cwd: ROOT });
  for (const file of stdout.split('\0')) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(repository, file));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '--quiet', '-m', 'Test']]) {
    await run('git', args, { cwd: repository });
  }
}

test(
  'installed from a git URL, the package builds itself and trains',
  async () => {
    const [repository, cwd] = [join(folder, 'repository'), join(folder, 'app')];
    await commitCheckout(repository);
    mkdirSync(cwd);
    for (const file of ['node.mjs', 'train.mjs', 'public']) {
      cpSync(inApp(file), join(cwd, file), { recursive: true });
    }
    writeFileSync(join(cwd, 'package.json'), '{"private": true}');
    await npmInstall(`git+file://${repository}`, { cwd, timeout: BUILD_MS });

    for (const file of ['types/index.d.mts', 'browser/core-relaxed.mjs', 'node/core-relaxed.js']) {
      expect(existsSync(join(cwd, 'node_modules/rushlight/dist', file))).toBe(true);
    }
    const { stdout } = await run(process.execPath, ['node.mjs'], { cwd });
    expect(JSON.parse(stdout)).toEqual(trained(2));
  },
  BUILD_MS,
);
