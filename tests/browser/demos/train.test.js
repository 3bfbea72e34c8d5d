const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const rl = require('rushlight');
const { launchChromium } = require('../harness');
const { PHONE, ROOT, useSite } = require('./site');

let page;
const {
  address,
  answerNextQuestion,
  button,
  column,
  downloaded,
  expectUsable,
  newTab,
  open,
  table,
  text,
  texts,
  until,
} = useSite(
  (opened) => {
    page = opened;
  },
  { isolated: true },
);

const position = async () => [await text('#epoch'), await text('#batch'), await text('#loss')];

async function oneBatch(number) {
  await button('One batch').click();
  await until('#status', `after batch ${number} of`);
  return text('#loss');
}

async function reload() {
  await page.reload();
  await until('#status', 'Restored');
}

const replaceSavedRun = (bytes) =>
  page.evaluate(async (saved) => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = resolve));
    const database = (await done(indexedDB.open('rushlight-demos'))).target.result;
    const store = database.transaction('train', 'readwrite').objectStore('train');
    await done(store.put(saved, 'checkpoint'));
  }, new Uint8Array(bytes));

test('learns, and is where it was after a pause and a reload', async () => {
  await open('train.html');
  await button('Start training').click();
  await until('#accuracy', '%');
  await button('Pause').click();
  await until('#status', 'Paused and saved');
  expect(Number.parseFloat(await text('#accuracy'))).toBeGreaterThan(65);
  expect(await text('#speed')).toMatch(/^[1-9][\d,]*$/);
  expect(await page.locator('#gallery .right').count()).toBeGreaterThan(7);

  const before = [await position(), await texts('#gallery li')];
  await reload();
  expect([await position(), await texts('#gallery li')]).toEqual(before);

  await button('Continue').press('Enter');
  await page.locator('#batch', { hasNotText: before[0][1] }).waitFor();
  await page.keyboard.press('Enter');
  await until('#status', 'Paused and saved');

  const checkpoint = rl.io.decode(await downloaded('Download the checkpoint'));
  expect(checkpoint.model['0.weight'].shape).toEqual([16, 1, 3, 3]);
});

test('a reloaded run meets the same batches as one that never stopped', async () => {
  await open('train.html');
  const unbroken = [await oneBatch(1), await oneBatch(2), await oneBatch(3)];
  expect(new Set(unbroken).size).toBe(3);

  answerNextQuestion('accept');
  await button('Start over').click();
  await until('#status', 'Ready');
  const first = await oneBatch(1);
  await reload();
  expect([first, await oneBatch(2), await oneBatch(3)]).toEqual(unbroken);
});

test('a run saved in format 1, after two batches, goes on as an unbroken one does', async () => {
  await open('train.html');
  const unbroken = [];
  for (const number of [1, 2, 3, 4]) unbroken.push(await oneBatch(number));

  await replaceSavedRun(readFileSync(join(ROOT, 'tests/fixtures/web/run-v1.safetensors')));
  await reload();
  // The fourth loss also depends on the optimizer's state. Another CPU may round differently.
  const resumed = [await text('#loss'), await oneBatch(3), await oneBatch(4)];
  expect(resumed.map(Number)).toEqual(unbroken.slice(1).map((x) => expect.closeTo(Number(x), 2)));
});

test('starts afresh, and says so, if the saved run is damaged', async () => {
  await open('train.html');
  await oneBatch(1);
  await replaceSavedRun(new Uint8Array(20));
  await page.reload();
  await until('#status', 'Ready');
  expect(await text('#warning')).toContain('could not be read');
  await oneBatch(1);
  expect(await text('#warning')).toBe('');
});

test('profiles a step into a table, a timeline and a trace', async () => {
  await open('train.html');
  await button('Profile a step').click();
  await table('Time by op').waitFor();
  const times = (await column('Time by op', 2)).map(Number.parseFloat);
  expect(times).toEqual(times.toSorted((a, b) => b - a));

  await button('Name').click();
  const names = await column('Time by op', 1);
  expect(names).toEqual(names.toSorted(new Intl.Collator('en', { numeric: true }).compare));
  expect((await column('Time by op', 5))[names.indexOf('conv2d')]).toBe('2');
  await button('Name').press('Enter');
  expect(await column('Time by op', 1)).toEqual(names.toReversed());

  await page
    .locator('#timeline')
    .getByRole('button', { name: /^conv2d/ })
    .first()
    .focus();
  expect(await text('#span-details')).toContain('[64,1,28,28]');
  await page.keyboard.press('ArrowRight');
  expect(await text('#span-details')).not.toMatch(/^conv2d:/);

  const { traceEvents } = JSON.parse(await downloaded('Download the trace'));
  expect(traceEvents.filter(({ name }) => name === 'Conv2dBackward')).toHaveLength(2);
  await expectUsable();
});

