const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { gunzipSync } = require('node:zlib');
const rl = require('rushlight');
const { expectError, seededRandom } = require('../support');

const { readCoreDump } = rl.debug;
const fixture = gunzipSync(readFileSync(join(__dirname, '../fixtures/crash/v1.coredump.gz')));
const contents = ({ tensors }) => tensors.map((t) => [t.name, t.shape, [...t.toTypedArray()]]);

const edited = (from, to) => {
  const copy = Buffer.from(fixture);
  copy.write(to, copy.indexOf(from), 'latin1');
  return copy;
};

/** Padded LEB128, which is also right for a signed number below 2^31. */
const number = (value) => [0, 7, 14, 21, 28].map((s) => ((value >>> s) & 127) | (s < 28 ? 128 : 0));

/** The bytes before the data section, and the memory in its one segment. */
function splitDump(dump) {
  let at = 8;
  const read = () => (dump[at] < 128 ? dump[at++] : dump[at++] - 128 + 128 * read());
  for (;;) {
    const start = at++;
    const size = read();
    if (dump[start] !== 11) at += size;
    else {
      at += 5;
      read();
      return { head: dump.subarray(0, start), memory: dump.subarray(at) };
    }
  }
}

test('reads the version 1 fixture', () => {
  const dump = readCoreDump(fixture);
  expect(dump).toMatchObject({ reason: 'unreachable', op: 'crash', release: '0.1.0' });
  expect(dump.frames[0].name).toBe('crash');
  expect(dump.recentOps.map(({ name }) => name).slice(-2)).toEqual(['transpose', 'crash']);
  expect(contents(dump).filter(([name]) => name)).toEqual([
    ['steps', [2], [-1n, 2n ** 62n]],
    ['turned', [3, 2], [1, 4, 2, 5, 3, 6]],
  ]);
});

test('reads every dtype and odd layouts', () => {
  const dtypes = ['bool', 'uint8', 'int8', 'int16', 'int32', 'int64', 'float32', 'float64'];
  const tensors = [
    ...dtypes.map((dtype) => rl.arange(-3, 3).to(dtype).reshape(2, 3).t()),
    ...['complex64', 'complex128'].map((dtype) => rl.randn(2, 3, { dtype }).t()),
    rl.tensor(7),
    rl.zeros([0, 3]),
    rl.tensor([1, Number.NaN]).expand(3, 2),
  ];
  for (const [i, tensor] of tensors.entries()) tensor.name = `é${i}`;
  rl.keep(rl.ones(1).expand(2 ** 40)).name = 'vast';
  const dump = readCoreDump(rl.debug.coreDump().buffer);
  const find = (name) => dump.tensors.find((tensor) => tensor.name === name);
  for (const tensor of tensors) {
    expect(find(tensor.name)).toMatchObject({ dtype: tensor.dtype, strides: tensor.strides });
    expect(find(tensor.name).toTypedArray()).toEqual(tensor.toTypedArray());
  }
  expectError(() => find('vast').toTypedArray(), 'OUT_OF_MEMORY');
});

test('reads a sparse dump', () => {
  const { head, memory } = splitDump(fixture);
  const segments = [];
  for (let start = 0; start < memory.length; start += 50) {
    const piece = memory.subarray(start, start + 50);
    if (piece.some(Boolean))
      segments.unshift([0, 65, ...number(start), 11, piece.length, ...piece]);
  }
  const data = [...number(segments.length), ...segments.flat()];
  const sparse = Buffer.concat([head, Buffer.from([11, ...number(data.length), ...data])]);
  expect(contents(readCoreDump(sparse))).toEqual(contents(readCoreDump(fixture)));
});

test('reads the frames of a dump from another tool', () => {
  const dump = Buffer.from(
    '\0asm\x01\0\0\0\0\x08\x04core\0\x01m\x05\x03\x01\0\x01\x0b\x07\x01\0A\x10\x0b\x01*' +
      '\0\x15\x0dcoreinstances\x01\0\0\x01\0\x01\0' +
      '\0\x1d\x09corestack\0\x04main\x02\0\0\0\x0d\0\0\0\0\x01\x01\0\0',
    'latin1',
  );
  const { reason, frames, tensors } = readCoreDump(dump);
  expect([reason, frames.map((f) => f.functionIndex), tensors]).toEqual(['unknown', [0, 1], []]);
});

test('every truncation is a FORMAT error', () => {
  const { head } = splitDump(fixture);
  const lengths = Array.from({ length: head.length + 20 }, (_, length) => length);
  for (const length of [...lengths, fixture.length >> 1, fixture.length - 1]) {
    expectError(() => readCoreDump(fixture.subarray(0, length)), 'FORMAT');
  }
});

test('says what is wrong', () => {
  expectError(() => readCoreDump(edited('"version":1', '"version":2')), 'FORMAT', /version 2/);
  expectError(() => readCoreDump(edited('"shapes"', '"shaped"')), 'FORMAT', /bad field/);
  expectError(() => readCoreDump(Buffer.from('not a dump')), 'FORMAT', /not a core dump/);
  expectError(() => readCoreDump('dump.coredump'), 'INVALID_ARGUMENT');
});

test('a circular list of tensors is a FORMAT error', () => {
  const copy = Buffer.from(fixture);
  const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(copy), 'rushlight');
  const { fields } = JSON.parse(Buffer.from(section)).tensors;
  const { memory } = splitDump(copy);
  const newest = memory.readUInt32LE(fields.newest);
  memory.writeUInt32LE(newest, newest + fields.next);
  expectError(() => readCoreDump(copy), 'FORMAT', /circular/);
});

test('a damaged byte gives a FORMAT error or small tensors', () => {
  const copy = Buffer.from(fixture);
  const random = seededRandom(8);
  const headBytes = splitDump(copy).head.length + 16;
  const outcomes = new Set();
  for (let i = 0; i < 1500; i++) {
    const at = Math.floor(i % 2 ? random() * headBytes : copy.length - random() * 2000 - 1);
    copy[at] = random() * 256;
    try {
      for (const t of readCoreDump(copy).tensors) outcomes.add(t.toTypedArray().length <= 6);
    } catch (error) {
      outcomes.add(error.code);
    }
    copy[at] = fixture[at];
  }
  expect(outcomes).toEqual(new Set([true, 'FORMAT']));
});
