// Describes what a dump or a weights file holds, in plain values that a worker can post.
import * as rl from 'rushlight';
import { formatExactly, formatNumber } from '../shell/format';
import { positionOf } from '../shell/position';
import { readDump, readWeights } from './experiments';

/** A tensor, live or dumped, or a checkpoint's typed array. */
interface AnyTensor {
  dtype: string;
  shape: readonly number[];
  toTypedArray(): ArrayLike<number | bigint>;
}

export interface TensorEntry {
  /** Its place in the file's list. */
  index: number;
  name: string;
  dtype: string;
  shape: readonly number[];
  elements: number;
}

export interface Contents {
  /** Null for a weights file. */
  dump: Omit<rl.debug.CoreDump, 'tensors'> | null;
  tensors: TensorEntry[];
}

export interface Values {
  /** The top left corner, with the last dimension as columns. */
  corner: { index: string; values: string[] }[];
  /** Over the finite elements, or their sizes if they are complex. Null if there are none. */
  statistics: { range: string; mean: string } | null;
  nonFinite: number;
}

const CORNER_SIDE = 8;
const WASM_MAGIC = '\0asm';

/** The tensors of a checkpoint of any nesting, by their dotted paths. */
function* findTensors(value: unknown, path: string[]): Generator<[string, AnyTensor]> {
  if (value instanceof rl.Tensor) yield [path.join('.'), value];
  else if (ArrayBuffer.isView(value)) {
    const array = value as rl.TypedArray;
    const dtype = array[Symbol.toStringTag];
    yield [path.join('.'), { dtype, shape: [array.length], toTypedArray: () => array }];
  } else if (typeof value === 'object' && value !== null) {
    for (const [key, inner] of Object.entries(value)) yield* findTensors(inner, [...path, key]);
  }
}

async function readNamed(file: Blob): Promise<[Contents['dump'], [string, AnyTensor][]]> {
  if ((await file.slice(0, WASM_MAGIC.length).text()) !== WASM_MAGIC) {
    return [null, [...findTensors(await readWeights(file), [])]];
  }
  const { tensors, ...dump } = await readDump(file);
  const namedFirst = tensors.toSorted((a, b) => Number(!a.name) - Number(!b.name));
  return [dump, namedFirst.map((tensor) => [tensor.name ?? `#${tensor.id}`, tensor])];
}

export async function readContents(file: Blob): Promise<[Contents, AnyTensor[]]> {
  const [dump, named] = await readNamed(file);
  const entries = named.map(([name, { dtype, shape }], index) => {
    const elements = shape.reduce((product, size) => product * size, 1);
    return { index, name: name || '(unnamed)', dtype, shape, elements };
  });
  return [{ dump, tensors: entries }, named.map(([, tensor]) => tensor)];
}

export function readValues(tensor: AnyTensor): Values {
  const { dtype, shape } = tensor;
  const items = tensor.toTypedArray();
  const isComplex = dtype.startsWith('complex');
  const count = items.length / (isComplex ? 2 : 1);
  const format = (value: number | bigint) => formatExactly(value, items instanceof Float64Array);
  const parts = (i: number) => [Number(items[2 * i]), Number(items[2 * i + 1])];
  const spell = (i: number) =>
    isComplex ? `${parts(i).map(format).join('+').replace('+-', '-')}i` : format(items[i]);

  let [least, most]: (number | bigint)[] = [Infinity, -Infinity];
  let [sum, finite] = [0, 0];
  for (let i = 0; i < count; i++) {
    const value = isComplex ? Math.hypot(...parts(i)) : items[i];
    if (!Number.isFinite(Number(value))) continue;
    if (value < least) least = value;
    if (value > most) most = value;
    sum += Number(value);
    finite++;
  }
  const range = isComplex
    ? `${formatNumber(least)} to ${formatNumber(most)}, in absolute value`
    : `${format(least)} to ${format(most)}`;
  const statistics = finite > 0 ? { range, mean: formatNumber(sum / finite) } : null;

  // A vector is wrapped into rows.
  const isMatrix = shape.length > 1;
  const width = isMatrix ? shape[shape.length - 1] : CORNER_SIDE;
  const rows = Math.min(Math.ceil(count / (width || 1)), CORNER_SIDE);
  const corner = Array.from({ length: rows }, (_, row) => {
    const length = Math.min(width, CORNER_SIDE, count - row * width);
    return {
      index: isMatrix
        ? `[${positionOf(row, shape.slice(0, -1)).join(', ')}, :]`
        : `[${row * width}:]`,
      values: Array.from({ length }, (_, column) => spell(row * width + column)),
    };
  });
  return { corner, statistics, nonFinite: count - finite };
}
