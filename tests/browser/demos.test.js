// Uses each page of the built site as a newcomer would, served under a sub-path.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const rl = require('rushlight');
const { launchChromium, serve } = require('./harness');

const ROOT = join(__dirname, '../..');
const MARKUP = '<img src=x onerror="console.error(1)"><b>bold</b>';

let folder;
let browser;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'rushlight-demos-'));
  const vite = join(ROOT, 'node_modules/vite/bin/vite.js');
  const args = ['build', 'web', '--outDir', join(folder, 'sub/path'), '--logLevel', 'warn'];
  execFileSync(process.execPath, [vite, ...args], {
    cwd: ROOT,
    env: { ...process.env, NODE_ENV: 'production' },
  });
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true, force: true });
});

describe.each([
  ['with COOP and COEP', true],
  ['without them', false],
])('%s', (_, isolated) => {
  let server;
  let page;
  let problems;

  beforeAll(async () => {
    server = await serve({ root: folder, isolated });
  });
  afterAll(() => server.close());

  beforeEach(async () => {
    page = await browser.newPage();
    problems = [];
    page.on('console', (message) => {
      if (/warning|error/.test(message.type())) problems.push(message.text());
    });
    page.on('pageerror', (error) => problems.push(String(error)));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== server.url) problems.push(`fetched ${request.url()}`);
    });
  });

  afterEach(async () => {
    const failure = await text('#failure');
    await page.close();
    expect([...problems, failure].filter(Boolean)).toEqual([]);
  });

  const text = (selector) => page.locator(selector).textContent();
  const texts = (selector) => page.locator(selector).allTextContents();
  const until = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const button = (name) => page.getByRole('button', { name, exact: true });
  const table = (name) => page.getByRole('table', { name });
  const column = (name, n) => table(name).locator(`td:nth-child(${n})`).allTextContents();

  async function open(name) {
    await page.goto(`${server.url}/sub/path/${name}`);
    await until('#runtime', 'rushlight');
  }

  async function downloaded(name) {
    const [download] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
    return readFileSync(await download.path());
  }

  async function expectToFitPhone() {
    await page.setViewportSize({ width: 360, height: 720 });
    await page.waitForFunction(() => document.documentElement.scrollWidth <= 360);
  }

  test('the landing page runs its example, and leads to pages that show their code', async () => {
    await open('');
    expect(await page.evaluate(() => crossOriginIsolated)).toBe(isolated);
    const [slope, intercept] = (await text('#fitted')).match(/[\d.]+/g).map(Number);
    expect(slope).toBeCloseTo(3, 1);
    expect(intercept).toBeCloseTo(2, 1);
    await expectToFitPhone();

    for (const [name, code] of [
      ['Train', 'loss.backward()'],
      ['Views', 'rl.sharesMemory(a, b)'],
      ['Debug', 'debug.sanitize('],
    ]) {
      await page.getByRole('navigation').getByRole('link', { name }).press('Enter');
      await until('[aria-current]', name);
      await until('#runtime', 'rushlight');
      const blocks = await texts('pre');
      expect(blocks).not.toContain('');
      expect(blocks.join()).toContain(code);
    }
  });

  describe('Train', () => {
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
      expect(resumed.map(Number)).toEqual(
        unbroken.slice(1).map((x) => expect.closeTo(Number(x), 2)),
      );
    });

    test('starts afresh, and says so, if the saved run is damaged', async () => {
      await open('train.html');
      await oneBatch(1);
      await replaceSavedRun(new Uint8Array(20));
      await page.reload();
      await until('#status', 'Ready');
      expect(await text('#warning')).toContain('could not be read');
      await oneBatch(1);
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
      await expectToFitPhone();
    });
  });

  describe('Views', () => {
    const index = (name) => page.getByLabel(`The index of ${name}`);
    const cell = (name) => page.getByLabel(name, { exact: true });
    const answers = async () => [await text('#may-share'), await text('#shares')].join();
    const sharedCells = () => texts('#memory .in-a.in-b span');

    test('the presets show where the two answers differ', async () => {
      await open('views.html');
      // As NumPy's may_share_memory, shares_memory and intersect1d give them.
      for (const [name, expected, cells] of [
        ['Even and odd columns', 'true,false', []],
        ['Left and right', 'true,false', []],
        ['Top and bottom', 'false,false', []],
        ['A row and a column', 'true,true', ['21']],
        ['Steps of 6 and 9', 'true,false', []],
        ['A list copies', 'false,false', []],
        ['Overlapping blocks', 'true,true', ['19', '20', '21']],
      ]) {
        await button(name).click();
        expect([name, await answers(), await sharedCells()]).toEqual([name, expected, cells]);
      }
      await expectToFitPhone();
    });

    test('a mistyped slice is explained, and can be put right', async () => {
      await open('views.html');
      for (const [typed, explanation] of [
        ['1;3', "'1;3' is not a slice"],
        ['::0', 'step other than 0'],
        ['9', '9'],
        ['[1, 2', 'not a list of integers'],
        ['<b>bold</b>', "'<b>bold</b>' is not a slice"],
      ]) {
        await index('a').fill(typed);
        expect(await text('#error-a')).toContain(explanation);
        expect(await answers()).toBe('–,–');
      }
      await index('a').fill('x[-2, ::-3]');
      expect(await text('#error-a')).toBe('');
      expect(await sharedCells()).toEqual(['36', '39']);
    });

    test('a cell edited through one view changes in the other, but not in a copy', async () => {
      await open('views.html');
      await button('A row and a column').click();
      await index('a').focus();
      for (const key of ['Tab', 'ArrowRight', 'ArrowRight']) await page.keyboard.press(key);
      await page.keyboard.type('-2.5');
      expect(await cell('b[2, 0]').inputValue()).toBe('-2.5');
      expect(await sharedCells()).toEqual(['-2.5']);

      await cell('b[2, 0]').fill('seven');
      expect(await text('#error-b')).toBe("'seven' is not a number");
      expect(await cell('a[2]').inputValue()).toBe('-2.5');

      await button('A list copies').click();
      await cell('a[0, 0]').fill('99');
      expect(await cell('b[0, 0]').inputValue()).toBe('8');
    });
  });

  describe('Debug', () => {
    const choose = (name, bytes) =>
      page
        .locator('#file')
        .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(bytes) });

    async function drop(name, bytes) {
      const dataTransfer = await page.evaluateHandle(
        ([fileName, base64]) => {
          const transfer = new DataTransfer();
          const content = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
          transfer.items.add(new File([content], fileName));
          return transfer;
        },
        [name, bytes.toString('base64')],
      );
      await page.locator('#drop-zone').dispatchEvent('drop', { dataTransfer });
    }

    async function valuesOf(report, name) {
      await page.locator(report).getByRole('button', { name, exact: true }).first().click();
      await until(`${report} [role=region] h3`, name);
      return texts(`${report} [role=region] td`);
    }

    test('the sanitizer reports the overflow, and is silent when the gradient fits', async () => {
      await open('debug.html');
      await button('Run backward').click();
      await until('#overflow-report', 'NumericsError');
      // 1e37 / sqrt(1e-5)
      expect(await texts('#overflow-report dd')).toEqual(
        expect.arrayContaining([
          'float-cast-overflow',
          'batchNorm',
          'backward',
          '3.16228e+39',
          'x.grad = [Infinity, -Infinity, 0, 0]',
        ]),
      );
      await page.getByLabel('Weight').fill('0.001');
      await page.keyboard.press('Enter');
      await until('#overflow-report', 'silent');
      expect(await text('#overflow-report')).toContain('[3.16228e+36, -3.16228e+36, 0, 0]');
    });

    test('a crash can be browsed, downloaded, dropped back in and recovered from', async () => {
      await open('debug.html');
      await button('Crash').click();
      await until('#core-state', 'CrashError');
      expect((await column('Frames', 2)).length).toBeGreaterThan(1);
      expect(await column('Recent ops', 2)).toContain('crash');
      expect(await valuesOf('#crash-report', 'labels')).toEqual(['0', '2', '1', '2']);
      const [loss] = await valuesOf('#crash-report', 'loss');
      await button('Run backward').click();
      await until('#overflow-report', 'Recover it');
      await expectToFitPhone();

      const dump = await downloaded('Download the dump');
      expect(rl.debug.readCoreDump(dump).op).toBe('crash');
      await drop('crash.coredump', dump);
      expect(await valuesOf('#file-report', 'labels')).toEqual(['0', '2', '1', '2']);
      await drop('half.coredump', dump.subarray(0, dump.length >> 1));
      await until('#file-error', 'core dump');

      for (const kind of ['outOfBounds', 'stackOverflow', 'worker']) {
        await button('Recover').click();
        await until('#core-state', `with a loss of ${loss}`);
        await page.getByLabel('The kind of fault').selectOption(kind);
        await button('Crash').click();
        await until('#core-state', kind === 'outOfBounds' ? 'out of bounds' : 'stack overflow');
      }
      await button('Recover').click();
      await until('#core-state', 'Recovered');
      await button('Run backward').click();
      await until('#overflow-report', 'NumericsError');
    });

    test('files are inspected or refused, and their text stays text', async () => {
      await open('debug.html');
      await choose('model.safetensors', '<!doctype html><h1>Not found</h1>');
      await until('#file-error', 'an HTML page');
      await choose('empty.npy', '');
      await until('#file-error', 'is empty');

      const many = Array.from({ length: 250 }, (_, i) => [`layer${i}`, rl.zeros(1)]);
      const marked = rl.tensor([1.5, Number.NaN, -4]);
      await choose(MARKUP, rl.io.encode({ [MARKUP]: marked, ...Object.fromEntries(many) }));
      await until('#file-report h3', '251 tensors');
      await button('Show more (51 left)').click();
      expect(await column('Tensors', 1)).toHaveLength(251);
      expect(await valuesOf('#file-report', MARKUP)).toEqual(['1.5', 'NaN', '-4']);
      expect(await texts('#file-report dd')).toEqual(['float32 [3]', '-4 to 1.5', '-1.25', '1']);
      expect(await text('#file-status')).toContain(MARKUP);
      expect(await text('#file-error')).toBe('');
      await expectToFitPhone();

      marked.name = MARKUP;
      await choose('healthy.coredump', rl.debug.coreDump());
      await until('#file-report', 'requested');
      expect(await valuesOf('#file-report', MARKUP)).toEqual(['1.5', 'NaN', '-4']);
      expect(await page.locator('main img, main b').count()).toBe(0);
    });
  });
});
