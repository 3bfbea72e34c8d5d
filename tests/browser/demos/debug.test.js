const { join } = require('node:path');
const { spawn } = require('node:child_process');
const rl = require('rushlight');
const { MARKUP, ROOT, useSite } = require('./site');

let page;
const { button, column, downloaded, expectUsable, open, table, text, texts, until } = useSite(
  (opened) => {
    page = opened;
  },
  { isolated: true },
);

const choose = (name, bytes) =>
  page.locator('#file').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(bytes) });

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
  expect(await text('.code mark')).toContain('F.batchNorm(');
  expect(await text('#overflow-report')).toMatch(/forward call: experiments\.ts:\d+/);
  await page.getByLabel('Weight').fill('0.001');
  await page.keyboard.press('Enter');
  await until('#overflow-report', 'silent');
  expect(await texts('.code mark')).toEqual([]);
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
  await expectUsable();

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
  await expectUsable();

  marked.name = MARKUP;
  await choose('healthy.coredump', rl.debug.coreDump());
  await until('#file-report', 'requested');
  expect(await valuesOf('#file-report', MARKUP)).toEqual(['1.5', 'NaN', '-4']);
  expect(await page.locator('main img, main b').count()).toBe(0);
});

test('the dev server also marks the line of the forward call', async () => {
  const args = [
    join(ROOT, 'node_modules/vite/bin/vite.js'),
    'web',
    '--host',
    '127.0.0.1',
    '--port',
    '0',
  ];
  const env = { ...process.env, NODE_ENV: 'development', NO_COLOR: '1', FORCE_COLOR: undefined };
  const vite = spawn(process.execPath, args, { cwd: ROOT, env });
  const tab = await page.context().browser().newPage();
  try {
    const url = await new Promise((resolve, reject) => {
      vite.on('exit', reject);
      vite.stdout.on(
        'data',
        (output) => /http:\S+/.test(output) && resolve(/http:\S+/.exec(output)[0]),
      );
    });
    await tab.goto(`${url}debug.html`, { timeout: 0 });
    await tab.getByRole('button', { name: 'Run backward' }).click({ timeout: 0 });
    expect(await tab.locator('.code mark').textContent()).toContain('F.batchNorm(');
  } finally {
    await tab.close();
    vite.kill();
  }
});

test('a second crash lists each tensor once, and a double click recovers once', async () => {
  await open('debug.html');
  await button('Crash').click();
  await until('#core-state', 'CrashError');
  const first = await column('Tensors', 1);
  await button('Run backward').click();
  await until('#overflow-report', 'Recover it');
  await button('Recover').dblclick({ delay: 150 });
  await until('#core-state', 'Recovered');
  expect(await text('#overflow-report')).toBe('');
  await button('Crash').click();
  await until('#core-state', 'CrashError');
  expect(await column('Tensors', 1)).toHaveLength(first.length);
});

test('values keep their dtypes, their digits and their indices', async () => {
  await open('debug.html');
  await choose(
    'half.safetensors',
    rl.io.encode({ half: rl.arange(12).reshape([2, 2, 3]).to('float16') }),
  );
  expect((await valuesOf('#file-report', 'half')).slice(-2)).toEqual(['10', '11']);
  expect(await column('Tensors', 2)).toEqual(['float16']);
  expect(await table('Values').locator('th').allTextContents()).toEqual([
    'index',
    '0',
    '1',
    '2',
    '[0, 0, :]',
    '[0, 1, :]',
    '[1, 0, :]',
    '[1, 1, :]',
  ]);

  const double = rl.tensor([1234567.5, 0.1], { dtype: 'float64' });
  const complex = rl.complex(rl.tensor([0.1]), rl.tensor([-2]));
  await choose(
    'run.safetensors',
    rl.io.encode({ order: Uint16Array.of(7, 65535), double, complex }),
  );
  expect(await valuesOf('#file-report', 'order')).toEqual(['7', '65535']);
  expect(await valuesOf('#file-report', 'complex')).toEqual(['0.1-2i']);
  expect(await valuesOf('#file-report', 'double')).toEqual(['1234567.5', '0.1']);
  expect(await texts('#file-report dd')).toContain('0.1 to 1234567.5');
  expect(await column('Tensors', 2)).toEqual(['Uint16Array', 'float64', 'complex64']);
});

test('long names are whole, and their list is one stop for the Tab key', async () => {
  await open('debug.html');
  const name = (i) => `${'model.encoder.'.repeat(6)}${String(i).padStart(3, '0')}.weight`;
  await choose(
    'long.safetensors',
    rl.io.encode(Object.fromEntries(Array.from({ length: 300 }, (_, i) => [name(i), rl.zeros(1)]))),
  );
  await button('Elements').focus();
  for (const key of ['Tab', 'ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await until('#file-report [role=region] h3', name(2));
  expect(await button(name(2)).evaluate((shown) => shown.scrollWidth <= shown.clientWidth)).toBe(
    true,
  );
  await page.keyboard.press('Tab');
  expect(await text(':focus')).toBe('Show more (100 left)');
});
