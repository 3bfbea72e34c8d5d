const { createServer } = require('node:http');
const { fixture } = require('../io/support');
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

test('a page loads a PyTorch file from a Response, and its headers stay on their origin', async () => {
  const keys = {};
  const handle = (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    keys[pathname] ??= request.headers['x-key'] ?? null;
    response
      .setHeader('access-control-allow-origin', '*')
      .setHeader('access-control-allow-headers', 'x-key');
    if (request.method === 'OPTIONS') delete keys[pathname];
    else if (searchParams.has('to'))
      return response.writeHead(302, { location: searchParams.get('to') }).end();
    return response.end(fixture('torch/tensor.pt'));
  };
  const servers = [createServer(handle), createServer(handle)];
  for (const server of servers)
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const [first, second] = servers.map((server) => `http://127.0.0.1:${server.address().port}`);
  try {
    const values = await withPage({}, (page) =>
      page.evaluate(async (url) => {
        const rl = await import('/dist/browser/index.mjs');
        await rl.init();
        const { views } = await rl.load(await fetch('/tests/fixtures/io/torch/zip5.pt'));
        return [
          views.part.tolist()[0],
          (await rl.load(url, { headers: { 'x-key': 'k' } })).tolist(),
        ];
      }, `${first}/start?to=${second}/end`),
    );
    expect(values).toEqual([
      [6, 8, 10],
      [0, 1, 2],
    ]);
    expect(keys).toEqual({ '/start': 'k', '/end': null });
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
});
