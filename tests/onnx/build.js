// Writes small ONNX files. The numbers of the fields are those of onnx.proto.
const rl = require('rushlight');

const TYPES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  int32: 6,
  int64: 7,
  string: 8,
  bool: 9,
  float16: 10,
  float64: 11,
};

function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** A message from an object of fields by number. An array repeats a field. */
function message(fields) {
  const encode = (number, value) => {
    if (typeof value === 'number' || typeof value === 'bigint')
      return [varint(number * 8), varint(value)];
    if (value instanceof Float32Array) return [varint(number * 8 + 5), Buffer.from(value.buffer)];
    const bytes = Buffer.from(value);
    return [varint(number * 8 + 2), varint(bytes.length), bytes];
  };
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Buffer.concat(
    entries.flatMap(([number, values]) =>
      [values].flat().flatMap((value) => encode(number, value)),
    ),
  );
}

const bytesOf = (t) => Buffer.from(t.toTypedArray().buffer);

/** A TensorProto from a tensor, or from the fields of one. */
const stored = (name, t) =>
  message(
    t instanceof rl.Tensor
      ? { 1: t.shape, 2: TYPES[t.dtype], 8: name, 9: bytesOf(t) }
      : { 8: name, ...t },
  );

/** From text such as 'x float32 batch 3'. With no sizes, any shape will do. */
function declared(text) {
  const [name, dtype = 'float32', ...sizes] = text.split(' ');
  const dimension = (size) => message(/^\d+$/.test(size) ? { 1: Number(size) } : { 2: size });
  const shape = sizes.length ? message({ 1: sizes.map(dimension) }) : undefined;
  return message({ 1: name, 2: message({ 1: message({ 1: TYPES[dtype], 2: shape }) }) });
}

function attribute([name, value]) {
  if (value instanceof rl.Tensor) return message({ 1: name, 5: stored('', value), 20: 4 });
  if (Array.isArray(value)) return message({ 1: name, 8: value, 20: 7 });
  if (typeof value === 'string') return message({ 1: name, 4: value, 20: 3 });
  if (typeof value === 'object') return message({ 1: name, 6: graph(value), 20: 5 });
  return message(
    Number.isInteger(value)
      ? { 1: name, 3: value, 20: 2 }
      : { 1: name, 2: Float32Array.of(value), 20: 1 },
  );
}

/** From text such as 'y = Add x w', or from that and the attributes. `_` leaves an input out. */
function node(given) {
  const [text, attributes = {}] = [given].flat();
  const [outputs, [op, ...inputs]] = text.split(' = ').map((side) => side.split(' '));
  const [, domain, type] = /^(?:(.*)\.)?(.*)$/s.exec(op);
  return message({
    1: inputs.map((name) => (name === '_' ? '' : name)),
    2: outputs,
    3: `make_${outputs[0]}`,
    4: type,
    5: Object.entries(attributes).map(attribute),
    7: domain,
  });
}

function graph({ inputs = [], nodes = [], outputs = ['y'], weights = {} }) {
  return message({
    1: nodes.map(node),
    5: Object.entries(weights).map(([name, t]) => stored(name, t)),
    11: inputs.map(declared),
    12: outputs.map(declared),
  });
}

/** The bytes of a model, which by default takes `x` and gives `y`. */
const build = ({ opset = 17, inputs = ['x'], ...rest }) =>
  message({ 1: 8, 7: graph({ inputs, ...rest }), 8: message({ 2: opset }) });

/** The operators that a run really calls, by the profiler's account. */
function operatorsRun(run) {
  const events = [...rl.profiler.profile(run).events()];
  return events.flatMap(({ name }) => /^(\w+) '/.exec(name)?.[1] ?? []);
}

module.exports = { build, bytesOf, message, operatorsRun, TYPES };
