const { join } = require('node:path');
const { expectClose } = require('../support');
const { outputOf, runNode, temporaryFolder } = require('./run-node');

const folder = temporaryFolder();

describe('ten Adam steps of the classifier', () => {
  let steps;
  beforeAll(async () => {
    steps = JSON.parse(await outputOf('tests/training/ten-steps.mjs'));
  });

  test("follow PyTorch's losses", () => {
    const { losses } = require('../fixtures/training/losses.json');
    expectClose(
      steps.map(({ loss }) => loss),
      losses,
      { rtol: 0, atol: 1e-3 },
    );
  });

  test('hold the same memory after each scope', () => {
    const usage = steps.map(({ allocatedBytes, liveTensors }) => ({ allocatedBytes, liveTensors }));
    expect(usage).toEqual(Array(10).fill(usage[0]));
  });
});

test('a for await loop that drops 8 MB a step and frees nothing stays under 512 MiB', async () => {
  expect(Number(await outputOf('tests/training/careless-loop.mjs'))).toBeLessThan(512 * 2 ** 20);
});

test('a run that is killed three times ends with the same bits as one that is not', async () => {
  const script = 'tests/training/killable-run.mjs';
  const whole = JSON.parse(await outputOf(script, join(folder, 'whole.safetensors')));
  const file = join(folder, 'killed.safetensors');
  // The checkpoints that these leave are in an epoch, at its last step, and in the third epoch.
  for (const steps of ['3', '4', '9']) {
    const { status } = await runNode([script, file, steps], { when: /kill me/, signal: 'SIGKILL' });
    expect(status).toBe('SIGKILL');
  }
  expect(whole.steps).toBe(18);
  expect(JSON.parse(await outputOf(script, file))).toEqual({ steps: 4, weights: whole.weights });
});
