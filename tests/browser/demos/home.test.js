// The landing page, the manual, and what every page says while it loads.
const { readdirSync } = require('node:fs');
const { join } = require('node:path');
const { ROOT, useSite } = require('./site');

let page;
const { address, button, expectUsable, open, problems, text, texts, until } = useSite((opened) => {
  page = opened;
});

const link = (name) => page.getByRole('link', { name, exact: true }).first();
const shownText = () => page.locator('body').innerText();

test('the landing page runs its example, and leads to pages that show their code', async () => {
  await open('');
  const [slope, intercept] = (await text('#fitted')).match(/[\d.]+/g).map(Number);
  expect(slope).toBeCloseTo(3, 1);
  expect(intercept).toBeCloseTo(2, 1);
  await expectUsable();

  for (const [name, code] of [
    ['Teach', 'onnx.load('],
    ['Train', 'loss.backward()'],
    ['Views', 'rl.sharesMemory(a, b)'],
    ['Debug', 'debug.sanitize('],
  ]) {
    await link(name).press('Enter');
    await until('[aria-current]', name);
    await until('#runtime', '1 thread');
    const blocks = await texts('pre');
    expect(blocks).not.toContain('');
    expect(blocks.join()).toContain(code);
  }
});

test.each([
  ['', 'Open it in the playground'],
  ['manual.html', 'Open in the playground'],
])('the first example of /%s runs in the playground', async (name, label) => {
  await open(name);
  await link(label).click();
  await button('Run').click();
  await until('#status', 'Finished');
  expect(await text('#log')).toContain('tensor(');
});

test('the manual lists every page, searches them, and follows their links', async () => {
  await open('');
  await link('Read the manual').click();
  await until('#pages a', 'Overview');
  const listed = await page
    .locator('#pages a')
    .evaluateAll((links) => links.map(({ search }) => `${search.replace('?page=', '')}.md`));
  const files = readdirSync(join(ROOT, 'docs')).filter((file) => file.endsWith('.md'));
  expect(listed.slice(1).sort()).toEqual(files.sort());
  await page.waitForFunction(() => document.querySelector('article img').naturalWidth > 0);
  await expectUsable();

  await page.getByRole('searchbox').fill('zzzyzzy');
  expect(await text('#found')).toBe('Nothing was found.');
  await page.getByRole('searchbox').fill('demos hosting');
  await page.keyboard.press('Enter');
  await page.waitForURL(/page=demos#hosting/);
  await page.waitForFunction(
    () => document.getElementById('hosting')?.getBoundingClientRect().top < innerHeight,
  );
  await link('the COOP and COEP headers').click();
  await until('article h2, article h3', 'Threads in browsers');

  await open('manual.html?page=<b>lost</b>');
  expect(await text('article')).toContain('no page named “<b>lost</b>”');
});

test.each([
  ['index.html', /core-/, 'Running that…'],
  ['views.html', /core-/, 'Starting the core…'],
  ['debug.html', /worker-/, 'Starting the core…'],
  ['teach.html', /worker-/, 'Starting the core…'],
  ['train.html', /train-images/, 'Loading the pictures…'],
  ['playground.html', /playground-[\w-]{8}\.js/, 'Loading the editor…'],
])('%s says one true thing while it loads, and when it cannot', async (name, file, waiting) => {
  let refuse;
  const refusal = new Promise((resolve) => {
    refuse = resolve;
  });
  await page.context().route(file, (route) => refusal.then(() => route.abort()));
  await page.goto(address() + name, { waitUntil: 'commit' });
  await until('.while-loading', waiting);
  expect(await shownText()).not.toContain('just ran');
  refuse();
  await until('#failure', 'This page did not load');
  expect(await shownText()).not.toMatch(new RegExp(`${waiting}|just ran`));

  await page.context().unroute(file);
  problems.length = 0;
  await open(name);
  expect(await shownText()).not.toContain(waiting);
});
