const rl = require('rushlight');
const onnx = require('rushlight/onnx');
const { MARKUP, useSite } = require('./site');
const tiny = require('./tiny-model');

let page;
const {
  answerNextQuestion,
  button,
  column,
  downloaded,
  expectUsable,
  open,
  problems,
  text,
  until,
} = useSite(
  (opened) => {
    page = opened;
  },
  { isolated: true },
);

const lines = () => page.locator('#lines');
const choose = (name, content, picker = '#model-files') =>
  page
    .locator(picker)
    .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });

async function openTeach() {
  await open('teach.html');
  await until('#model-status', 'loaded');
}

test('a model from the disk is tuned, asked, downloaded and there after a reload', async () => {
  await openTeach();
  const typed = tiny.LINES.replaceAll('dogs', MARKUP.replaceAll('"', "'"));
  await lines().fill(typed);
  await choose('tiny.onnx', tiny.model());
  await until('#model-status', 'Now choose its tokenizer.json');
  await choose('tokenizer.json', tiny.tokenizer());
  await until('#model-status', 'tiny.onnx is loaded, with 9 weights');

  // The second run must start from the same weights as the first.
  for (let run = 0; run < 2; run++) {
    await button('Fine-tune').press('Enter');
    await until('#status', 'Tuned on your lines');
    expect([await text('#accuracy-before'), await text('#accuracy-after')]).toEqual([
      '0.0% 0 of 4',
      '100.0% 4 of 4',
    ]);
  }
  expect(await column('Held-out lines', 1)).toContain('cat b');
  await page.getByLabel('Try a line').fill('b cat');
  await until('#answer', /^cats/);
  expect(await page.locator('main img, main b').count()).toBe(0);
  await expectUsable();

  const tuned = (await onnx.load(await downloaded('Download the tuned model'))).stateDict();
  const published = (await onnx.load(tiny.model())).stateDict();
  expect(rl.equal(tuned['embeddings.words'], published['embeddings.words'])).toBe(true);
  expect(rl.equal(tuned.mix, published.mix)).toBe(false);

  await page.reload();
  await until('#model-status', 'tiny.onnx is loaded');
  expect(await lines().inputValue()).toBe(typed);
  await button('Remove the kept copy').click();
  await until('#model-status', 'no copy');
  await page.reload();
  await until('#model-status', 'No model');
});

test('the hub is asked once, and a bad answer is not kept', async () => {
  const answers = [{ status: 503 }, { body: '<!doctype html>' }, { body: tiny.model() }];
  await page.context().route('https://huggingface.co/**', (route) => {
    const answer = route.request().url().endsWith('.json')
      ? { body: tiny.tokenizer() }
      : answers.shift();
    return route.fulfill({ ...answer, headers: { 'Access-Control-Allow-Origin': '*' } });
  });
  await openTeach();
  for (const message of ['status 503', /ONNX|HTML/]) {
    await button('Fetch it (90 MB)').click();
    await until('#model-error', message);
  }
  await openTeach();
  expect(await text('#model-status')).toBe('No model is loaded yet.');
  await button('Fetch it (90 MB)').click();
  await until('#model-status', 'all-MiniLM-L6-v2 is loaded');
  expect(
    problems.splice(0).filter((problem) => !/huggingface.co\/Xenova|503/.test(problem)),
  ).toEqual([]);
  await page.reload();
  await until('#model-status', 'all-MiniLM-L6-v2 is loaded');
});

test('lines are read in their common forms, and what is unclear is explained', async () => {
  await openTeach();
  for (const content of [
    'a,x\nb,x\nc,y\nd,y',
    '\ufeffid,Label,Text\r\n1,x,"a, ""b"""\r\n2,x,"two\nrows"\r\n\r\n3,y,c\r\n4,y,d\r\n',
    'x\t"a" is, quoted\nx\tb\ny\tc\ny\td\n',
    'text;label\na, b;x\nb;x\nc;y\nd;y\nd;y',
  ]) {
    await lines().fill('');
    await choose('lines.csv', content, '#lines-file');
    await until('#lines-summary', /^4 different lines.*Labels: x, y\.$/);
  }
  for (const [typed, message] of [
    ['a,x\nwell, b,x\nc,y', 'Row 2 has 3 cells'],
    ['a,x\nb\nc,y', 'Row 2 has no comma'],
    ['a,x\n"b,x\nc,y', 'Row 2 starts a cell with a quotation mark'],
    ['a,x\nb,y', 'not clear which has the labels'],
    ['words,kind\na,x\nb,x\nc,y\nd,y', 'If that row is headings'],
    ['a,x\nb,x\nc,X\nd,X', 'differ only in case'],
    ['a,x\nb,x\nc,y\na,y', 'Rows 1 and 4'],
    ['a,x\nb,x', 'at least two labels'],
  ]) {
    await lines().fill(typed);
    expect(await text('#lines-error')).toContain(message);
  }

  answerNextQuestion('dismiss');
  await button('Use the sample').click();
  expect(await lines().inputValue()).toBe('a,x\nb,x');
  answerNextQuestion('accept');
  await button('Use the sample').click();
  await until('#sample-note', 'model-labelled');
  expect(await text('#lines-summary')).toMatch(/^64 different lines/);
});

test('a warning of full storage lasts as long as it is true', async () => {
  await openTeach();
  await page.evaluate(() => {
    for (let size = 1 << 22, key = 0; size >= 1; key++) {
      try {
        localStorage.setItem(`filler${key}`, 'x'.repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await lines().fill(tiny.LINES);
  expect(await text('#warning')).toContain('not keeping what you type');
  await page.evaluate(() => localStorage.clear());
  await lines().press('Enter');
  expect(await text('#warning')).toBe('');
});
