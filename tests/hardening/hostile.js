// Random sequences of calls. Each starts as a valid sample, so that it gets past the first checks, and
// is then bent with hostile shapes, strides, indices and values.
const { seededRandom } = require('../support');
const { DTYPES, denseTensor, isTensor, mapTensors, numel, SLOTS, sampleCalls } = require('./calls');

const HUGE = [
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
  2 ** 32,
  2 ** 32 + 1,
  2 ** 40,
  2 ** 52,
  2 ** 53 - 1,
];
const ODD_FLOATS = [0, -1, 0.5, 1e-45, 1e30, -1e30, 1e300, Number.NaN, Infinity, -Infinity];

function* hostileCalls(seed, count) {
  const random = seededRandom(seed);
  const below = (n) => Math.floor(random() * n);
  const chance = (p) => random() < p;
  const pick = (items) => items[below(items.length)];
  const integer = () => (chance(0.25) ? pick(HUGE) * pick([1, 1, -1]) : below(11) - 3);
  const size = () => pick([0, 1, 1, 2, 3, 4, 5, 9, 17]);

  function reshaped(tensor, shape) {
    if (numel(shape) > 2000) return tensor;
    const storage = Array.from(
      { length: numel(shape) },
      (_, i) => tensor.storage.at(i % tensor.storage.length) ?? 1,
    );
    return denseTensor(tensor.dtype, shape, storage, tensor.grad);
  }

  function restrided(tensor) {
    const strides = tensor.shape.map((n) => (n === 1 && chance(0.3) ? integer() : below(9) - 3));
    const reaches = tensor.shape.map((n, dim) => Math.max(n - 1, 0) * strides[dim]);
    const offset = below(3) - reaches.reduce((sum, reach) => sum + Math.min(reach, 0), 0);
    const span = offset + reaches.reduce((sum, reach) => sum + Math.max(reach, 0), 1);
    return { ...tensor, strides, offset, storage: reshaped(tensor, [span]).storage };
  }

  const tensorBends = [
    restrided,
    restrided,
    () => ({ slot: below(SLOTS) }),
    (t) => ({ ...t, dtype: pick(DTYPES) }),
    (t) => ({
      ...t,
      storage: t.storage.map((x) => (chance(0.3) ? pick([integer(), pick(ODD_FLOATS)]) : x)),
    }),
    (t) =>
      reshaped(
        t,
        t.shape.map((n) => (chance(0.4) ? size() : n)),
      ),
    (t) =>
      reshaped(
        t,
        t.shape.toSpliced(below(t.shape.length + 1), below(2), ...(chance(0.6) ? [size()] : [])),
      ),
    (t) =>
      reshaped(t, [...Array(Math.max(0, pick([15, 16]) - t.shape.length)).fill(1), ...t.shape]),
    (t) => reshaped(t, []),
    // Empty, with a huge size beside the zero.
    (t) => ({
      ...reshaped(
        t,
        t.shape.map((_, dim) => (dim === 0 ? 0 : chance(0.4) ? pick(HUGE) : 1)),
      ),
      strides: t.shape.map(() => 1),
    }),
  ];
  const bendTensor = (tensor) => ('slot' in tensor ? tensor : pick(tensorBends)(tensor));

  function bendList(list, bendItem, most) {
    const items = list.map((item) => (chance(0.5) ? bendItem(item) : item));
    if (chance(0.6) || items.length === 0) return items;
    return Array.from({ length: pick([0, 1, 2, 3, most]) }, (_, i) => items[i % items.length]);
  }

  function bendValue(param, value) {
    if (param.nullable && chance(0.2)) return null;
    switch (param.type) {
      case 'operand':
      case 'datum':
      case 'tensor':
        if (param.type !== 'tensor' && chance(0.3))
          return pick([integer(), pick(ODD_FLOATS), true]);
        return isTensor(value) ? bendTensor(value) : { slot: below(SLOTS) };
      case 'lengths':
        return bendTensor(value);
      case 'tensors':
        return bendList(value ?? [], bendTensor, 7);
      case 'int':
        return integer();
      case 'ints': {
        const list = [value ?? 1].flat();
        if (!param.length) return bendList(list, integer, 17);
        return Array.from({ length: param.length }, (_, i) =>
          chance(0.6) ? integer() : (list[i] ?? 1),
        );
      }
      case 'float':
        return pick(ODD_FLOATS);
      case 'choice':
        return pick(param.choices);
      case 'dtype':
        return pick(DTYPES);
      case 'generator':
        return null;
      default:
        return param.only ? value : chance(0.5);
    }
  }

  // Changing one size wherever it occurs keeps the tensors consistent with each other.
  function resizeTogether(values) {
    const sizes = values.flat().flatMap((value) => value?.shape ?? []);
    const [from, to] = [pick(sizes), size()];
    return mapTensors(values, (t) =>
      reshaped(
        t,
        t.shape.map((n) => (n === from ? to : n)),
      ),
    );
  }

  const byOp = new Map();
  for (const call of sampleCalls()) {
    if (call.op.forms.length > 0) byOp.set(call.op, [...(byOp.get(call.op) ?? []), call]);
  }
  const families = [...byOp.values()];

  for (let i = 0; i < count; i++) {
    const { op, form, values: original } = pick(pick(families));
    const values = chance(0.35) ? resizeTogether(original) : [...original];
    for (let bends = below(3); bends > 0 && values.length > 0; bends--) {
      const place = below(values.length);
      values[place] = bendValue(op.params[place], values[place]);
    }
    const call = { op, form, values, slot: below(SLOTS), backward: chance(0.7) ? 1 + below(2) : 0 };
    if (form === 'plain' && op.forms.includes('out') && op.returns === 'tensor' && chance(0.1)) {
      const plain = mapTensors(values, (t) => ({ ...t, grad: false }));
      const out = isTensor(values[0]) ? bendTensor(plain[0]) : { slot: below(SLOTS) };
      yield { ...call, form: 'out', values: plain, out };
    } else {
      yield call;
    }
  }
}

module.exports = { hostileCalls };
