// Each op's samples against what PyTorch gave for them. tests/reference/ops.py writes the answers.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const rl = require('rushlight');
const { expectClose, expectNoLeak } = require('../support');
const { gradientsOf, leavesOf } = require('./checks');
const { build, call, inputsDigest, table } = require('./table');

// The answers are stored with 8 digits.
const TOLERANCES = { float64: { rtol: 1e-6, atol: 1e-7 }, float32: { rtol: 1e-4, atol: 2e-5 } };

const answersByFile = new Map();

function answersFor({ id, samplesFile }) {
  const path = join(__dirname, '../fixtures/answers', `${samplesFile}.json`);
  if (!answersByFile.has(path))
    answersByFile.set(path, existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});
  return answersByFile.get(path)[id] ?? [];
}

function expectResult(result, answer, dtype) {
  if (!(result instanceof rl.Tensor)) return expect(result).toBe(answer);
  expect(result.shape).toEqual(answer.shape);
  if (dtype === 'float32') expect(result.dtype).toBe(answer.dtype);
  if (!answer.values) return;
  expectClose(
    result,
    answer.values.map(Number),
    TOLERANCES[result.real.dtype] ?? { rtol: 0, atol: 0 },
  );
}

function expectAnswer(op, sample, answer, dtype) {
  const { args, inputs } = build(sample, { dtype, grad: true });
  const results = [call(op, args)].flat();
  expect(results.length).toBe(answer.results.length);
  for (const [i, result] of results.entries()) expectResult(result, answer.results[i], dtype);
  if (op.random) return;
  const gradients = gradientsOf(results, leavesOf(inputs));
  expect(gradients.length).toBe(answer.grads.length);
  for (const [i, gradient] of gradients.entries())
    expectClose(gradient, answer.grads[i].map(Number), TOLERANCES[dtype]);
}

const answered = table.filter((op) => !op.noAnswer);

test('every op has answers for its present samples (else run tests/reference/ops.py)', () => {
  const isStale = (op) =>
    String(answersFor(op).map((answer) => answer.inputs)) !== String(op.samples.map(inputsDigest));
  expect(answered.filter(isStale).map((op) => op.id)).toEqual([]);
});

test.each(answered.map((op) => [op.id, op]))("%s gives PyTorch's values and gradients", (_, op) => {
  for (const [i, sample] of op.samples.entries()) {
    for (const dtype of Object.keys(TOLERANCES))
      expectNoLeak(() => expectAnswer(op, sample, answersFor(op)[i], dtype));
  }
});
