const { spawn } = require('node:child_process');
const { readFileSync, writeFileSync } = require('node:fs');
const { stripVTControlCharacters } = require('node:util');
const { gzipSync } = require('node:zlib');
const { buildSync } = require('esbuild');
const webpack = require('webpack');
const { launchChromium, serve } = require('../browser/harness');
const { inApp, mainTool, run, trained } = require('./support');

const DOWNLOAD_LIMIT = 250_000;
const LIBRARY = '/node_modules/rushlight/dist/browser/index.mjs';
const STRICT_POLICY = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
const OPEN_TO_ALL = { 'Access-Control-Allow-Origin': '*' };

let browser;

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

function buildWithEsbuild(entry, folder) {
  const options = { bundle: true, outfile: inApp(folder, 'main.js'), logLevel: 'silent' };
  expect(buildSync({ entryPoints: [inApp(entry)], ...options }).warnings).toEqual([]);
  writePage(`${folder}/index.html`, 'main.js', 'text/javascript');
}

async function buildWithVite(folder) {
  const { stderr } = await run(mainTool('vite'), ['build', '--base=./', '--outDir', folder]);
  expect(stderr).toBe('');
}

/** Opens a page and waits for its report. Also gives what it complained of and what it fetched. */
async function open(url, query) {
  const page = await browser.newPage();
  const [messages, fetched] = [[], []];
  page.on('console', (line) => /warning|error/.test(line.type()) && messages.push(line.text()));
  page.on('pageerror', (error) => messages.push(String(error)));
  page.on('request', (request) => fetched.push(new URL(request.url()).pathname));
  try {
    await page.goto(`${url}?${new URLSearchParams(query)}`);
    return { report: await page.evaluate(() => globalThis.report), messages, fetched };
  } finally {
    await page.close();
  }
}

async function visit(path, { query, ...serverOptions } = {}) {
  const server = await serve({ root: inApp(), ...serverOptions });
  const dataset = `${server.url}/public/dataset.mjs`;
  return open(server.url + path, { dataset, library: LIBRARY, ...query }).finally(server.close);
}

async function expectToTrain(path, options) {
  const { report, messages } = await visit(path, options);
  expect({ report, messages }).toEqual({ report: trained(options.isolated ? 2 : 1), messages: [] });
}

const BUILDS = {
  vite: buildWithVite,
  webpack: (folder) => buildWithWebpack('./page.mjs', folder),
  'webpack-require': (folder) => buildWithWebpack('./page.cjs', folder),
  esbuild: (folder) => buildWithEsbuild('page.mjs', folder),
  'esbuild-require': (folder) => buildWithEsbuild('page.cjs', folder),
};

beforeAll(async () => {
  writePage('index.html', './page.mjs');
  writePage('plain.html', 'plain.mjs');
  writePage('in-worker.html', 'in-worker.mjs');
  for (const [name, build] of Object.entries(BUILDS)) await build(`sub/path/${name}`);
  browser = await launchChromium();
}, 400_000);

afterAll(() => browser?.close());

describe.each([false, true])('with COOP and COEP: %s', (isolated) => {
  test.each(Object.keys(BUILDS))('built by %s, under a sub-path', (name) =>
    expectToTrain(`/sub/path/${name}/`, { isolated }),
  );

  test('a module script from another origin', async () => {
    const cdn = await serve({ root: inApp(), headers: OPEN_TO_ALL });
    const query = { library: cdn.url + LIBRARY };
    await expectToTrain('/plain.html', { isolated, query }).finally(cdn.close);
  });

  test('a module worker', () => expectToTrain('/in-worker.html', { isolated }));

  test('a strict content security policy, with workerUrl', () => {
    const query = { workerUrl: LIBRARY.replace('index', 'worker') };
    return expectToTrain('/plain.html', { isolated, query, headers: STRICT_POLICY });
  });
});

test.each(['/plain.html', '/sub/path/vite/', '/sub/path/webpack/'])(
  'under a strict policy, %s finds the worker file for its loader',
  async (path) => {
    const { report, messages } = await visit(path, { headers: STRICT_POLICY });
    expect(report).toEqual(trained(1));
    expect(messages.filter((message) => !message.includes('blob:'))).toEqual([]);
  },
);

test("Vite's development server", async () => {
  const vite = spawn(mainTool('vite'), ['--host', '127.0.0.1'], { cwd: inApp() });
  try {
    const url = await new Promise((resolve, reject) => {
      vite.on('exit', reject);
      vite.stdout.on('data', (text) => {
        const address = stripVTControlCharacters(String(text)).match(/http:\S+/);
        if (address) resolve(address[0]);
      });
    });
    const { report, messages } = await open(url, { dataset: `${url}dataset.mjs` });
    expect({ report, messages }).toEqual({ report: trained(1), messages: [] });
  } finally {
    vite.kill();
  }
});

test.each([
  ['/plain.html', { workers: 1 }],
  ['/sub/path/vite/', { workers: 0 }],
  ['/sub/path/vite/', { workers: 0, relaxedSimd: false }],
  ['/sub/path/webpack/', { workers: 0 }],
])('%s with %j stays within the download limit', async (path, query) => {
  const { report, fetched } = await visit(path, { isolated: true, query });
  expect(report).toEqual(trained(2));
  const scripts = [...new Set(fetched)].filter((file) => /\.m?js$/.test(file));
  const bytes = scripts.reduce((sum, file) => sum + gzipSync(readFileSync(inApp(file))).length, 0);
  process.stdout.write(`${path} ${JSON.stringify(query)} downloads ${bytes} bytes gzipped\n`);
  expect(bytes).toBeLessThanOrEqual(DOWNLOAD_LIMIT);
});
