const { spawn } = require('node:child_process');
const { stripVTControlCharacters } = require('node:util');
const { launchChromium, serve } = require('../browser/harness');
const { buildWithEsbuild, buildWithVite, buildWithWebpack, writePage } = require('./bundlers');
const { inApp, mainTool, trained } = require('./support');

const LIBRARY = '/node_modules/rushlight/dist/browser/index.mjs';
const STRICT_POLICY = { 'Content-Security-Policy': "script-src 'self' 'wasm-unsafe-eval'" };
const OPEN_TO_ALL = { 'Access-Control-Allow-Origin': '*' };

let browser;

/** Opens a page and waits for its report. Also gives what it complained of. */
async function open(url, query) {
  const page = await browser.newPage();
  const messages = [];
  page.on('console', (line) => /warning|error/.test(line.type()) && messages.push(line.text()));
  page.on('pageerror', (error) => messages.push(String(error)));
  try {
    await page.goto(`${url}?${new URLSearchParams(query)}`);
    return { report: await page.evaluate(() => globalThis.report), messages };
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
  vite: (folder) => buildWithVite('page.mjs', folder),
  webpack: (folder) => buildWithWebpack('./page.mjs', folder),
  'webpack-require': (folder) => buildWithWebpack('./page.cjs', folder),
  esbuild: (folder) => buildWithEsbuild('page.mjs', folder),
  'esbuild-require': (folder) => buildWithEsbuild('page.cjs', folder),
};

beforeAll(async () => {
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
