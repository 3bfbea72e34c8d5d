// Describes what a dump or a weights file holds, in plain values that a worker can post.
import * as rl from 'rushlight';
import { readDump, readWeights } from './experiments';

type AnyTensor = rl.Tensor | rl.debug.DumpedTensor;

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
  corner: (number | bigint)[][];
  /** Over the finite elements. Null if there are none. */
  statistics: { least: number; mean: number; most: number } | null;
  nonFinite: number;
}

const CORNER_SIDE = 8;
const WASM_MAGIC = '\0asm';

/** The tensors of a checkpoint of any nesting, by their dotted paths. */
function* findTensors(value: unknown, path: string[]): Generator<[string, rl.Tensor]> {
  if (value instanceof rl.Tensor) yield [path.join('.'), value];
  else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) {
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
  const elements = tensor.toTypedArray();
  let [least, most, sum, finite] = [Infinity, -Infinity, 0, 0];
  for (const element of elements) {
    const value = Number(element);
    if (!Number.isFinite(value)) continue;
    least = Math.min(least, value);
    most = Math.max(most, value);
    sum += value;
    finite++;
  }

  // A vector is wrapped into rows.
  const width = tensor.shape.length > 1 ? tensor.shape[tensor.shape.length - 1] : CORNER_SIDE;
  const rows = Math.min(Math.ceil(elements.length / (width || 1)), CORNER_SIDE);
  const corner = Array.from({ length: rows }, (_, row) => [
    ...elements.subarray(row * width, row * width + Math.min(width, CORNER_SIDE)),
  ]);
  const statistics = finite > 0 ? { least, mean: sum / finite, most } : null;
  return { corner, statistics, nonFinite: elements.length - finite };
}
