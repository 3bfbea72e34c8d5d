// Serves the checkout on a local port and opens it in the system's Chromium.
const { execFileSync } = require('node:child_process');
const { readFile } = require('node:fs/promises');
const { createServer } = require('node:http');
const { extname, join, normalize } = require('node:path');
const { chromium } = require('playwright-core');

const ROOT = join(__dirname, '../..');

const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const BLANK_PAGE = '<!doctype html><title>blank</title><link rel="icon" href="data:,">';

/** Serves the files under `root`, and a blank page at /blank. Returns `{url, close}`. */
async function serve({ root = ROOT, isolated = false, headers = {} } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const file = normalize(decodeURIComponent(pathname)).replace(/\/$/, '/index.html');
    const body =
      file === '/blank' ? BLANK_PAGE : await readFile(join(root, file)).catch(() => null);
    response.writeHead(body === null ? 404 : 200, {
      'Content-Type': TYPES[extname(file) || '.html'] ?? 'application/octet-stream',
      ...(isolated ? ISOLATION : {}),
      ...headers,
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

function launchChromium(options = {}) {
  const find = 'command -v chromium || command -v chromium-browser || command -v google-chrome';
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('sh', ['-c', find]).toString().trim(),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--no-proxy-server',
      // No test reaches beyond this machine.
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
    ...options,
  });
}

/**
 * Runs `use(page, {url, messages})` on a blank page of the served checkout, where the library is at
 * /dist/browser/index.mjs. `messages` collects the console's warnings and errors, and page errors.
 */
async function withPage(serverOptions, use) {
  const [server, browser] = await Promise.all([serve(serverOptions), launchChromium()]);
  try {
    const page = await browser.newPage();
    const messages = [];
    page.on('console', (message) => {
      if (/warning|error/.test(message.type())) messages.push(message.text());
    });
    page.on('pageerror', (error) => messages.push(String(error)));
    await page.goto(`${server.url}/blank`);
    return await use(page, { url: server.url, messages });
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

module.exports = { launchChromium, serve, withPage };
