const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { inspect } = require('node:util');
const rl = require('rushlight');
const { temporaryFolder } = require('../training/run-node');
const { fixture, plain, trickle } = require('./support');

const folder = temporaryFolder();
const inFolder = (name) => path.join(folder, name);
const requests = [];

function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  requests.push([pathname, request.headers['x-key'], request.headers.authorization]);
  if (searchParams.has('to'))
    return response.writeHead(302, { location: searchParams.get('to') }).end();
  if (pathname === '/loop') return response.writeHead(307, { location: '/loop' }).end();
  if (pathname === '/stall')
    return response.write(fs.readFileSync(inFolder('big.safetensors')).subarray(0, 999));
  const file = inFolder(decodeURIComponent(pathname));
  return fs.existsSync(file) ? response.end(fs.readFileSync(file)) : response.writeHead(404).end();
}

const servers = [http.createServer(serve), http.createServer(serve)];
const url = (rest, which = 0) => `http://127.0.0.1:${servers[which].address().port}/${rest}`;
const model = { a: rl.ones(2), b: rl.arange(3), c: rl.zeros(1) };
const writeIndex = (name, files, edit = (text) => text) =>
  fs.writeFileSync(
    inFolder(name),
    edit(JSON.stringify({ metadata: { total_size: 36 }, weight_map: files }, null, 2)),
  );
const FILES = { a: 'one #1.safetensors', b: 'two.safetensors', c: 'one #1.safetensors' };

beforeAll(async () => {
  for (const server of servers)
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  await rl.save({ x: rl.ones(3e6) }, inFolder('big.safetensors'));
  await rl.save({ a: model.a, c: model.c }, inFolder(FILES.a));
  await rl.save({ b: model.b }, inFolder(FILES.b));
  writeIndex('model.safetensors.index.json', FILES);
});
beforeEach(() => requests.splice(0));
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function failureOf(source, options) {
  const before = rl.memoryStats().liveTensors;
  const error = await rl.load(source, options).then(
    () => 'it loaded',
    (reason) => reason,
  );
  expect(rl.memoryStats().liveTensors).toBeLessThanOrEqual(before);
  return error;
}

test('progress rises, and ends at the total', async () => {
  const bytes = fs.readFileSync(inFolder('big.safetensors'));
  const sources = [
    inFolder('big.safetensors'),
    url('big.safetensors'),
    await fetch(url('big.safetensors')),
    new Blob([bytes]),
  ];
  for (const source of [...sources, trickle(bytes, 2 ** 20)]) {
    const events = [];
    const { x } = await rl.load(source, { onProgress: (progress) => events.push(progress) });
    expect(x.sum().item()).toBe(3e6);
    expect(events.length).toBeGreaterThan(2);
    expect(events.every(({ loaded }, i) => i === 0 || loaded >= events[i - 1].loaded)).toBe(true);
    expect(events[0].total).toBe(sources.includes(source) ? bytes.length : null);
    expect(events.at(-1)).toEqual({ loaded: bytes.length, total: bytes.length });
  }
});

test("an abort rejects with the signal's reason, even while nothing arrives", async () => {
  const silent = new ReadableStream({
    start: (controller) => controller.enqueue(fixture('stored.npz').subarray(0, 300)),
  });
  for (const source of [inFolder('big.safetensors'), url('stall'), silent]) {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const onProgress =
      typeof source === 'string' && !source.startsWith('http') ? abort : () => setImmediate(abort);
    expect(await failureOf(source, { signal: controller.signal, onProgress })).toBe(
      controller.signal.reason,
    );
  }
  expect(await failureOf(fixture('scalar.npy'), { signal: AbortSignal.abort('why') })).toBe('why');
});

test('an error from onProgress ends the load', async () => {
  const error = new Error('mine');
  const onProgress = ({ loaded }) => {
    if (loaded > 2e6) throw error;
  };
  expect(await failureOf(inFolder('big.safetensors'), { onProgress })).toBe(error);
});

