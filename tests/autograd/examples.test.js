// Short runs of examples/higher-order, against what a network that learns nothing would score.
const { outputOf } = require('../training/run-node');

async function resultsOf(example, steps) {
  const output = await outputOf(`examples/higher-order/${example}.mjs`, '--steps', String(steps));
  return [...output.matchAll(/^(?!step).*: ([\d.]+)$/gm)].map(([, value]) => Number(value));
}

test('the physics-informed network finds the solution, whose mean is 0.4', async () => {
  const [error] = await resultsOf('pinn', 500);
  expect(error).toBeLessThan(0.04);
});

test("MAML's weights improve with one step", async () => {
  const [before, after] = await resultsOf('maml', 700);
  expect(after).toBeLessThan(0.75 * before);
});

test('the WGAN, which starts 2 from the ring, comes near all of it', async () => {
  const [distance, emptiest] = await resultsOf('wgan-gp', 300);
  expect(distance).toBeLessThan(0.5);
  expect(emptiest).toBeGreaterThan(0.04);
});
