// A name that has been released can never be withdrawn. `make exports` adds new ones to the list.
const { readFileSync } = require('node:fs');
const { outputOf } = require('../training/run-node');

const entries = { rl: require('rushlight'), onnx: require('rushlight/onnx') };
const listed = readFileSync(`${__dirname}/exports.txt`, 'utf8').trim().split('\n');

test('every listed value, type and member is still declared', async () => {
  const declared = new Set((await outputOf('scripts/list-exports.mjs', '--inherited')).split('\n'));
  expect(listed.filter((name) => !declared.has(name))).toEqual([]);
});

test('every listed value and member of Tensor is there at run time', () => {
  const tensor = entries.rl.ones(1);
  const isThere = (name) =>
    name.startsWith('rl.Tensor#')
      ? name.split('#')[1] in tensor
      : name.split('.').reduce((owner, key) => owner?.[key], entries) !== undefined;
  const values = listed.filter((name) => /^([\w.]+|rl\.Tensor#\w+)$/.test(name));
  expect(values).toEqual(expect.arrayContaining(['rl.nn.Linear', 'rl.Tensor#add']));
  expect(values.filter((name) => !isThere(name))).toEqual([]);
});
