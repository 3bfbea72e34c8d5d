const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { dirname, join, resolve } = require('node:path');

const ROOT = resolve(__dirname, '../..');
const pages = ['README.md', ...fs.readdirSync(join(ROOT, 'docs')).map((file) => `docs/${file}`)]
  .filter((page) => page.endsWith('.md'))
  .map((page) => [page, fs.readFileSync(join(ROOT, page), 'utf8')]);

const examples = pages.flatMap(([page, text]) =>
  [...text.matchAll(/^```js\n([\s\S]*?)^```/gm)].map(([, code], i) => [page, i + 1, code]),
);

let folder;

beforeAll(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'rushlight-docs-'));
  fs.mkdirSync(join(folder, 'node_modules'));
  fs.symlinkSync(ROOT, join(folder, 'node_modules/rushlight'));
  fs.copyFileSync(join(ROOT, 'tests/fixtures/onnx/model.onnx'), join(folder, 'model.onnx'));
});

afterAll(() => fs.rmSync(folder, { recursive: true }));

test.each(examples)('%s: example %i runs', (_page, _number, code) => {
  fs.writeFileSync(join(folder, 'example.mjs'), code);
  const run = () => execFileSync(process.execPath, ['example.mjs'], { cwd: folder, stdio: 'pipe' });
  expect(run).not.toThrow();
});

test.each(pages)('%s links to files that exist', (page, text) => {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  const targets = [...prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !fs.existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});

test.each(pages)('%s links to headings that exist', (page, text) => {
  const anchorsIn = (file) =>
    [...fs.readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const dead = [...text.matchAll(/\]\(([\w./-]*)#([^)]+)\)/g)].filter(
    ([, target, anchor]) =>
      !anchorsIn(join(ROOT, target ? join(dirname(page), target) : page)).includes(anchor),
  );
  expect(dead.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  const [[, readme], ...rest] = pages;
  expect(rest.map(([page]) => page).filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});

test('the op reference is current; `make docs` rewrites it', () => {
  const read = (file) => fs.readFileSync(join(ROOT, file), 'utf8');
  expect(read('docs/ops.md')).toBe(read('build/generated/ops.md'));
});
