// The library and each page's main job, in the system's Firefox. Playwright drives only its own build.
const { execFileSync } = require('node:child_process');
const puppeteer = require('puppeteer-core');
const scenarios = require('../../crash/scenarios');
const { serve } = require('../harness');
const { serveSite } = require('./site');
const tiny = require('./tiny-model');

let browser;
let site;
let page;

beforeAll(async () => {
  const find = 'command -v firefox-esr || command -v firefox';
  const executablePath = process.env.FIREFOX ?? execFileSync('sh', ['-c', find]).toString().trim();
  site = await serveSite(true);
  browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath,
    timeout: 100_000,
    // No test reaches beyond this machine.
    extraPrefsFirefox: { 'network.proxy.type': 0, 'network.dns.forceResolve': '127.0.0.1' },
  });
  page = await browser.newPage();
  await page.bringToFront();
  page.setDefaultTimeout(60_000);
});

afterAll(() => Promise.all([browser?.close(), site?.close()]));

const text = (selector) => page.$eval(selector, (node) => node.textContent);
const until = (selector, words) =>
  page.waitForFunction(
    (where, what) => document.querySelector(where)?.textContent.includes(what),
    { polling: 50 },
    selector,
    words,
  );

async function open(name) {
  await page.goto(site.url + name);
  await page.waitForSelector('[data-state=ready]');
}

test('the library gives the same bits on one thread and on two', async () => {
  const checkout = await serve({ isolated: true });
  try {
    await page.goto(`${checkout.url}/blank`);
    const compute = (threads) =>
      page.evaluate(`import('/dist/browser/index.mjs').then(async (rl) => {
        await rl.init({ threads: ${threads} });
        return [rl.info().threads, await (${scenarios.computeBits})(rl)];
      })`);
    const [, bits] = await compute(1);
    expect(await compute(2)).toEqual([2, bits]);
  } finally {
    await checkout.close();
  }
});

test('the landing page fits its line, and the manual searches', async () => {
  await open('index.html');
  expect(await text('#fitted')).toMatch(/^y = (3\.0|2\.9)/);
  await open('manual.html');
  await page.type('#search', 'sanitizer');
  await until('#hits', 'NaN');
});

test('Train learns and resumes', async () => {
  await open('train.html');
  await page.click('#run');
  await until('#accuracy', '%');
  await page.click('#run');
  await until('#status', 'Paused and saved');
  expect(Number.parseFloat(await text('#accuracy'))).toBeGreaterThan(65);
  const loss = await text('#loss');
  await open('train.html');
  expect(await text('#loss')).toBe(loss);
});

test('Views writes through a view', async () => {
  await open('views.html');
  await page.focus('[aria-label="a[2, 2]"]');
  await page.keyboard.type('77');
  expect(await text('#memory .in-a.in-b span')).toBe('77');
});

test('Debug marks the line of an overflow, crashes and recovers', async () => {
  await open('debug.html');
  await page.click('#overflow-form button');
  await until('.code mark', 'F.batchNorm(');
  await page.click('#crash');
  await until('#crash-report', 'labels');
  await page.click('#recover');
  await until('#core-state', 'Recovered');
});

test('the playground runs without an origin, draws, and finds the line of an error', async () => {
  await open('playground.html');
  await page.click('#run');
  await until('#status', 'Finished');
  expect(await page.$$('figure canvas')).toHaveLength(2);

  await page.select('#program', '#blank');
  await page.focus('.cm-content');
  await page.keyboard.type('console.log(origin);\nrl.ones(2).view(3);\n');
  await page.click('#run');
  await until('#error', 'Go to line 2');
  expect(await text('#error')).toContain('view');
  expect(await text('#log')).toBe('null\n');
});

test('Teach tunes a model', async () => {
  await open('teach.html');
  await until('#model-status', 'No model');
  await page.evaluate(
    (lines, model, tokenizer) => {
      const chosen = new DataTransfer();
      chosen.items.add(new File([new Uint8Array(model)], 'tiny.onnx'));
      chosen.items.add(new File([tokenizer], 'tokenizer.json'));
      const [box, picker] = ['lines', 'model-files'].map((id) => document.getElementById(id));
      Object.assign(box, { value: lines }).dispatchEvent(new Event('input'));
      Object.assign(picker, { files: chosen.files }).dispatchEvent(new Event('change'));
    },
    tiny.LINES,
    [...tiny.model()],
    tiny.tokenizer(),
  );
  await until('#status', 'Ready');
  await page.click('#tune');
  await until('#status', 'Tuned');
  expect(await text('#accuracy-after')).toBe('100.0% 4 of 4');
});
