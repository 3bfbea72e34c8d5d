// Hosts that forbid import(), or compiling WebAssembly from bytes.
const { launchChromium, serve } = require('../browser/harness');
const { buildWithEsbuild, buildWithWebpack } = require('./bundlers');
const { inApp, ownTool, run, trained } = require('./support');

const RESULT = {
  refusal: expect.stringContaining('rushlight/core.wasm as init({wasm})'),
  report: trained(1),
};

async function askServiceWorker([script, type]) {
  const registration = await navigator.serviceWorker.register(script, { type });
  (registration.installing ?? registration.waiting ?? registration.active).postMessage('train');
  return new Promise((resolve) => {
    navigator.serviceWorker.onmessage = ({ data }) => resolve(data);
  });
}

describe('a service worker trains', () => {
  let browser;
  let server;

  beforeAll(async () => {
    await buildWithWebpack('./service-worker.mjs', 'service-worker');
    [browser, server] = await Promise.all([launchChromium(), serve({ root: inApp() })]);
  });

  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  test.each([
    ['with no bundler', '/service-worker-plain.mjs', 'module'],
    ['built by webpack', '/service-worker/main.js', 'classic'],
  ])('%s', async (_, script, type) => {
    const page = await browser.newPage();
    await page.goto(`${server.url}/blank`);
    expect(await page.evaluate(askServiceWorker, [script, type])).toEqual(RESULT);
  });
});

// Bundled as Wrangler does it: by esbuild, with the .wasm file as a module of its own.
test('workerd trains', async () => {
  buildWithEsbuild('cloudflare.mjs', 'cloudflare', {
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    loader: { '.wasm': 'copy' },
    assetNames: '[name]',
  });
  const { stdout } = await run(ownTool('workerd'), ['test', 'workerd.capnp']);
  expect(JSON.parse(stdout)).toEqual(RESULT);
});
