const { execFileSync } = require('node:child_process');
const { gzipSync } = require('node:zlib');
const fc = require('fast-check');
const { zipSync } = require('fflate');
const rl = require('rushlight');
const { expectError, expectNoLeak } = require('../support');
const { fixture, fixturePath, plain, safetensorsFile } = require('./support');

const edited = (name, from, to) =>
  Buffer.from(fixture(name).toString('latin1').replace(from, to), 'latin1');
const floats = (shape, start, end) => ({ dtype: 'F32', shape, data_offsets: [start, end] });
const checkpoint = (structure, version = '1') =>
  safetensorsFile(
    {
      __metadata__: { 'rushlight.version': version, 'rushlight.structure': structure },
      x: floats([1], 0, 4),
    },
    4,
  );

// Unlike a scope, this shows what a failed decode itself leaves behind.
function expectNothingLeft(fn) {
  expectNoLeak(() => {
    const before = rl.memoryStats().liveTensors;
    fn();
    expect(rl.memoryStats().liveTensors).toBe(before);
  });
}

test.each([
  [/is empty/, Buffer.alloc(0)],
  [/Git LFS pointer/, Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:0\n')],
  [/HTML page/, Buffer.from('\ufeff\n<!DOCTYPE html><title>404</title>')],
  [/text that starts "Entry not found"/, Buffer.from('Entry not found')],
  [/text that starts .*error/, Buffer.from('{"data":{"error":"denied"}}')],
  [/the bytes 00 01 02/, Buffer.from([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])],
  [/gzip/, gzipSync(fixture('version1.npy'))],
  [/pickle that torch.save did not write/, Buffer.from('\x80\x02]q\x00.', 'latin1')],
  [/object array/, fixture('object.npy')],
  [/structured array/, fixture('records.npy')],
  [/of strings/, fixture('strings.npy')],
  [/does not fit int64/, fixture('uint64.npy')],
  [/not an .npz: it holds 'notes.txt'/, zipSync({ 'notes.txt': new Uint8Array(20) })],
  [/'signature.npy' fails its checksum/, edited('stored.npz', 'PK\x07\x08', 'QK\x07\x08')],
  [/version 4.0/, edited('version1.npy', 'NUMPY\x01', 'NUMPY\x04')],
  [/\.npy file that is truncated/, edited('version1.npy', '4), }        ', '400000000), }')],
  [/shape \[2, -3, 4\]/, edited('version1.npy', ' 3, 4)', '-3, 4)')],
  [/safetensors file that is truncated/, edited('odd.safetensors', /^.{8}/s, '\xff'.repeat(8))],
  [/needs 8 bytes, but whose offsets/, safetensorsFile({ x: floats([2], 0, 4) }, 4)],
  [/is truncated/, safetensorsFile({ x: floats([2 ** 40], 0, 2 ** 42) }, 4)],
  [/overlap/, safetensorsFile({ x: floats([1], 0, 4), y: floats([1], 0, 4) }, 4)],
  [/up to 16 sizes/, safetensorsFile({ x: floats(Array(17).fill(1), 0, 4) }, 4)],
  [/unsupported dtype 'F4'/, safetensorsFile({ x: { ...floats([1], 0, 8), dtype: 'F4' } }, 8)],
  [/checkpoint of version '2'/, checkpoint('{"tensor":"x"}', '2')],
  [/lacks the tensor 'y'/, checkpoint('{"tensor":"y"}')],
  [/lacks the Float64Array 'x'/, checkpoint('{"array":"x","type":"Float64Array"}')],
  [/no place for \['x'\]/, checkpoint('[]')],
  [/nests over/, checkpoint(`${'['.repeat(300)}${']'.repeat(300)}`)],
])('says %s', (message, bytes) => {
  expectNothingLeft(() => expectError(() => rl.io.decode(bytes), 'FORMAT', message));
});

test.each([
  ['a path', 'path'],
  ['a URL', "'http://127.0.0.1:' + server.address().port"],
])('an archive at %s that inflates past the memory limit is refused at once', (_, source) => {
  const script = `
    const rl = require('rushlight');
    const path = process.argv[1];
    const server = require('node:http').createServer((_, response) =>
      response.end(require('node:fs').readFileSync(path)));
    server.listen(0, '127.0.0.1', () =>
      rl.init({ maxMemory: 2 ** 23 }).then(() => rl.load(${source}))
        .catch((error) => console.log(error.code, rl.memoryStats().peakBytes, error.message))
        .finally(() => server.close().closeAllConnections()));`;
  const output = execFileSync(process.execPath, ['-e', script, fixturePath('bomb.npz')]);
  expect(`${output}`).toMatch(/^OUT_OF_MEMORY 0 .*\.npz archive that expands to 1258\d+ bytes/);
});

test("a file's text reaches a message as plain characters", () => {
  const file = safetensorsFile({ 'a\u001b[2J\n': { dtype: 'C64' } }, 0);
  expectError(() => rl.io.decode(file), 'FORMAT', /'a\\u001b\[2J\\n'/);
});

describe.each([
  'version2.npy',
  'fortran.npy',
  'stored.npz',
  'zip64.npz',
  'piped.npz',
  'piped-compressed.npz',
  'odd.safetensors',
  'checkpoint-v1.safetensors',
])('%s', (name) => {
  const valid = fixture(name);

  test('is refused when cut short anywhere', () => {
    expectNothingLeft(() => {
      for (let length = 0; length < valid.length; length += 1 + (length % 5)) {
        expectError(() => rl.io.decode(valid.subarray(0, length)), 'FORMAT');
      }
    });
  });

  test('loads or is refused when corrupted, without a trap or a leak', () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 255, 0x39, 0x2d));
    const edit = fc.tuple(fc.nat(valid.length - 1), fc.nat(4), fc.array(byte, { maxLength: 4 }));
    const original =
      name.endsWith('.npz') && rl.scope(() => plain(Object.values(rl.io.decode(valid))));
    const property = fc.property(
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      fc.boolean(),
      (edits, shifts) => {
        const bytes = [...valid];
        for (const [at, removed, added] of edits) {
          bytes.splice(at, shifts ? removed : added.length, ...added);
        }
        expectNoLeak(() => {
          const before = rl.memoryStats().liveTensors;
          let value;
          try {
            value = rl.io.decode(Uint8Array.from(bytes));
          } catch (error) {
            expect(error.code).toMatch(/^(FORMAT|OUT_OF_MEMORY)$/);
            expect(rl.memoryStats().liveTensors).toBe(before);
            return;
          }
          // Only archives have checksums.
          if (original) expect(plain(Object.values(value))).toEqual(original);
        });
      },
    );
    fc.assert(property, { seed: 4, numRuns: Number(process.env.RUNS ?? 250) });
  });
});
