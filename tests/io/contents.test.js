const rl = require('rushlight');
const { dtypes } = require('../fixtures/io/torch/expected.json');
const { expectError, expectNoLeak, seededRandom } = require('../support');
const { fixture, headerOf, numbers, plain, safetensorsFile, trickle } = require('./support');

const { decode, encode } = rl.io;
const file = (name) => fixture(`torch/${name}`);
const some = (...names) => Object.fromEntries(names.map((name) => [name, dtypes[name]]));

describe('half precision and complex numbers', () => {
  test('are read from safetensors, and in any order from NumPy', () => {
    const read = (name) => numbers(decode(file(name), { widen: false }));
    expect(read('kinds.safetensors')).toEqual(some('float16', 'bfloat16', 'complex64'));
    expect(read('awkward.npz')).toEqual(some('float16', 'complex64', 'complex128'));
  });

  test.each(['float16', 'complex64', 'complex128'])('%s is written as NumPy writes it', (dtype) => {
    const bytes = file(`${dtype}.npy`);
    const scattered = decode(bytes, { widen: false }).transpose(0, 1).contiguous().transpose(0, 1);
    expect(bytes.equals(encode(scattered, 'npy'))).toBe(true);
  });

  test('a checkpoint gives back its dtypes, where a flat file widens', () => {
    const saved = decode(file('zip2.pt'), { widen: false }).dtypes;
    expect(numbers(decode(encode({ saved })).saved)).toEqual(dtypes);
    expect(numbers(decode(encode({ complex128: saved.complex128 })))).toEqual(some('complex128'));
    expect(decode(encode([saved.float16]), { widen: true })[0].dtype).toBe('float32');
    expect(decode(encode({ w: saved.bfloat16 })).w.dtype).toBe('float32');
    expectError(() => encode(saved.bfloat16, 'npy'), 'DTYPE', /NumPy has no bfloat16/);
  });

  test('a tensor of several pieces widens exactly', async () => {
    const x = rl.randn(300_001).to('bfloat16');
    const loaded = await rl.load(trickle(encode({ x }), 70_001));
    expect(
      Buffer.from(loaded.x.toTypedArray().buffer).equals(Buffer.from(x.toTypedArray().buffer)),
    ).toBe(true);
  });
});

describe('only', () => {
  test.each([
    ['mixed.safetensors', /unsupported dtype 'F8_.*only/],
    ['mixed.npz', /'labels' of strings.*only/],
  ])('reads the rest of %s', async (name, message) => {
    expectError(() => decode(file(name)), 'FORMAT', message);
    for (const only of [['dense'], (key) => key === 'dense']) {
      for (const source of [file(name), trickle(file(name), 5)]) {
        const loaded = await rl.load(source, { only });
        expect([Object.keys(loaded), loaded.dense.tolist()]).toEqual([['dense'], [1]]);
      }
    }
  });

  test('takes parts of a checkpoint, and keeps its plain values', () => {
    const w = rl.ones(1);
    const bytes = encode({ model: { w }, optimizer: { m: w, list: [w, w] }, epoch: 3 });
    expect(plain(decode(bytes, { only: ['model', 'optimizer.list.1'] }))).toEqual(
      plain({ model: { w }, optimizer: { list: [null, w] }, epoch: 3 }),
    );
    expectNoLeak(() =>
      expectError(() => decode(bytes, { only: ['model', 'modle'] }), 'INVALID_ARGUMENT', /modle/),
    );
  });
});

describe('as in NumPy', () => {
  test.each([
    ['edited.npz', { dense: [1] }],
    ['cp437.npz', { größe: [1], grüße: [2] }],
  ])('%s has these arrays', async (name, arrays) => {
    for (const source of [file(name), trickle(file(name), 9)]) {
      const entries = Object.entries(await rl.load(source));
      expect(entries.map(([key, array]) => [key, array.tolist()])).toEqual(Object.entries(arrays));
    }
  });

  test('bytes after an .npy are ignored', () => {
    expect(decode(Buffer.concat([fixture('scalar.npy'), Buffer.from('\nnotes')])).item()).toBe(-7);
  });
});

test('an archive says that it was made on Unix, so that unzip takes its names as UTF-8', () => {
  const bytes = Buffer.from(encode({ größe: rl.ones(1) }, 'npz'));
  expect(bytes[bytes.indexOf('PK\x01\x02') + 5]).toBe(3);
});

describe("a checkpoint's checksum", () => {
  const value = () => ({
    w: rl.tensor([1, 2]),
    z: [rl.zeros(0), rl.tensor([true])],
    n: 7,
    a: Uint16Array.of(5),
  });

  test('catches any flipped bit', () => {
    const bytes = encode(value(), { metadata: { by: 'me' } });
    const escapes = [];
    expectNoLeak(() => {
      for (let bit = 0; bit < 8 * bytes.length; bit++) {
        bytes[bit >> 3] ^= 1 << (bit & 7);
        try {
          decode(bytes);
          escapes.push(bit);
        } catch (error) {
          if (error.code !== 'FORMAT') throw error;
        }
        bytes[bit >> 3] ^= 1 << (bit & 7);
      }
    });
    expect(escapes).toEqual([]);
  });

  test('survives another library rewriting the header', () => {
    const bytes = Buffer.from(encode(value()));
    const reversed = Object.fromEntries(Object.entries(headerOf(bytes)).reverse());
    const data = bytes.subarray(8 + bytes.readUInt32LE(0));
    expect(plain(decode(Buffer.concat([safetensorsFile(reversed, 0), data])))).toEqual(
      plain(value()),
    );
  });

  test('is verified in a stored file', () => {
    const bytes = Buffer.from(fixture('checkpoint-v1-checksum.safetensors'));
    const { z, step } = decode(bytes);
    expect([numbers({ complex128: z }), step]).toEqual([some('complex128'), 1]);
    bytes[bytes.length - 1] ^= 1;
    expectError(() => decode(bytes), 'FORMAT', /'z' fails its checksum/);
  });
});

test('metadata is stored as text', () => {
  const metadata = { note: '"grüße"\n' };
  expect(headerOf(encode({}, { metadata })).__metadata__).toEqual({ format: 'pt', ...metadata });
  expectError(() => encode({}, { metadata: { step: 1 } }), 'INVALID_ARGUMENT', /must be a string/);
  expectError(
    () => encode({}, { metadata: { 'rushlight.version': '2' } }),
    'INVALID_ARGUMENT',
    /reserved/,
  );
});

test('an unknown option warns once, and what map passes is ignored', async () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  const files = [fixture('scalar.npy'), fixture('scalar.npy')];
  const loaded = [...(await Promise.all(files.map(rl.load))), ...files.map(decode)];
  for (const bytes of files) loaded.push(decode(bytes, { device: 'cpu' }));
  expect(loaded.map((tensor) => tensor.item())).toEqual(Array(6).fill(-7));
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/'device' is ignored/)]]);
  warn.mockRestore();
});

test('from finds the storage of an array as others come and go', () => {
  const random = seededRandom(3);
  const tensors = [];
  for (let step = 0; step < 3000; step++) {
    tensors.push(rl.zeros(2 + Math.floor(random() * 99)));
    const pick = () => Math.floor(random() * tensors.length);
    if (step % 3 === 2) tensors.splice(pick(), 1)[0].dispose();
    if (step % 10 > 0) continue;
    const tensor = tensors[pick()];
    rl.from(tensor.data.subarray(1)).fill_(step);
    expect(tensor.data[1]).toBe(step);
  }
});
