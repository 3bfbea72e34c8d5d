// `rushlight inspect`, for core dumps and weights files.

import { fstatSync, openSync, readSync } from 'node:fs';
import { type CoreDump, parseDump } from '../debug/dump-reader';
import { listContents, loadOne } from '../io/read';
import { save } from '../io/write';
import { elementOf } from '../runtime/complex';
import type { DataArray } from '../runtime/dtypes';
import { printable } from '../runtime/printable';
import { type ByteSource, corrupt, HEADER } from '../runtime/wasm-format';
import { fromElements } from '../tensor/create';
import '../tensor/index';
import { formatElements, type Printable } from '../tensor/print';
import { inspectOnnx, isOnnx } from './inspect-onnx';
import { listText, table, toJson } from './text';

export interface InspectOptions {
  tensor?: string;
  save?: string;
  json?: boolean;
}

/** One tensor, from either kind of file. */
interface Chosen extends Printable {
  id?: number;
  name: string | null;
  toTypedArray(): DataArray;
}

const MOST_READ_BYTES = 2 ** 30;

// Only what is looked at is read, so that a dump of gigabytes opens at once.
function openFile(path: string): ByteSource {
  const file = openSync(path, 'r');
  const read = (offset: number, length: number) => {
    const bytes = new Uint8Array(length);
    for (let done = 0; done < length; ) {
      const part = bytes.subarray(done, done + MOST_READ_BYTES);
      const count = readSync(file, part, 0, part.length, offset + done);
      if (count === 0) throw corrupt('the file shrank while it was read');
      done += count;
    }
    return bytes;
  };
  return { size: fstatSync(file).size, read };
}

const isDump = (file: ByteSource): boolean =>
  file.size >= 4 && file.read(0, 4).every((byte, i) => byte === HEADER[i]);

const noSuchTensor = (key: string) => new Error(`the file has no tensor '${key}'`);

function chooseFromDump({ tensors }: CoreDump, key: string): Chosen {
  let matches = tensors.filter(({ id }) => String(id) === key);
  if (matches.length === 0) matches = tensors.filter(({ name }) => name === key);
  // What autograd saves for the backward pass has the same name as the program's own tensor.
  if (matches.some(({ held }) => held)) matches = matches.filter(({ held }) => held);
  if (matches.length === 0) throw noSuchTensor(key);
  if (matches.length > 1) {
    throw new Error(
      `several tensors are named '${key}'; give an id: ${matches.map(({ id }) => id)}`,
    );
  }
  const [found] = matches;
  return {
    ...found,
    elementAt: (offset) => elementOf(found.readElements(offset, 1), found.dtype, 0),
    toTypedArray: () => found.toTypedArray(),
  };
}

async function chooseFromWeights(path: string, key: string): Promise<Chosen> {
  const entries = (await listContents(path)).tensors;
  const entry =
    entries.find(({ name }) => name === key) ?? entries.find((_, id) => `${id}` === key);
  const found = entry && (await loadOne(path, entry.name));
  if (!entry || !found) throw noSuchTensor(key);
  // A tensor from a PyTorch file may be a view with any strides.
  const { dtype, shape, strides } = found.contiguous();
  const data = found.toTypedArray();
  const elementAt = (offset: number) => elementOf(data, dtype, offset);
  return { name: entry.name, dtype, shape, strides, elementAt, toTypedArray: () => data };
}

async function showTensor(chosen: Chosen, options: InspectOptions): Promise<string> {
  const { id, name, dtype, shape } = chosen;
  if (options.save !== undefined) {
    // NumPy has no bfloat16.
    const saved = dtype === 'bfloat16' ? 'float32' : dtype;
    await save(fromElements(chosen.toTypedArray(), saved, [...shape]), options.save);
    if (options.json) return toJson({ id, name, dtype: saved, shape, saved: options.save });
    return printable(`saved ${saved} ${listText(shape)} to ${options.save}`);
  }
  if (options.json) return toJson({ id, name, dtype, shape, values: [...chosen.toTypedArray()] });
  const title = printable(`${name || `tensor ${options.tensor}`}: ${dtype} ${listText(shape)}`);
  return `${title}\n${formatElements(chosen, 0)}`;
}

function describeDump({ reason, op, release, frames, recentOps, tensors, complete }: CoreDump) {
  const part = (title: string, rows: string[][], heading: string[][] = []) => [
    '',
    title,
    ...(rows.length > 0 ? table([...heading, ...rows]) : ['  none']),
  ];
  return [
    printable(`Reason:  ${reason}`),
    printable(`Op:      ${op ?? 'none'}`),
    printable(`Release: ${release ?? 'unknown'}`),
    ...part(
      'Frames, youngest first:',
      frames.map(({ thread, name, file, line, moduleOffset }) => [
        thread,
        name,
        file ? `${file}:${line}` : `0x${moduleOffset.toString(16)}`,
      ]),
    ),
    ...part(
      'Recent ops, oldest first:',
      recentOps.map(({ name, shapes, dtypes }) => [
        name,
        shapes.map((shape, i) => `${dtypes[i]} ${listText(shape)}`).join(', '),
      ]),
    ),
    ...part(
      complete ? 'Tensors:' : 'Tensors (the crash damaged the list, so older ones are missing):',
      tensors.map(({ id, name, dtype, shape, strides, held }) => [
        `${id}`,
        name ?? '',
        dtype,
        listText(shape),
        listText(strides),
        held ? 'program' : 'core',
      ]),
      [['id', 'name', 'dtype', 'shape', 'strides', 'held by']],
    ),
  ].join('\n');
}

async function describeWeights(path: string, json?: boolean): Promise<string> {
  const contents = await listContents(path);
  const tensors = contents.tensors.map((entry, id) => ({ id, ...entry }));
  // The rest is what `save` writes for itself.
  const notes = Object.entries(contents.metadata).filter(
    ([key, text]) => !key.startsWith('rushlight.') && !(key === 'format' && text === 'pt'),
  );
  const metadata = notes.length > 0 ? Object.fromEntries(notes) : undefined;
  if (json) return toJson({ tensors, metadata });
  const rows = tensors.map(({ id, name, dtype, shape }) => [`${id}`, name, dtype, listText(shape)]);
  const noteRows = notes.map(([key, text]) => [
    key,
    typeof text === 'string' ? text : toJson(text),
  ]);
  return [
    ...(metadata ? ['Metadata:', ...table(noteRows), ''] : []),
    'Tensors:',
    ...table([['id', 'name', 'dtype', 'shape'], ...rows]),
  ].join('\n');
}

/** Returns the text to print. */
export async function inspect(path: string, options: InspectOptions): Promise<string> {
  if (isOnnx(path)) {
    if (options.tensor !== undefined) throw new Error('--tensor does not apply to ONNX models');
    return inspectOnnx(path, options.json);
  }
  const file = openFile(path);
  const dump = isDump(file) ? parseDump(file) : null;
  const key = options.tensor;
  if (key !== undefined) {
    return showTensor(
      dump ? chooseFromDump(dump, key) : await chooseFromWeights(path, key),
      options,
    );
  }
  if (dump === null) return describeWeights(path, options.json);
  return options.json ? toJson(dump) : describeDump(dump);
}
