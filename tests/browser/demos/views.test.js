const { useSite } = require('./site');

let page;
const { button, expectUsable, open, text, texts } = useSite((opened) => {
  page = opened;
});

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
  await expectUsable();
});

test('a mistyped slice is explained, and can be put right', async () => {
  await open('views.html');
  for (const [typed, explanation] of [
    ['1;3', "'1;3' is not an integer, a slice"],
    ['::0', 'step other than 0'],
    ['9', '9'],
    ['[0, 2', "no closing ']'"],
    ['[0, x]', 'not a flat list of integers'],
    ['none', 'write None'],
    ['1:2.5', "'2.5' is not an integer"],
    ['1,,2', 'nothing before it'],
    ['<b>bold</b>', "'<b>bold</b>' is not an integer"],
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

test('a slice may spell None', async () => {
  await open('views.html');
  await index('a').fill('4:None:-1');
  expect(await text('#layout-a')).toBe('shape [5, 8] · strides [-8, 1] · offset 32');
});

test('typing replaces a cell after a key that leads nowhere, and a wrong number changes nothing', async () => {
  await open('views.html');
  await cell('a[0, 0]').focus();
  await page.keyboard.press('ArrowUp');
  await page.keyboard.type('9');
  await cell('a[2, 2]').focus();
  await page.keyboard.type('1,5');
  expect(await text('#error-a')).toContain('with a point');
  await page.keyboard.press('Tab');
  const memory = await texts('#memory span');
  expect([memory[1], memory[19], await cell('a[2, 2]').inputValue()]).toEqual(['9', '19', '19']);
});

test('longer numbers are whole on a phone', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await open('views.html');
  await button('Top and bottom').click();
  await cell('a[0, 0]').fill('1000');
  await cell('a[0, 1]').fill('3.14');
  await index('a').focus();
  expect((await texts('#memory span')).slice(0, 2)).toEqual(['1000', '3.14']);
  const cut = await page
    .locator('#memory span, .cells input')
    .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).length);
  expect(cut).toBe(0);
});
