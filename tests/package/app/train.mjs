/** A short run through threads, a loader, layers, an optimizer, a file and the profiler. */
export async function train(rl, { dataset, numWorkers = 1, ...initOptions }) {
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
  const samples = await data.fromModule(dataset, { length: 256 });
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
    threads: rl.info().threads,
  };
}
