// The names that a torch.save file may use, which are those of `torch.load(weights_only=True)`.
// Each builds a description; no tensor is made until the whole pickle has been read.
import { show } from '../runtime/errors';
import { checkShape, type ElementType, typeNamed } from './elements';
import { malformed } from './input';
import { Dict, damagedPickle, type Names, PythonSet } from './pickle';

export interface Storage {
  key: string;
  /** What the file counts its elements in. Untyped storages have bytes. */
  unit: number;
  bytes: number;
}

export class View {
  /** PyTorch's lazy conjugation and negation. */
  conj = false;
  neg = false;

  constructor(
    readonly storage: Storage,
    readonly dtype: string,
    readonly offset: number,
    readonly shape: number[],
    readonly strides: number[],
  ) {}

  get type(): ElementType | undefined {
    return typeNamed(this.dtype);
  }
}

/** A tensor that rushlight has no form for. `advice` completes "a tensor that is …". */
export class Unreadable {
  constructor(
    readonly dtype: string,
    readonly shape: number[],
    readonly advice: string,
  ) {}
}

export class Complex {
  constructor(
    readonly re: number,
    readonly im: number,
  ) {}
}

/** A class, function or constant. As a value, it is its name. */
export class Global {
  constructor(readonly name: string) {}

  get shortName(): string {
    return this.name.replace(/^torch\./, '');
  }
}

/** The dtype and element size of each `torch.…Storage`. */
const STORAGES = new Map<string, [string, number]>(
  Object.entries({
    Untyped: ['uint8', 1],
    Byte: ['uint8', 1],
    Char: ['int8', 1],
    Bool: ['bool', 1],
    Short: ['int16', 2],
    Int: ['int32', 4],
    Long: ['int64', 8],
    Half: ['float16', 2],
    BFloat16: ['bfloat16', 2],
    Float: ['float32', 4],
    Double: ['float64', 8],
    ComplexFloat: ['complex64', 8],
    ComplexDouble: ['complex128', 16],
    QInt8: ['qint8', 1],
    QUInt8: ['quint8', 1],
    QInt32: ['qint32', 4],
    QUInt4x2: ['quint4x2', 1],
    QUInt2x4: ['quint2x4', 1],
  }),
);

const storageKind = (name: string) =>
  STORAGES.get(name.match(/^torch\.(?:cuda\.|storage\.)?(\w+)Storage$/)?.[1] ?? '');

// Dtypes, quantisation schemes and tensor classes, which are passed around but never called.
const CONSTANTS = [
  /^torch\.(bool|u?int([1-8]|16|32|64)|float(16|32|64)|bfloat16|b?complex(32|64|128))$/,
  /^torch\.(float8_e(4m3fn(uz)?|5m2(fnuz)?|5m3fnu|8m0fnu)|float4_e2m1fn_x2|bits(8|16|1x8|2x4|4x2))$/,
  /^torch\.(qu?int8|qint32|quint4x2|quint2x4|per_(tensor|channel)_(affine|symmetric)|per_channel_affine_float_qparams)$/,
  /^torch\.(cuda\.)?(sparse\.)?(Byte|Char|Bool|Short|Int|Long|Half|BFloat16|Float|Double)?Tensor$/,
];

function check(holds: boolean, what: string): asserts holds {
  if (!holds) throw damagedPickle(`its pickle has ${what} that is not valid`);
}

const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;

const toShape = (sizes: unknown): number[] => [
  ...checkShape('a PyTorch file with a tensor', sizes),
];

function toList(value: unknown = []): unknown[] {
  check(Array.isArray(value), 'a list');
  return [...value];
}

function toView([whole, offset, sizes, steps]: unknown[], flags?: unknown, dtype?: unknown): View {
  check(whole instanceof View && isCount(offset), 'a tensor');
  const [shape, strides] = [toShape(sizes), toShape(steps)];
  check(shape.length === strides.length, 'a tensor');
  const name = dtype instanceof Global ? dtype.shortName : whole.dtype;
  const view = new View(whole.storage, name, whole.offset + offset, shape, strides);
  const last = shape.reduce((at, size, d) => at + (size - 1) * strides[d], view.offset);
  if (!shape.includes(0) && (last + 1) * (view.type?.size ?? 1) > whole.storage.bytes) {
    throw damagedPickle(`a tensor of shape ${show(shape)} reaches outside its storage`);
  }
  const items = flags instanceof Dict ? flags.items : [];
  for (const flag of ['conj', 'neg'] as const)
    view[flag] = items.includes(flag) && items[items.indexOf(flag) + 1] === true;
  return view;
}

function toTensor([data]: unknown[]): View | Unreadable {
  check(data instanceof View || data instanceof Unreadable, 'a parameter');
  return data;
}

function toDict([contents]: unknown[]): Dict {
  if (contents instanceof Dict) return new Dict([...contents.items]);
  const pairs = toList(contents);
  check(
    pairs.every((pair) => Array.isArray(pair) && pair.length === 2),
    'a dict',
  );
  return new Dict(pairs.flat());
}

