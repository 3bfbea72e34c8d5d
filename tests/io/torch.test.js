const fc = require('fast-check');
const { unzipSync, zipSync } = require('fflate');
const rl = require('rushlight');
const expected = require('../fixtures/io/torch/expected.json');
const { expectError, expectNoLeak } = require('../support');
const { fixture, fixturePath, numbers, trickle } = require('./support');

const { decode } = rl.io;
const file = (name) => fixture(`torch/${name}`);
const membersOf = (name) => unzipSync(new Uint8Array(file(name)));
const withPickle = (text) =>
  zipSync({ 'a/data.pkl': new Uint8Array(Buffer.from(text, 'latin1')) }, { level: 0 });

function expectWhole({ plain, ...groups }) {
  expect(Object.keys(groups)).toEqual(Object.keys(expected));
  for (const [group, tensors] of Object.entries(groups))
    expect(numbers(tensors)).toEqual(expected[group]);
  expect({ ...plain, keys: Object.entries(plain.keys) }).toEqual({
    numbers: [0, 255, 65535, -1, 2 ** 31, -(2 ** 40), 2n ** 70n, 0.1, Infinity, true, null],
    tuples: [[], [1], [1, 2], [1, 2, 3], [1, 2, 3, 4]],
    texts: [
      'grüße 層',
      'x'.repeat(700),
      Uint8Array.of(0, 255),
      Uint8Array.of(),
      Uint8Array.of(97, 98),
    ],
    keys: [
      ['0', 'int'],
      ['__proto__', 'own'],
      ['1,2', 'tuple'],
    ],
    others: [new Set([3]), { re: 1, im: 2 }, [2, 3], 'cuda:1', 'bfloat16', { a: 2, b: 1 }],
  });
}

describe.each(['zip', 'legacy'])('the %s layout', (layout) => {
  test.each([2, 3, 4, 5])('loads in protocol %d', async (protocol) => {
    const name = `${layout}${protocol}.pt`;
    for (const source of [file(name), fixturePath(`torch/${name}`), trickle(file(name), 7)]) {
      expectWhole(await rl.load(source, { widen: false }));
    }
  });

  test('keeps strides and shared storage, and widens by default', () => {
    expectNoLeak(() => {
      const { views, dtypes, odd } = decode(file(`${layout}2.pt`));
      expect([views.turned.strides, views.part.strides, views.wide.strides]).toEqual([
        [1, 6],
        [6, 2],
        [0, 1],
      ]);
      views.grid.fill_(7);
      expect([views.tied.sum().item(), views.part.sum().item()]).toEqual([168, 42]);
      expect(numbers(dtypes).bfloat16).toEqual({ ...expected.dtypes.bfloat16, dtype: 'float32' });
      expect(odd.parameter.requiresGrad).toBe(false);
    });
  });

  test('loads only what is asked for', () => {
    const before = rl.memoryStats().allocatedBytes;
    const { views, model, dtypes } = decode(file(`${layout}4.pt`), {
      only: ['model', 'views.part'],
    });
    expect(rl.memoryStats().allocatedBytes - before).toBe(4 * (24 + 6 + 2));
    expect(numbers(views)).toEqual({ part: expected.views.part });
    expect([numbers(model), dtypes]).toEqual([expected.model, {}]);
  });

  test('is refused when cut short', () => {
    const bytes = file(`${layout}2.pt`);
    expectNoLeak(() => {
      for (let length = 0; length < bytes.length; length += 97) {
        expectError(() => decode(bytes.subarray(0, length)), 'FORMAT');
      }
    });
  });
});

test('an archive that was zipped again, compressed and in another order, loads', async () => {
  const bytes = zipSync(Object.fromEntries(Object.entries(membersOf('zip2.pt')).reverse()));
  for (const source of [bytes, trickle(bytes, 100)])
    expectWhole(await rl.load(source, { widen: false }));
});

test('a big-endian archive is read', () => {
  const members = membersOf('tensor.pt');
  members['tensor/byteorder'] = new Uint8Array(Buffer.from('big'));
  Buffer.from(members['tensor/data/0'].buffer).swap32();
  expect(decode(zipSync(members)).tolist()).toEqual([0, 1, 2]);
});

