const { execFileSync } = require('node:child_process');
const rl = require('rushlight');
const { expectError } = require('../support');

const x = rl.arange(6).reshape(2, 3);

test('parameters come by position or by name, and undefined means the default', () => {
  expect(x.sum(1).tolist()).toEqual([3, 12]);
  expect(x.sum({ dim: 1, keepdim: true }).shape).toEqual([2, 1]);
  expect(rl.sum(x, 1, { keepdim: true }).shape).toEqual([2, 1]);
  expect(x.sum(undefined, true).shape).toEqual([1, 1]);
  expect(x.sum({ dim: undefined }).item()).toBe(15);
});

test('shapes may be spread, listed or named', () => {
  const forms = [x.reshape(3, 2), x.reshape([3, -1]), x.reshape({ shape: [3, 2] })];
  expect(forms.map((t) => t.shape)).toEqual(Array(3).fill([3, 2]));
  expect(rl.zeros(2, 3, { dtype: 'int8' }).dtype).toBe('int8');
  expect(rl.zeros([]).shape).toEqual([]);
});

test('tuples are arrays that also have their names', () => {
  const result = x.max(1);
  const [values, indices] = result;
  expect([result.values, result.indices]).toEqual([values, indices]);
  expect(values.tolist()).toEqual([2, 5]);
});

test.each([
  [() => x.sum({ axis: 1 }), 'INVALID_ARGUMENT', /sum: unknown name 'axis'.*dim, keepdim/],
  [() => x.sum(1, { dim: 1 }), 'INVALID_ARGUMENT', /dim is given twice/],
  [() => x.sum(1.5), 'INVALID_ARGUMENT', /dim must be .*not 1\.5/],
  [() => x.sum(2), 'INDEX', /sum: dim 2 is out of range for a 2-d tensor/],
  [() => x.add(), 'INVALID_ARGUMENT', /add: other is missing/],
  [() => x.add([1, 2, 3]), 'INVALID_ARGUMENT', /other must be a tensor or a number/],
  [() => x.add(1, 2), 'INVALID_ARGUMENT', /too many; pass alpha/],
  [() => x.to('float8'), 'DTYPE', /'float8'/],
  [() => x.view(4), 'SHAPE', /\[4\] does not fit the 6 elements/],
  [() => x.div(0, { roundingMode: 'floor' }), 'INVALID_ARGUMENT', /division by zero/],
  [() => x.add_(0.5), 'DTYPE', /result is float32.*int64/],
  [() => rl.zeros([65536, 65536]), 'OUT_OF_MEMORY', /\[65536, 65536\].*4 GiB/],
  [() => rl.zeros([2 ** 40, 2 ** 40]), 'SHAPE', /too large/],
  [() => rl.zeros([-1]), 'SHAPE', /negative/],
  [() => rl.zeros(Array(17).fill(1)), 'SHAPE', /at most 16/],
  [() => x.asStrided([4], [2]), 'INDEX', /strides \[2\].*6 elements/],
  [
    () =>
      rl
        .ones(1)
        .expand(2 ** 20, 2 ** 20)
        .sum(),
    'SHAPE',
    /only views/,
  ],
  [() => new rl.Tensor([1]), 'INVALID_ARGUMENT', /rl\.tensor/],
])('%s throws %s and leaves the runtime usable', (call, code, message) => {
  expectError(call, code, message);
  expect(x.sum().item()).toBe(15);
});

test('import and require share one instance', () => {
  const script = `
    import { createRequire } from 'node:module';
    import * as esm from 'rushlight';
    const cjs = createRequire(import.meta.url)('rushlight');
    console.log(esm.var(cjs.tensor([1, 3])).item(), Object.keys(cjs).filter((name) => !(name in esm)));`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script]);
  expect(output.toString()).toBe('2 []\n');
});