test('headers follow a redirect within the origin, and never after leaving it', async () => {
  const via = (name, next, which) => url(`${name}?to=${encodeURIComponent(next)}`, which);
  const source = via('first', via('second', via('other', url('two.safetensors'), 1)));
  expect(
    (await rl.load(source, { headers: { 'x-key': 'k', authorization: 't' } })).b.shape,
  ).toEqual([3]);
  expect(requests).toEqual([
    ['/first', 'k', 't'],
    ['/second', 'k', 't'],
    ['/other', undefined, undefined],
    ['/two.safetensors', undefined, undefined],
  ]);
  expect((await failureOf(url('loop'), { headers: {} })).message).toMatch(/redirects over/);
});

test('no secret reaches an error', async () => {
  for (const [source, options] of [
    [url('absent?sig=hidden').replace('//', '//me:hidden@')],
    [url('absent?sig=hidden').replace('//', '//me:hid/den@')],
    [url('absent#hidden')],
    [await fetch(url('absent?sig=hidden'))],
    [url('absent'), { headers: { authorization: 'hidden\n-' } }],
    [url('absent'), { headers: 'hidden' }],
    ['s3://me:hidden@bucket/model?sig=hidden'],
  ]) {
    const error = await failureOf(source, options);
    expect(error).toBeInstanceOf(rl.RushlightError);
    expect(inspect(error)).not.toMatch(/hid.?den/);
  }
});

test('a Response or stream that cannot be read says why', async () => {
  const used = new Response('x');
  await used.text();
  expect((await failureOf(used)).message).toMatch(/already been read/);
  expect((await failureOf(new Response('', { status: 403 }))).message).toMatch(/answered 403/);
  expect(
    (await failureOf(new Blob(['x']).stream().pipeThrough(new TextDecoderStream()))).message,
  ).toMatch(/string, not bytes/);
});

describe('shards', () => {
  const INDEX = 'model.safetensors.index.json';

  test('load from a path, a URL or a Response, with one progress', async () => {
    writeIndex('edited.json', FILES, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
    for (const source of [
      inFolder(INDEX),
      pathToFileURL(inFolder('edited.json')),
      url(INDEX),
      await fetch(url(INDEX)),
    ]) {
      const events = [];
      const loaded = await rl.load(source, { onProgress: (progress) => events.push(progress) });
      expect([...plain(loaded)]).toEqual([...plain(model)]);
      expect(events).toEqual([{ loaded: 36, total: 36 }]);
    }
  });

  test('are fetched with the headers, and only where they are needed', async () => {
    const loaded = await rl.load(url(INDEX), { only: ['b'], headers: { 'x-key': 'k' } });
    expect(Object.keys(loaded)).toEqual(['b']);
    expect(requests).toEqual([
      [`/${INDEX}`, 'k', undefined],
      ['/two.safetensors', 'k', undefined],
    ]);
  });

  test.each([
    [{ ...FILES, d: 'absent.safetensors' }, 'IO', /absent\.safetensors/],
    [{ ...FILES, d: FILES.b }, 'FORMAT', /puts 'd' in 'two.safetensors', which lacks it/],
    [{ a: '../one.safetensors' }, 'FORMAT', /outside its folder/],
    [{ a: '/one.safetensors' }, 'FORMAT', /outside its folder/],
    [{ files: 'wrong.json' }, 'FORMAT', /lacks it/],
    [{ a: 1 }, 'FORMAT', /weight_map/],
  ])('the index %j is refused', async (files, code, message) => {
    writeIndex('wrong.json', files);
    expect(await failureOf(inFolder('wrong.json'))).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test('an index without a folder says how to load it', async () => {
    expect((await failureOf(fs.readFileSync(inFolder(INDEX)))).message).toMatch(
      /by its path or URL/,
    );
  });
});
