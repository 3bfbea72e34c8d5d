// The built site, served under a sub-path, and what a visitor can do with it.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { launchChromium, serve } = require('../harness');

const ROOT = join(__dirname, '../../..');
const MARKUP = '<img src=x onerror="console.error(1)"><b>bold</b>';
const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 360, height: 720 };
const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');

/** `make test-browser` puts the site in build/web. */
async function serveSite(isolated) {
  const server = await serve({ root: join(ROOT, 'build'), isolated });
  return { ...server, origin: server.url, url: `${server.url}/web/` };
}

/** Helpers for the page that `current()` gives. */
function visitorOf(current, address) {
  const locate = (selector) => current().locator(selector);
  const button = (name) => current().getByRole('button', { name, exact: true });
  const table = (name) => current().getByRole('table', { name });
  return {
    button,
    table,
    text: (selector) => locate(selector).textContent(),
    texts: (selector) => locate(selector).allTextContents(),
    until: (selector, hasText) => locate(selector).filter({ hasText }).first().waitFor(),
    column: (name, n) => table(name).locator(`td:nth-child(${n})`).allTextContents(),
    answerNextQuestion: (answer) => current().once('dialog', (dialog) => dialog[answer]()),

    async open(name) {
      await current().goto(address() + name);
      await locate('[data-state=ready]').waitFor();
    },

    async downloaded(name) {
      const [download] = await Promise.all([
        current().waitForEvent('download'),
        button(name).click(),
      ]);
      return readFileSync(await download.path());
    },

    /** It fits a phone, and axe finds nothing serious there in the dark, or on a desktop by day. */
    async expectUsable() {
      const page = current();
      await page.evaluate(AXE);
      for (const [size, colorScheme] of [
        [PHONE, 'dark'],
        [DESKTOP, 'light'],
      ]) {
        await page.setViewportSize(size);
        await page.emulateMedia({ colorScheme });
        await page.waitForFunction(
          (width) => document.documentElement.scrollWidth <= width,
          size.width,
        );
        const { violations } = await page.evaluate(() =>
          axe.run({ iframes: false, resultTypes: ['violations'] }),
        );
        const serious = violations.filter(({ impact }) => /serious|critical/.test(impact));
        expect(
          serious.map(({ id, nodes }) => [size.width, id, nodes[0].html, nodes[0].failureSummary]),
        ).toEqual([]);
      }
    },
  };
}

/**
 * Gives each test a new profile with one tab, which it hands to `onPage`. A test fails if a page logs
 * a problem, shows a failure or asks another origin for anything, unless it empties `problems`.
 */
function useSite(onPage, { isolated = false } = {}) {
  let browser;
  let server;
  let page;
  const problems = [];

  beforeAll(async () => {
    [browser, server] = await Promise.all([launchChromium(), serveSite(isolated)]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  beforeEach(async () => {
    const context = await browser.newContext({ viewport: DESKTOP });
    context.setDefaultTimeout(60_000);
    context.on('console', (message) => {
      if (/warning|error/.test(message.type())) problems.push(message.text());
    });
    context.on('weberror', (error) => problems.push(String(error.error())));
    context.on('request', (request) => {
      const url = request.url();
      if (url.startsWith('http') && !url.startsWith(server.origin)) problems.push(`fetched ${url}`);
    });
    page = await context.newPage();
    onPage(page);
  });

  afterEach(async () => {
    const failures = await page.locator('#failure').allTextContents();
    await page.context().close();
    expect([...problems.splice(0), ...failures].filter(Boolean)).toEqual([]);
  });

  const address = () => server.url;
  return {
    ...visitorOf(() => page, address),
    address,
    problems,
    async newTab() {
      const tab = await page.context().newPage();
      return { page: tab, ...visitorOf(() => tab, address) };
    },
  };
}

module.exports = { MARKUP, PHONE, ROOT, serveSite, useSite };
