// A model's file with its tensors cut out. Filling it in again keeps everything else as it was, be
// it known here or not.
import { PbfWriter } from 'pbf';
import * as rl from '../../index';
import { bytesIn } from '../../io/elements';
import { DELIMITED, type Field, type Message } from './message';
import { typeCode } from './types';

/** The member of a model that holds one of the file's tensors, or its transpose. */
export interface Holding {
  key: string;
  isTransposed: boolean;
}

/** Where a tensor goes: the field that it takes the place of, and the field that it becomes. */
export interface Gap {
  place: Field;
  field: number;
  name: string;
  dtype: rl.DType;
  holding: Holding;
}

export type Template = (Uint8Array | Gap | { field: number; template: Template })[];

const MOST_BYTES = 2 ** 31 - 1;

/** It copies what it keeps, so that the file's bytes can be freed. */
export function cutOut(model: Message, gaps: Gap[]): Template {
  const pending = gaps.toSorted((a, b) => b.place.tag - a.place.tag);
  const cut = (message: Message): Template => {
    const template: Template = [];
    let kept = message.place.start;
    for (const field of message.fields) {
      const next = pending.at(-1);
      if (!next || next.place.tag >= field.end) continue;
      template.push(new Uint8Array(message.slice(kept, field.tag)));
      if (next.place.tag === field.tag) template.push(pending.pop() as Gap);
      else template.push({ field: field.number, template: cut(message.open(field)) });
      kept = field.end;
    }
    return [...template, new Uint8Array(message.slice(kept, message.place.end))];
  };
  return cut(model);
}

/** A tensor stands for its bytes as `dtype`, which are fetched one tensor at a time. */
type Piece = Uint8Array | { tensor: rl.Tensor; dtype: rl.DType; length: number };

const lengthOf = (pieces: Piece[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

function delimited(field: number, pieces: Piece[], writer = new PbfWriter()): Piece[] {
  writer.writeTag(field, DELIMITED);
  writer.writeVarint(lengthOf(pieces));
  return [writer.finish(), ...pieces];
}

function tensorPieces({ name, dtype }: Gap, tensor: rl.Tensor): Piece[] {
  const writer = new PbfWriter();
  for (const size of tensor.shape) writer.writeVarintField(1, size);
  writer.writeVarintField(2, typeCode(dtype));
  writer.writeStringField(8, name);
  const length = bytesIn(tensor.shape, dtype);
  return delimited(9, length ? [{ tensor, dtype, length }] : [], writer);
}

function bytesOf(piece: Piece): Uint8Array {
  if (!('tensor' in piece)) return piece;
  const flat = () => piece.tensor.detach().to(piece.dtype).contiguous().view(-1);
  return rl.scope(() => flat().view('uint8').toTypedArray() as Uint8Array);
}

export function fillIn(
  whole: Template,
  tensorAt: (holding: Holding) => rl.Tensor,
): Uint8Array<ArrayBuffer> {
  const piecesOf = (template: Template): Piece[] =>
    template.flatMap((part): Piece[] => {
      if ('template' in part) return delimited(part.field, piecesOf(part.template));
      return 'holding' in part
        ? delimited(part.field, tensorPieces(part, tensorAt(part.holding)))
        : [part];
    });
  const pieces = piecesOf(whole);
  const length = lengthOf(pieces);
  if (length > MOST_BYTES) {
    const problem = `export: the model takes ${length} bytes, and an ONNX file holds under 2 GiB`;
    throw new rl.RushlightError('FORMAT', `${problem}; save its stateDict() instead`);
  }
  const file = new Uint8Array(length);
  let at = 0;
  for (const piece of pieces) {
    file.set(bytesOf(piece), at);
    at += piece.length;
  }
  return file;
}
