// Run by `make test-debug`, which builds the core that it needs.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const rl = require('rushlight');
const { expectError } = require('../support');

const ROOT = join(__dirname, '../..');

beforeAll(() => rl.init({ threads: 2, wasm: join(ROOT, 'build/debug.wasm') }));
afterEach(() => rl.reset());

test.each([
  ['abort', '__builtin_trap()'],
  ['outOfBounds', '(volatile uint64_t *)address'],
  ['worker', 'overflow_stack(frame)'],
])('the frames of %s name their source lines', (kind, source) => {
  const error = expectError(() => rl.debug.crash({ kind }), 'CRASH');
  const lines = rl.debug
    .readCoreDump(error.coreDump())
    .frames.filter(({ file }) => file)
    .map(({ file, line }) => readFileSync(join(ROOT, file), 'utf8').split('\n')[line - 1]);
  expect(lines.slice(0, 2)).toContainEqual(expect.stringContaining(source));
  expect(lines).toContainEqual(expect.stringContaining('op->forward(c)'));
});
