// Packs the checkout and installs the tarball in a copy of app/, in a temporary folder.
const { cpSync, mkdtempSync, realpathSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { buildSync } = require('esbuild');
const { name, version } = require('../../package.json');
const { ROOT, npmInstall, run } = require('./support');

module.exports = async () => {
  const app = realpathSync(mkdtempSync(join(tmpdir(), 'rushlight-app-')));
  process.env.APP = app;
  process.env.TARBALL = join(app, `${name}-${version}.tgz`);
  cpSync(join(__dirname, 'app'), app, { recursive: true });
  writeFileSync(join(app, 'package.json'), '{"private": true}');
  buildSync({
    entryPoints: [join(app, 'train.mjs')],
    format: 'cjs',
    outfile: join(app, 'train.cjs'),
  });
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', app], { cwd: ROOT });
  await npmInstall(process.env.TARBALL);
};
