// The expected answers are NumPy's, or come from listing every byte.
const fc = require('fast-check');
const rl = require('rushlight');
const { expectError } = require('../support');

const int8 = (length) => rl.empty([length], { dtype: 'int8' });

describe('two views', () => {
  const x = rl.zeros([12]);
  const [m, u, y] = [x.view(3, 4), x.view('uint8'), int8(80).view(4, 20)];

  test.each([
    ['touching', x.index(':6'), x.index('6:'), false, false],
    ['interleaved', x.index('::2'), x.index('1::2'), true, false],
    ['one common element', x.index('::2'), x.index('3::3'), true, true],
    ['column blocks', m.index(':', ':2'), m.index(':', '2:'), true, false],
    ['row and column', m.index(1), m.index(':', 2), true, true],
    ['negative stride', x.index('::-2'), x.index('::2'), true, false],
    ['empty and itself', x.index('3:3'), x.index('3:3'), false, false],
    ['empty and its base', x.index('3:3'), x, false, false],
    ['zero stride', x.index('1:2').expand(5), x.index('::2'), true, false],
    ['one common byte', u.index('3:4'), x.index('::2'), true, true],
    ['a byte in a gap', u.index('7:8'), x.index('::2'), true, false],
    ['separate storages', x, x.clone(), false, false],
  ])('%s', (_, first, second, may, exact) => {
    for (const [a, b] of [
      [first, second],
      [second, first],
    ]) {
      expect([rl.mayShareMemory(a, b), rl.sharesMemory(a, b)]).toEqual([may, exact]);
      expect(rl.mayShareMemory(a, b, { maxWork: -1 })).toBe(exact);
      expect(rl.sharesMemory(a, b, { maxWork: 1 })).toBe(exact);
      if (may) expectError(() => rl.sharesMemory(a, b, { maxWork: 0 }), 'TOO_HARD');
      else expect(rl.sharesMemory(a, b, { maxWork: 0 })).toBe(false);
    }
  });

  test('maxWork counts as in NumPy', () => {
    const [a, b] = [y.index(':', '::7'), y.index(':', '3::3')];
    expect([5, 6].map((maxWork) => rl.mayShareMemory(a, b, { maxWork }))).toEqual([true, false]);
    expect(() => rl.sharesMemory(a, b, 5)).toThrow(rl.TooHardError);
    expect(rl.sharesMemory(a, b, 6)).toBe(false);
  });

  test('bad arguments are named', () => {
    for (const maxWork of [-3, -2, 1.5]) {
      const message = new RegExp(`maxWork.*${maxWork}`);
      expectError(() => rl.sharesMemory(x, x, { maxWork }), 'INVALID_ARGUMENT', message);
      expectError(() => rl.mayShareMemory(x, x, { maxWork }), 'INVALID_ARGUMENT', message);
    }
    expectError(() => rl.sharesMemory(x, x, { work: 1 }), 'INVALID_ARGUMENT', /'work'/);
    expectError(() => rl.sharesMemory(x, [1]), 'INVALID_ARGUMENT', /\[1\]/);
    const gone = x.clone();
    gone.dispose();
    expectError(() => rl.sharesMemory(new Int8Array(1), gone), 'DISPOSED');
  });

  test("NumPy's spellings are exported", () => {
    expect([rl.shares_memory, rl.may_share_memory]).toEqual([rl.sharesMemory, rl.mayShareMemory]);
  });

  test('a budget ends the search for a hard pair', () => {
    rl.scope(() => {
      const buffer = int8(192163377);
      const a = buffer.asStrided([1049, 1049, 1049], [36674, 61119, 85569], 0);
      const b = buffer.asStrided([1049, 1049, 1], [12223, 12224, 1], 64023025);
      expectError(() => rl.sharesMemory(a, b, { maxWork: 1e6 }), 'TOO_HARD', /1000000/);
      expect(rl.mayShareMemory(a, b, { maxWork: 1000 })).toBe(true);
    });
  });

  test('typed arrays count by their bytes, inside or outside the heap', () => {
    expect(rl.sharesMemory(x, x.data)).toBe(true);
    expect(rl.sharesMemory(x.data.subarray(1, 2), x.index('::2'))).toBe(false);
    expect(rl.sharesMemory(x.data.subarray(1, 3), x.index('::2'))).toBe(true);
    expect(rl.sharesMemory(x, x.toTypedArray())).toBe(false);
    const bytes = new Uint8Array(16);
    expect(rl.sharesMemory(bytes.subarray(0, 5), new Float32Array(bytes.buffer, 4))).toBe(true);
    expect(rl.sharesMemory(bytes.subarray(0, 4), new DataView(bytes.buffer, 4))).toBe(false);
    expect(rl.mayShareMemory(bytes, new Uint8Array(16))).toBe(false);
  });
});