// Protocol 2 writes bytes as Latin-1 text.
function toBytes([data = '', encoding = 'latin1']: unknown[]): Uint8Array {
  if (data instanceof Uint8Array) return data.slice();
  check(
    typeof data === 'string' && (encoding === 'latin1' || encoding === 'latin-1'),
    'a byte string',
  );
  return new Uint8Array(data.length).map((_, i) => data.charCodeAt(i));
}

function toText([text]: unknown[]): string {
  check(typeof text === 'string', 'a name');
  return text;
}

const dtypeOf = (value: unknown): string =>
  value instanceof Global ? value.shortName : value instanceof View ? value.dtype : 'unknown';

function toSparse([layout, data]: unknown[]): Unreadable {
  check(Array.isArray(data), 'a sparse tensor');
  const at = layout === 'torch.sparse_coo' ? 1 : 2;
  return new Unreadable(
    `sparse ${dtypeOf(data[at])}`,
    toShape(data[at + 1]),
    'sparse; save its to_dense()',
  );
}

const BUILDERS: Record<string, (args: unknown[]) => unknown> = {
  'collections.OrderedDict': toDict,
  'collections.Counter': toDict,
  'builtins.set': ([items]) => new PythonSet(toList(items)),
  'builtins.frozenset': ([items]) => new PythonSet(toList(items)),
  'builtins.bytes': toBytes,
  'builtins.bytearray': toBytes,
  '_codecs.encode': toBytes,
  'builtins.complex': ([re, im]) => {
    check(typeof re === 'number' && typeof im === 'number', 'a complex number');
    return new Complex(re, im);
  },
  'torch.Size': ([sizes]) => toList(sizes),
  'torch.device': (args) => toText(args) + (isCount(args[1]) ? `:${args[1]}` : ''),
  'torch.serialization._get_layout': toText,
  'torch.nn.parameter.Parameter': toTensor,
  'torch._utils._rebuild_parameter': toTensor,
  'torch._utils._rebuild_parameter_with_state': toTensor,
  'torch._utils._rebuild_device_tensor_from_cpu_tensor': toTensor,
  'torch._utils._rebuild_tensor': (args) => toView(args),
  'torch._utils._rebuild_tensor_v2': (args) => toView(args, args[6]),
  'torch._utils._rebuild_tensor_v3': (args) => toView(args, args[7], args[6]),
  'torch._utils._rebuild_sparse_tensor': toSparse,
  'torch._utils._rebuild_qtensor': ([storage, , sizes]) =>
    new Unreadable(dtypeOf(storage), toShape(sizes), 'quantised by PyTorch; save its dequantize()'),
  'torch._utils._rebuild_meta_tensor_no_storage': ([dtype, sizes]) =>
    new Unreadable(dtypeOf(dtype), toShape(sizes), 'on the meta device, and has no values'),
  // A tensor with attributes of its own, which are dropped.
  'torch._tensor._rebuild_from_type_v2': ([rebuild, , args]) => {
    check(
      rebuild instanceof Global && rebuild.name.startsWith('torch._utils.') && Array.isArray(args),
      'a tensor',
    );
    return call(rebuild, args);
  },
};

function call(callee: unknown, args: unknown[]): unknown {
  check(callee instanceof Global && Object.hasOwn(BUILDERS, callee.name), 'a call');
  return BUILDERS[callee.name](args);
}

function adviceFor(name: string): string {
  if (name.startsWith('__torch__'))
    return 'This is TorchScript: save its state_dict(), or export it to ONNX';
  if (name.startsWith('numpy')) return 'Save NumPy values as tensors or plain numbers';
  return "Save only tensors and plain values, such as a model's state_dict()";
}

/** Reads the names of one file, and gathers its storages. */
export class TorchNames implements Names {
  readonly storages = new Map<string, Storage>();
  readonly call = call;

  find(given: string): Global {
    const name = given.slice(0, 200).replace(/^__builtin__\./, 'builtins.');
    if (
      Object.hasOwn(BUILDERS, name) ||
      storageKind(name) ||
      CONSTANTS.some((pattern) => pattern.test(name))
    ) {
      return new Global(name);
    }
    const spelling = name === given || given.length > 200 ? name : `${name} (${given})`;
    throw malformed(
      `is a PyTorch file that needs ${spelling}, which only Python can build. ${adviceFor(name)}`,
    );
  }

  /** A storage stands for a view of all its elements. The oldest files may give a part of one. */
  persistent(id: unknown): View {
    const [tag, kind, key, , count, part] = Array.isArray(id) ? id : [];
    const [dtype, unit] = (kind instanceof Global && storageKind(kind.name)) || [];
    check(
      tag === 'storage' && typeof key === 'string' && key.length < 100 && isCount(count),
      'a storage',
    );
    check(dtype !== undefined && unit !== undefined, 'a storage');
    const storage = this.storages.get(key) ?? { key, unit, bytes: count * unit };
    this.storages.set(key, storage);
    const [, start, length] = Array.isArray(part) ? part : [key, 0, count];
    check(
      storage.bytes === count * unit &&
        isCount(start) &&
        isCount(length) &&
        start + length <= count,
      'a storage',
    );
    return new View(storage, dtype, start, [length], [1]);
  }
}
