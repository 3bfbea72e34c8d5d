const { losses } = require('../fixtures/training/losses.json');
const { withPage } = require('./harness');

// Runs in the page. Gives the losses of the classifier's first two steps from PyTorch's weights.
async function trainTwoSteps() {
  const rl = await import('/dist/browser/index.mjs');
  const { createModel, normalize } = await import('/examples/fashion-mnist/model.mjs');
  const { readIdx } = await import('/examples/fashion-mnist/idx.mjs');
  await rl.init();
  const read = async (name) => {
    const response = await fetch(`/examples/fashion-mnist/sample/train-${name}-ubyte.gz`);
    const { shape, values } = await readIdx(new Uint8Array(await response.arrayBuffer()));
    return rl.tensor(values, { shape });
  };
  const images = normalize(await read('images-idx3')).unsqueeze(1);
  const labels = (await read('labels-idx1')).to('int64');
  const model = createModel(rl.nn);
  model.loadStateDict(
    await rl.load(new URL('/tests/fixtures/training/weights.npz', location.href)),
  );
  const optimizer = new rl.optim.Adam(model.parameters(), { lr: 1e-3 });
  const seen = [];
  for await (const [x, y] of new rl.data.DataLoader(
    new rl.data.TensorDataset(images, labels),
    64,
  )) {
    const loss = rl.nn.functional.crossEntropy(model.forward(x), y);
    optimizer.zeroGrad();
    loss.backward();
    optimizer.step();
    if (seen.push(loss.item()) === 2) break;
  }
  return { isolated: crossOriginIsolated, seen, className: model.constructor.name };
}

// Runs in the page.
async function dropEightMegabytesAStep() {
  const rl = await import('/dist/browser/index.mjs');
  await rl.init();
  for await (const _ of new rl.data.DataLoader(Array(1500).fill(0))) rl.zeros(2 ** 20).add(1);
  return rl.memoryStats().heapBytes;
}

test('the classifier trains on a page without COOP/COEP', () =>
  withPage({}, async (page, { messages }) => {
    expect(await page.evaluate(trainTwoSteps)).toEqual({
      isolated: false,
      seen: losses.slice(0, 2).map((loss) => expect.closeTo(loss, 3)),
      className: 'Sequential',
    });
    expect(messages).toEqual([]);
  }));

test('a loop that frees nothing stays under 512 MiB', () =>
  withPage({}, async (page) => {
    expect(await page.evaluate(dropEightMegabytesAStep)).toBeLessThan(512 * 2 ** 20);
  }));