test('on a phone, names stay in view while the profile is sorted, and captions are whole', async () => {
  await page.setViewportSize(PHONE);
  await open('train.html');
  await button('Profile a step').click();
  await button('Peak memory').click();
  expect(
    await page.locator('#profile-table .scroller').evaluate((box) => box.scrollLeft),
  ).toBeGreaterThan(0);
  expect((await table('Time by op').locator('td').first().boundingBox()).x).toBeGreaterThan(0);
  const captions = await page
    .locator('#gallery strong, #gallery span')
    .evaluateAll((all) =>
      all.map(
        (caption) =>
          caption.scrollWidth <= caption.clientWidth &&
          Number.parseFloat(getComputedStyle(caption).fontSize) >= 12,
      ),
    );
  expect(captions).toEqual(Array(30).fill(true));
  expect(await page.locator('#timeline button span:visible').count()).toBeGreaterThan(4);
});

test('an idle tab neither saves by downloading, nor trains over a newer run', async () => {
  await open('train.html');
  await oneBatch(1);
  const other = await newTab();
  await other.open('train.html');
  await oneBatch(2);
  await oneBatch(3);
  const older = rl.io.decode(await other.downloaded('Download the checkpoint'));
  expect(older.history.losses).toHaveLength(1);
  await reload();
  expect(await text('#batch')).toMatch(/^3 /);

  other.answerNextQuestion('accept');
  await other.button('Start over').click();
  await other.until('#status', 'after batch 3 of');
  expect(await other.text('#warning')).toContain('A newer run');

  await button('Continue').click();
  await other.button('Continue').click();
  const stopped = [page, other.page].map((tab) =>
    tab.locator('#status', { hasText: 'Stopped' }).waitFor(),
  );
  await Promise.any(stopped);
});

test('a page that comes back from the back/forward cache takes up the newer run', async () => {
  const browser = await launchChromium({ ignoreDefaultArgs: ['--disable-back-forward-cache'] });
  try {
    const tab = await browser.newPage();
    // Playwright loses track of a restored page, so this speaks to the browser directly.
    const session = await tab.context().newCDPSession(tab);
    const evaluate = async (expression) =>
      (await session.send('Runtime.evaluate', { expression })).result.value;
    const waitFor = async (expression) => {
      while (!(await evaluate(expression).catch(() => false)))
        await new Promise((resolve) => setTimeout(resolve, 50));
    };
    const status = (words) =>
      waitFor(`document.getElementById('status')?.textContent.includes('${words}')`);
    const step = async (number) => {
      await evaluate(`document.getElementById('step').click()`);
      await status(`after batch ${number} of`);
    };

    await tab.goto(`${address()}train.html`);
    await status('Ready');
    await step(1);
    await evaluate('window.isFirstVisit = true');
    await tab.click('.brand');
    await tab.click('nav >> text=Train');
    await status('Restored');
    await step(2);
    await step(3);
    await evaluate('history.go(-2)');
    await waitFor('window.isFirstVisit');
    await status('Restored after batch 3');
    await step(4);
  } finally {
    await browser.close();
  }
});

test('a reload without a pause keeps all that the page had shown', async () => {
  await open('train.html');
  await button('Start training').click();
  await until('#loss', /\d/);
  const steps = async () => {
    const [epoch, batch, perEpoch] = await page.evaluate(() =>
      ['epoch', 'batch'].flatMap((id) =>
        document.getElementById(id).textContent.split('/').map(Number),
      ),
    );
    return (epoch - 1) * perEpoch + batch;
  };
  const shown = await steps();
  await reload();
  expect(await steps()).toBeGreaterThanOrEqual(shown);
});

test('Continue straight after One batch says that it trains', async () => {
  await open('train.html');
  await page.evaluate(() => ['step', 'run'].map((id) => document.getElementById(id).click()));
  await until('#speed', /\d/);
  expect([await text('#status'), await text('#run')]).toEqual(['Training…', 'Pause']);
});

test('Start over asks first', async () => {
  await open('train.html');
  await oneBatch(1);
  answerNextQuestion('dismiss');
  await button('Start over').click();
  await oneBatch(2);
});

test('a warning of full storage lasts as long as it is true', async () => {
  await open('train.html');
  const worker = page.workers().find((candidate) => candidate.url().includes('/assets/'));
  await worker.evaluate(() => {
    globalThis.put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('', 'QuotaExceededError');
    };
  });
  await oneBatch(1);
  expect(await text('#warning')).toMatch(/not saving.*\nQuotaExceededError$/);
  expect(await text('#status')).toMatch(/^Paused after/);
  await worker.evaluate(() => {
    IDBObjectStore.prototype.put = globalThis.put;
  });
  await oneBatch(2);
  expect(await text('#warning')).toBe('');
  expect(await text('#status')).toMatch(/^Paused and saved/);
});
