const { MARKUP, useSite } = require('./site');

let page;
const { address, answerNextQuestion, button, expectUsable, newTab, open, text, texts, until } =
  useSite(
    (opened) => {
      page = opened;
    },
    { isolated: true },
  );

const editor = () => page.getByRole('textbox', { name: 'Code' });
const choose = (label) => page.getByLabel('Program').selectOption({ label });

async function write(code) {
  await editor().press('ControlOrMeta+a');
  await page.keyboard.insertText(code);
}

async function run(code, outcome = 'Finished') {
  if (code) await write(code);
  await editor().press('ControlOrMeta+Enter');
  await until('#status', outcome);
}

test('the examples run, draw, and reach their answers', async () => {
  await open('playground.html');
  await run();
  expect(await text('#log')).toMatch(/tensor\(\[\[ ?1, 12, 23\]/);
  await expectUsable();

  const lastNumber = async () => Number((await text('#log')).match(/[\d.e-]+(?=\]?\n$)/));
  for (const [title, figures, least, most] of [
    ['A classifier of spirals', 2, 0.95, 1],
    ['A physics-informed network', 2, 0, 0.03],
    // The noise that the example adds is 0.15.
    ['A Gaussian process', 1, 0.08, 0.25],
    ['A spectrogram', 2, 251, 251],
    ['A small GAN', 1, 0, 0.4],
  ]) {
    await choose(title);
    await run();
    expect([title, await page.locator('figure canvas').count()]).toEqual([title, figures]);
    expect(await lastNumber()).toBeGreaterThanOrEqual(least);
    expect(await lastNumber()).toBeLessThanOrEqual(most);
  }
});

test('values are printed as text, and pictures have their pixels', async () => {
  await open('playground.html#blank');
  await run(`console.log(${JSON.stringify(MARKUP)}, { t: rl.ones(2), n: [1n] });
show(rl.tensor([[[1, 0]], [[0, 1]], [[0, 0]]]), ${JSON.stringify(MARKUP)});`);
  expect(await text('#log')).toContain(`${MARKUP} {t: tensor([1`);
  expect(await page.locator('main img, main b').count()).toBe(0);
  const pixels = await page
    .locator('figure canvas')
    .evaluate((canvas) => [...canvas.getContext('2d').getImageData(0, 0, 2, 1).data]);
  expect(pixels).toEqual([255, 0, 0, 255, 0, 255, 0, 255]);
});

test('errors point at their lines', async () => {
  await open('playground.html#blank');
  for (const [code, message, line] of [
    ["import {\n  ones,\n} from 'rushlight';\nones(2, 3).matmul(ones(2, 3));", 'matmul', 4],
    ['let a = 1;\nlet b = ;', 'SyntaxError', 2],
    ["\nimport fs from 'node:fs';", 'not node:fs', 2],
    ['setTimeout(() => {\n\n  missing();\n});', 'missing is not defined', 3],
    ['\nplot(rl.ones(2, 2));', 'a number, an array or a vector', 2],
  ]) {
    await run(code, 'Stopped by an error');
    expect(await text('#error')).toContain(message);
    expect(await texts('.faulty')).toEqual([code.split('\n')[line - 1]]);
    await button(`Go to line ${line}`).press('Enter');
  }
  await expectUsable();
});

test('a loop that never ends draws as it goes, cannot flood the page, and stops', async () => {
  await open('playground.html#blank');
  await run(
    'for (let i = 0; ; i++) {\n  console.log(i);\n  plot({ wave: rl.scope(() => rl.rand(9).tolist()) });\n}',
    'Running',
  );
  await until('#log', 'Only the first 2000');
  await until('figcaption', 'wave');
  await button('Stop').press('Enter');
  expect(await text('#status')).toBe('Stopped.');
  await run('console.log(6 * 7)');
  expect(await text('#log')).toBe('42\n');
});

test('a draft outlives a reload, another program and another tab', async () => {
  await open('playground.html#blank');
  await write('// mine');
  await choose('A spectrogram');
  await choose('A blank page');
  await open('playground.html');
  expect(await editor().textContent()).toBe('// mine');

  const other = await newTab();
  await other.open('playground.html');
  await write('// newer');
  await other.until('.cm-content', '// newer');

  answerNextQuestion('accept');
  await button('Undo my edits').click();
  expect(await editor().textContent()).toContain('rl.eye(3)');
});

test('a link carries code that waits for Run, spares the draft, and has no storage', async () => {
  await open('playground.html#blank');
  await write(`console.log(self.origin);
try { indexedDB.open('rushlight-demos'); } catch (error) { console.log(error.name); }`);
  await button('Copy a link').click();
  const link = (await page.locator('#link').inputValue()).replace(address(), '');
  await write('// mine');

  await open('index.html');
  await open(link);
  expect(await text('#origin')).toContain('came from a link');
  expect([await text('#status'), await page.locator('iframe').count()]).toEqual(['Press Run.', 0]);
  await run();
  expect(await text('#log')).toBe('null\nSecurityError\n');

  await open(link.slice(0, -30));
  await until('#failure', 'cut short');
  await choose('A blank page');
  expect(await editor().textContent()).toBe('// mine');
});
