// An ONNX model of one node, `y = Relu(x)`.
const RELU = 'CAg6NQoOCgF4EgF5IgRSZWx1OgASAWdaDwoBeBIKCggIARIECgIIAmIPCgF5EgoKCAgBEgQKAggCQgQKABAN';

async function runsOnnx(rl, onnx) {
  const model = await onnx.load(Uint8Array.from(atob(RELU), (char) => char.charCodeAt(0)));
  const { y } = model.forward({ x: rl.tensor([-1, 2]) });
  return model instanceof rl.nn.Module && rl.equal(y, rl.tensor([0, 2]));
}

/**
 * A short run through threads, a loader, layers, an optimizer, a file, the profiler and ONNX.
 * `dataset` is a module's URL or, where there is no import(), its default export.
 */
export async function train(rl, onnx, { dataset, numWorkers = 1, ...initOptions }) {
  const { nn, optim, data, io, profiler } = rl;
  await rl.init({ threads: 2, ...initOptions });
  rl.manualSeed(0);
  const model = new nn.Sequential(
    new nn.Conv2d(1, 4, 3, { padding: 1 }),
    new nn.BatchNorm2d(4),
    new nn.ReLU(),
    new nn.Flatten(),
    new nn.Linear(64, 2),
  );
  const adam = new optim.Adam(model.parameters(), { lr: 0.03 });
  const samples =
    typeof dataset === 'function'
      ? dataset({ length: 256 }, { rl })
      : await data.fromModule(dataset, { length: 256 });
  const loader = new data.DataLoader(samples, { batchSize: 16, shuffle: true, numWorkers });
  const losses = [];
  for await (const [images, labels] of loader) {
    adam.zeroGrad();
    const loss = nn.functional.crossEntropy(model.forward(images), labels);
    loss.backward();
    adam.step();
    losses.push(loss.item());
  }
  const state = model.stateDict();
  const profile = profiler.profile(() => model.forward(rl.ones([2, 1, 4, 4])));
  return {
    learned: losses.at(-1) < losses[0] / 10,
    restored: rl.equal(io.decode(io.encode(state))['4.weight'], state['4.weight']),
    profiled: profile.events().some(({ name }) => name === 'conv2d'),
    onnx: await runsOnnx(rl, onnx),
    threads: rl.info().threads,
  };
}
