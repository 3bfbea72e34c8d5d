// What a bundled page downloads, gzipped.
const { readFileSync } = require('node:fs');
const { gzipSync } = require('node:zlib');
const { launchChromium, serve } = require('../browser/harness');
const { buildWithEsbuild, buildWithVite, buildWithWebpack } = require('./bundlers');
const { inApp } = require('./support');

const BUILDS = {
  vite: buildWithVite,
  webpack: (entry, folder) => buildWithWebpack(`./${entry}`, folder),
  esbuild: (entry, folder) =>
    buildWithEsbuild(entry, folder, { minify: true, splitting: true, format: 'esm' }),
};

// How a gzip stream starts, in base64.
const PACKED_CORE = /["'`]H4sI/;

let browser;
let server;

beforeAll(async () => {
  [browser, server] = await Promise.all([launchChromium(), serve({ root: inApp() })]);
});

afterAll(() => Promise.all([browser?.close(), server?.close()]));

async function download(bundler, entry) {
  const folder = `size/${bundler}-${entry.replace('.mjs', '')}`;
  await BUILDS[bundler](entry, folder);
  const page = await browser.newPage();
  const fetched = new Set();
  page.on('request', (request) => fetched.add(new URL(request.url()).pathname));
  await page.goto(`${server.url}/${folder}/`);
  expect(await page.evaluate(() => globalThis.report)).toBe(true);
  await page.close();
  const bytes = { core: 0, script: 0 };
  for (const file of [...fetched].filter((path) => /\.m?js$/.test(path))) {
    const text = readFileSync(inApp(file), 'utf8');
    bytes[PACKED_CORE.test(text) ? 'core' : 'script'] += gzipSync(text, { level: 9 }).length;
  }
  process.stdout.write(`${entry} by ${bundler} downloads ${JSON.stringify(bytes)}\n`);
  return bytes;
}

describe.each(Object.keys(BUILDS))('built by %s', (bundler) => {
  test('a page that uses only tensors has at most 45 kB of JavaScript beside the core', async () => {
    const { script } = await download(bundler, 'tensors-only.mjs');
    expect(script).toBeGreaterThan(0); // Bundled into the core's file, it would go uncounted.
    expect(script).toBeLessThanOrEqual(45_000);
  });

  test('a page that trains downloads at most 410 kB', async () => {
    const { core, script } = await download(bundler, 'trains-only.mjs');
    expect(core + script).toBeLessThanOrEqual(410_000);
  });
});
