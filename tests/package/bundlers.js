// Each builds `entry` into a page in `folder`, with default settings.
const { writeFileSync } = require('node:fs');
const { buildSync } = require('esbuild');
const webpack = require('webpack');
const { inApp, mainTool, run } = require('./support');

function writePage(file, script, type = 'module') {
  const html = `<!doctype html><link rel="icon" href="data:,"><script type="${type}" src="${script}"></script>`;
  writeFileSync(inApp(file), html);
}

async function buildWithWebpack(entry, folder) {
  const options = { mode: 'production', context: inApp(), entry, output: { path: inApp(folder) } };
  const stats = await new Promise((resolve, reject) => {
    webpack(options, (error, result) => (error ? reject(error) : resolve(result)));
  });
  const { errors, warnings } = stats.toJson();
  // webpack's hint about large files counts bytes before gzip.
  const faults = warnings.filter(({ message }) => !/size limit|recommendations/.test(message));
  expect([...errors, ...faults]).toEqual([]);
  writePage(`${folder}/index.html`, 'main.js', 'text/javascript');
}

function buildWithEsbuild(entry, folder, settings = {}) {
  const options = { bundle: true, outdir: inApp(folder), logLevel: 'silent', ...settings };
  expect(buildSync({ entryPoints: { main: inApp(entry) }, ...options }).warnings).toEqual([]);
  writePage(`${folder}/index.html`, 'main.js', settings.format ? 'module' : 'text/javascript');
}

async function buildWithVite(entry, folder) {
  writePage('index.html', `./${entry}`);
  const { stderr } = await run(mainTool('vite'), ['build', '--base=./', '--outDir', folder]);
  // Like webpack's, its hint about large files counts bytes before gzip.
  expect(stderr.replace(/\s*\(!\) Some chunks are larger.*\n(- .*\n)+/, '')).toBe('');
}

module.exports = { buildWithEsbuild, buildWithVite, buildWithWebpack, writePage };
