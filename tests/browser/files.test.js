const { withPage } = require('./harness');

test('a page loads URLs and Blobs, encodes bytes, and is told that it has no paths', () =>
  withPage({}, async (page) => {
    const result = await page.evaluate(async () => {
      const rl = await import('/dist/browser/index.mjs');
      await rl.init();
      const { cube } = await rl.load('/tests/fixtures/io/zip64.npz');
      const blob = new Blob([rl.io.encode({ cube, epoch: 3 })]);
      const checkpoint = await rl.load(blob);
      // Bytes in the core's shared memory, which TextDecoder refuses.
      const shared = rl.tensor(rl.io.encode({ cube }, { format: 'npz' })).data;
      const failure = (promise) => promise.catch((error) => error.message);
      return {
        sums: [cube, checkpoint.cube, rl.io.decode(shared).cube].map((t) => t.sum().item()),
        epoch: checkpoint.epoch,
        page: await failure(rl.load('/blank')),
        save: await failure(rl.save(cube, 'cube.npy')),
      };
    });
    expect(result).toEqual({
      sums: [276, 276, 276],
      epoch: 3,
      page: expect.stringMatching(/'\/blank' is an HTML page/),
      save: expect.stringMatching(/io\.encode/),
    });
  }));
