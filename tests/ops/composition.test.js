// The build's check that gradients and compositions are made of ops.
const { execFileSync } = require('node:child_process');
const { cpSync, writeFileSync } = require('node:fs');
const { join, resolve } = require('node:path');
const { temporaryFolder } = require('../training/run-node');

const folder = temporaryFolder();

beforeAll(() => cpSync('src', join(folder, 'src'), { recursive: true }));

function generateWith(body, field) {
  const source = `#include "ops/op.h"
static rl_tensor *helper(rl_tensor *t) {
  return ${body};
}
static rl_tensor *trial(rl_call *c) { return helper(rl_input(c, 0)); }
RL_OP(trial, "trial(Tensor input) -> Tensor", "A trial.", .forms = RL_USUAL, .${field} = trial);
`;
  writeFileSync(join(folder, 'src/ops/trial.c'), source);
  execFileSync(process.execPath, [resolve('wasm/generator/generate.mjs')], {
    cwd: folder,
    stdio: 'pipe',
  });
}

test.each([
  [
    'grad',
    'rl_restride(t, rl_shape(t), NULL, 0)',
    /trial > helper calls rl_restride, which is not an op/,
  ],
  ['grad', 'rl_float(*(double *)t->data)', /helper touches a tensor's memory/],
  ['compose', 'rl_map(NULL, NULL, t->dtype, RL_TENSORS(t), NULL)', /calls rl_map/],
  [
    'compose',
    'rl_reduce(t, 1, false, RL_FOLD_SUM, t->dtype)',
    /rl_reduce > rl_fold_at_once calls rl_new_tensor/,
  ],
  ['grad', 'rl_crc32(t, 0)', /rl_crc32, which needs .grad/],
])('the build refuses a .%s that reaches %s', (field, body, message) => {
  expect(() => generateWith(body, field)).toThrow(message);
});

test('it accepts ops there, and anything in a forward', () => {
  expect(() => generateWith('rl_reshape(rl_exp(t), rl_shape(t))', 'grad')).not.toThrow();
  expect(() => generateWith('rl_dense_copy(t, t->dtype)', 'forward')).not.toThrow();
});
