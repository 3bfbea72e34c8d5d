const http = require('node:http');
const { pathToFileURL } = require('node:url');
const { gzipSync } = require('node:zlib');
const { zipSync } = require('fflate');
const rl = require('rushlight');
const expected = require('../fixtures/io/expected.json');
const { fixture, fixturePath, plain, safetensorsFile, trickle } = require('./support');

const parse = ({ dtype, shape, values }) => ({
  dtype,
  shape,
  values: (values.match(/\S+/g) ?? []).map(dtype === 'int64' ? BigInt : Number),
});

const wanted = (name) =>
  Array.isArray(expected[name])
    ? new Map(expected[name].map(([key, tensor]) => [key, parse(tensor)]))
    : parse(expected[name]);

const server = http.createServer((request, response) => {
  const [, how, name] = request.url.split(/[/?]/);
  if (how === 'missing') return response.writeHead(404).end('<html>');
  const bytes = fixture(name);
  if (how === 'gzip') return response.setHeader('content-encoding', 'gzip').end(gzipSync(bytes));
  if (how === 'whole') return response.end(bytes);
  response.write(bytes.subarray(0, -30), () =>
    how === 'cut' ? response.destroy() : response.end(),
  );
});
const url = (path) => `http://127.0.0.1:${server.address().port}/${path}`;
beforeAll(() => new Promise((resolve) => server.listen(0, '127.0.0.1', resolve)));
afterAll(() => server.close().closeAllConnections());

test.each(Object.keys(expected))('reads %s from every kind of source', async (name) => {
  const bytes = fixture(name);
  const shifted = Buffer.concat([Buffer.alloc(3), bytes, Buffer.alloc(2)]).subarray(3, -2);
  expect(plain(rl.io.decode(shifted))).toEqual(wanted(name));
  for (const source of [
    fixturePath(name),
    pathToFileURL(fixturePath(name)),
    new Uint8Array(bytes).buffer,
    new DataView(shifted.buffer, shifted.byteOffset, shifted.length),
    rl.tensor(bytes).data,
    new Blob([bytes]),
    trickle(bytes, 1),
    trickle(bytes, 13),
    new Response(bytes),
    url(`whole/${name}`),
    new URL(url(`gzip/${name}`)),
  ]) {
    expect(plain(await rl.load(source))).toEqual(wanted(name));
  }
});

test('large compressed arrays load as contiguous tensors, whatever their order', async () => {
  const arrays = await rl.load(trickle(fixture('ramps.npz'), 1001));
  expect(Object.keys(arrays)).toEqual(['plain', 'awkward']);
  for (const tensor of Object.values(arrays)) {
    expect(tensor.shape).toEqual([300, 502]);
    expect(tensor.data.findIndex((value, i) => Number(value) !== i % 251)).toBe(-1);
  }
});

test('every float16 widens exactly', () => {
  const count = 2 ** 16;
  const file = safetensorsFile(
    { x: { dtype: 'F16', shape: [count], data_offsets: [0, 2 * count] } },
    0,
  );
  const bits = Uint16Array.from({ length: count }, (_, i) => i);
  const { x } = rl.io.decode(Buffer.concat([file, Buffer.from(bits.buffer)]));
  const exactValue = (i) => {
    const [sign, exponent, fraction] = [i >> 15 ? -1 : 1, (i >> 10) & 31, (i & 1023) / 1024];
    if (exponent === 31) return fraction ? NaN : sign * Infinity;
    return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
  };
  expect(x.data.findIndex((value, i) => !Object.is(value, exactValue(i)))).toBe(-1);
});

test('a header length that looks like a pickle or a zip is still safetensors', () => {
  const header = (padding) => ({ __metadata__: { p: ' '.repeat(padding) } });
  for (const length of [0x0280, 0x8b1f, 0x4b50]) {
    const file = safetensorsFile(header(length - JSON.stringify(header(0)).length), 0);
    expect(rl.io.decode(file)).toEqual({});
  }
});

test('an archive that someone zipped by hand is read, without its clutter', () => {
  const archive = zipSync({
    data: { 'cube.npy': new Uint8Array(fixture('version1.npy')), '.DS_Store': new Uint8Array(99) },
    '__MACOSX/._cube.npy': new Uint8Array(9),
  });
  expect(plain(rl.io.decode(archive))).toEqual(new Map([['data/cube', wanted('version1.npy')]]));
});

test.each([
  ['missing/x?token=secret', 'IO', /missing\/x': the server answered 404/],
  ['cut/dtypes.safetensors', 'IO', /cannot read/],
  ['short/dtypes.safetensors', 'FORMAT', /truncated/],
  ['short/stored.npz', 'FORMAT', /truncated/],
])('a download of %s fails clearly and frees what it read', async (path, code, message) => {
  const before = rl.memoryStats().liveTensors;
  const failure = { code, message: expect.stringMatching(message) };
  await expect(rl.load(url(path))).rejects.toMatchObject(failure);
  expect(rl.memoryStats().liveTensors).toBeLessThanOrEqual(before);
});

test.each([
  [fixturePath('absent.npy'), 'IO', /absent\.npy.*no such file/],
  [__dirname, 'IO', /directory/],
  [42, 'INVALID_ARGUMENT', /expected a path, URL, Blob or bytes/],
])('load(%j) is refused', async (source, code, message) => {
  const failure = { code, message: expect.stringMatching(message) };
  await expect(rl.load(source)).rejects.toMatchObject(failure);
});