test.each(['tensor.pt', 'no-crc.pt'])('%s is one tensor', (name) => {
  expect(decode(file(name)).tolist()).toEqual([0, 1, 2]);
});

test('the tensors beside those that cannot be read are loaded with only', () => {
  const pick = (name) => decode(file('mixed.pt'), { only: [name] })[name];
  expect(pick('dense').tolist()).toEqual([1]);
  expectError(() => pick('sparse'), 'FORMAT', /'sparse' that is sparse; save its to_dense.*only/);
  expectError(() => pick('meta'), 'FORMAT', /has no values/);
  expectError(() => pick('scale'), 'FORMAT', /float8_e8m0fnu/);
});

const STORAGE = '(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x02tQ';
const tensorOf = (size) =>
  `ctorch._utils\n_rebuild_tensor\n(${STORAGE}K\x00K${size}\x85K\x01\x85tR`;

test.each([
  [/needs torch\.nn\.modules\.linear\.Linear.*state_dict/, () => file('module.pt')],
  [/needs argparse\.Namespace/, () => file('namespace.pt')],
  [/needs os\.getcwd/, () => withPickle('\x80\x02cos\ngetcwd\n)R.')],
  [/needs constructor\.name/, () => withPickle('\x80\x02cconstructor\nname\n.')],
  [/nests over 200/, () => withPickle(`\x80\x02)${'\x85'.repeat(1e5)}.`)],
  [/contains itself/, () => withPickle('\x80\x02]q\x00h\x00a.')],
  [/two keys both become '1'/, () => withPickle('\x80\x02}K\x01NsU\x011Ns.')],
  [/truncated/, () => withPickle('\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7f.')],
  [/outside its storage/, () => withPickle(`\x80\x02${tensorOf('\x03')}.`)],
  [/lacks the storage '0'/, () => withPickle(`\x80\x02${tensorOf('\x02')}.`)],
  [
    /too many Python values/,
    () => withPickle(`\x80\x02${tensorOf('\x02')}${'q\x00h\x00\x86'.repeat(60)}.`),
  ],
])('says %s', (message, make) => {
  expectNoLeak(() => expectError(() => decode(make()), 'FORMAT', message));
});

test('a part that is referred to many times is built once', () => {
  const value = decode(withPickle(`\x80\x02)${'q\x00h\x00\x86'.repeat(60)}.`));
  expect(value[0] === value[1]).toBe(true);
});

// An archive's checksum would catch nearly every edit, so its pickle is edited and zipped again.
const intact = membersOf('zip4.pt');
const rezip = (pickle) => zipSync({ ...intact, 'zip4/data.pkl': pickle }, { level: 0 });

test.each([
  ['legacy2.pt', file('legacy2.pt'), (bytes) => bytes],
  ['zip2.pt', file('zip2.pt'), (bytes) => bytes],
  ['the pickle of zip4.pt', intact['zip4/data.pkl'], rezip],
])('%s loads or is refused when corrupted, without a trap or a leak', (_, valid, wrap) => {
  const byte = fc.oneof(
    fc.nat(255),
    fc.constantFrom(...Buffer.from('()]}hKJRQtsu\x85\x86\x94\xff\0', 'latin1')),
  );
  const edit = fc.tuple(fc.nat(valid.length - 1), fc.nat(3), fc.array(byte, { maxLength: 3 }));
  const property = fc.property(
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    fc.boolean(),
    (edits, shifts) => {
      const bytes = [...valid];
      for (const [at, removed, added] of edits)
        bytes.splice(at, shifts ? removed : added.length, ...added);
      expectNoLeak(() => {
        const before = rl.memoryStats().liveTensors;
        try {
          decode(wrap(Uint8Array.from(bytes)));
        } catch (error) {
          if (error.code !== 'FORMAT') throw error;
          expect(rl.memoryStats().liveTensors).toBe(before);
        }
      });
    },
  );
  fc.assert(property, { seed: 16, numRuns: Number(process.env.RUNS ?? 150) });
});