describe('one view', () => {
  test.each([
    [[3], [0], true],
    [[1], [0], false],
    [[0, 3], [0, 0], false],
    [[3, 3], [1, 1], true],
    [[4, 3], [2, 3], true],
    [[3, 2], [2, 3], false],
  ])('shape %j with strides %j', (shape, strides, overlaps) => {
    const view = rl.zeros([16]).asStrided(shape, strides, 0);
    expect(rl.hasInternalOverlap(view)).toBe(overlaps);
    if (overlaps) expectError(() => view.add_(1), 'OVERLAP');
    else expect(view.add_(1).sum().item()).toBe(view.numel());
  });

  test('a search that maxWork forbids throws', () => {
    const view = int8(16).asStrided([3, 2], [2, 3], 0);
    expectError(() => rl.hasInternalOverlap(view, { maxWork: 0 }), 'TOO_HARD');
  });
});

describe('against brute force', () => {
  const SIZES = { int8: 1, int16: 2, float32: 4, float64: 8 };
  const layouts = (widest) =>
    fc.record({
      dtype: fc.constantFrom(...Object.keys(SIZES)),
      axes: fc.array(
        fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: -widest, max: widest })),
        {
          maxLength: 4,
        },
      ),
      shift: fc.nat(widest),
    });

  function listed(buffer, { dtype, axes, shift }) {
    const offset = axes.reduce(
      (sum, [size, stride]) => sum - Math.min(0, (size - 1) * stride),
      shift,
    );
    const [shape, strides] = [0, 1].map((i) => axes.map((axis) => axis[i]));
    const bytes = [...axes, [SIZES[dtype], 1 / SIZES[dtype]]].reduce(
      (starts, [size, stride]) =>
        starts.flatMap((at) =>
          Array.from({ length: size }, (_, i) => at + i * stride * SIZES[dtype]),
        ),
      [offset * SIZES[dtype]],
    );
    return { view: buffer.view(dtype).asStrided(shape, strides, offset), bytes };
  }

  test.each([6, 40, 300])('strides up to %d', (widest) => {
    const buffer = int8(8 * 20 * widest);
    const agrees = (first, second) =>
      rl.scope(() => {
        const [a, b] = [listed(buffer, first), listed(buffer, second)];
        const inA = new Set(a.bytes);
        return (
          rl.sharesMemory(a.view, b.view) === b.bytes.some((byte) => inA.has(byte)) &&
          rl.hasInternalOverlap(a.view) === inA.size < a.bytes.length
        );
      });
    fc.assert(fc.property(layouts(widest), layouts(widest), agrees), { seed: 1, numRuns: 1500 });
  });
});

describe('an aliased write acts as if its inputs had been copied', () => {
  const counting = (length) => rl.arange(1, length + 1).float();
  const matrix = (write) => (x) => write(x.view(2, 2));

  test.each([
    ['x += x', (x) => x.add_(x), [2, 4, 6, 8]],
    ['x[::2] += x[1::2]', (x) => x.index('::2').add_(x.index('1::2')), [3, 2, 7, 4]],
    ['x[1:] += x[:-1]', (x) => x.index('1:').add_(x.index(':-1')), [1, 3, 5, 7]],
    ['x[1:] = x[:-1]', (x) => x.indexPut_(['1:'], x.index(':-1')), [1, 1, 2, 3]],
    ['x -= x[0]', (x) => x.sub_(x.index(0)), [0, 1, 2, 3]],
    ['m += m.T', matrix((m) => m.add_(m.t())), [2, 5, 5, 8]],
    [
      'x[2::2] += x[:-2:2]',
      (x) => x.index('2::2').add_(x.index(':-2:2')),
      [1, 2, 4, 4, 8, 6, 12, 8],
    ],
    [
      'x[2::2] = x[:-2:2]',
      (x) => x.indexPut_(['2::2'], x.index(':-2:2')),
      [1, 2, 1, 4, 3, 6, 5, 8],
    ],
    ['m -= m[0]', matrix((m) => m.sub_(m.index(0).expand(2, 2))), [0, 0, 2, 2]],
    ['matmul into m', matrix((m) => rl.matmul(m, m, { out: m })), [7, 10, 15, 22]],
    ['x[[3, 2, 1, 0]] = x', (x) => x.indexPut_([[3, 2, 1, 0]], x), [4, 3, 2, 1]],
    ['fill_ of a broadcast view', (x) => x.index(':1').expand(3).fill_(9), [9, 2]],
  ])('%s', (_, write, expected) => {
    const x = counting(expected.length);
    write(x);
    expect(x.tolist()).toEqual(expected);
  });

  test('also when the indices are the tensor written to', () => {
    const x = rl.tensor([1n, 2n, 0n]);
    expect(x.indexPut_([x], rl.tensor([7n, 8n, 9n])).tolist()).toEqual([9, 7, 8]);
  });

  test('a view that overlaps itself is refused, and stays as it was', () => {
    const x = counting(4);
    expectError(() => x.index(':1').expand(3).add_(1), 'OVERLAP');
    expectError(() => x.asStrided([2, 2], [1, 1]).add_(1), 'OVERLAP');
    expect(x.tolist()).toEqual([1, 2, 3, 4]);
  });
});
