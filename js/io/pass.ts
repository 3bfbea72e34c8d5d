// One pass over a file: which tensors it wants, and moving their elements into memory.

import { empty } from '../generated/functions';
import { decodeElements } from '../generated/internal';
import { liveCore } from '../runtime/core';
import type { DType } from '../runtime/dtypes';
import { invalid, type RushlightError, show } from '../runtime/errors';
import { isHalfDtype } from '../runtime/half';
import { scope } from '../runtime/scope';
import { from } from '../tensor/create';
import type { Tensor } from '../tensor/tensor';
import { bytesIn, checkFitsMemory, type ElementType, type Entry, storedBytes } from './elements';
import { type Input, malformed, PIECE_BYTES, type Reading } from './input';
import type { DecodeOptions } from './options';

/** A tensor with the dtype that its file stores. */
export interface Listed {
  name: string;
  dtype: string;
  shape: readonly number[];
}

/** The error for one tensor that cannot be loaded, in a file whose others can. */
export const unreadable = (problem: string, name: string): RushlightError =>
  malformed(`${problem}. To load the others, pass {only: (name) => name !== ${show(name)}}`);

const memoryOf = ({ layout }: Tensor): Uint8Array =>
  new Uint8Array(liveCore().u8.buffer, layout.dataAddress, bytesIn(layout.shape, layout.dtype));

// The core's own cast is much quicker than decodeElements, which handles any byte order and layout.
function* readWidening(input: Input, tensor: Tensor, dtype: DType): Reading<void> {
  const count = tensor.numel();
  const piece = empty([Math.min(count, PIECE_BYTES / 2)], { dtype });
  try {
    for (let done = 0; done < count; done += PIECE_BYTES / 2) {
      const length = Math.min(PIECE_BYTES / 2, count - done);
      yield* input.fill(memoryOf(piece).subarray(0, 2 * length));
      scope(
        () =>
          void tensor
            .view(-1)
            .narrow(0, done, length)
            .copy_(piece.narrow(0, 0, length)),
      );
    }
  } finally {
    piece.dispose();
  }
}

export class Pass {
  /** If undefined, half precision is widened unless the file turns out to be a checkpoint. */
  widen: boolean | undefined;

  /** Whether a list in `only` has this path. Undefined if there is no such list. */
  readonly isNamed?: (path: string) => boolean;

  readonly wants: (name: string) => boolean;

  private readonly unmet = new Set<string>();

  /**
   * A pass that `inspects` lists even the tensors that it does not want, and loads typed arrays as
   * tensors. The passes over a model's shards share what they have `found`.
   */
  constructor(
    { only, widen }: DecodeOptions,
    readonly inspects = false,
    readonly found = {
      listed: new Map<string, Listed>(),
      metadata: {} as Record<string, unknown>,
      made: [] as Tensor[],
    },
  ) {
    this.widen = widen;
    if (typeof only === 'object') {
      const names = new Set(only);
      this.unmet = new Set(only);
      this.wants = this.isNamed = (path) => {
        this.unmet.delete(path);
        return names.has(path);
      };
    } else this.wants = only ? (name) => Boolean(only(name)) : () => true;
  }

  list(name: string, dtype: string, shape: readonly number[]): void {
    if (this.inspects) this.found.listed.set(name, { name, dtype, shape });
  }

  private dtypeOf(type: ElementType): DType {
    return this.widen === false && isHalfDtype(type.name as DType)
      ? (type.name as DType)
      : type.dtype;
  }

  checkFits(description: string, entries: Iterable<Entry>): void {
    let total = 0;
    for (const { type, shape } of entries) total += bytesIn(shape, this.dtypeOf(type));
    checkFitsMemory(description, total);
  }

  /** Takes charge of a tensor, which is freed if the load fails. */
  own(tensor: Tensor): Tensor {
    this.found.made.push(tensor);
    return tensor;
  }

  /** Reads the elements that come next in `input`. */
  *read(input: Input, entry: Entry): Reading<Tensor> {
    const { type, shape, bigEndian = false, columnMajor } = entry;
    const size = storedBytes(entry);
    input.expect(size);
    this.checkFits(input.description, [entry]);
    const dtype = this.dtypeOf(type);
    const tensor = this.own(empty(shape, { dtype }));
    const encoding = dtype === type.dtype ? type.encoding : 'same';
    const isInOrder = !bigEndian && !columnMajor;
    if (isInOrder && encoding === 'same') yield* input.fill(memoryOf(tensor));
    else if (isInOrder && isHalfDtype(encoding as DType))
      yield* readWidening(input, tensor, encoding as DType);
    else {
      for (let done = 0; done < size; done += PIECE_BYTES) {
        const bytes = yield* input.take(Math.min(PIECE_BYTES, size - done));
        scope(() => {
          const target = columnMajor ? tensor.permute([...shape.keys()].reverse()) : tensor;
          decodeElements(target, done / type.size, from(bytes), type.size, bigEndian, encoding);
        });
      }
    }
    return tensor;
  }

  /** A misspelt name must not pass in silence. */
  checkAllWereMet(subject: string): void {
    if (this.unmet.size === 0) return;
    throw invalid(
      `${subject}: only asks for ${show([...this.unmet])}, which the file does not have`,
    );
  }

  /** Frees what was loaded, after a failure. */
  discard(): void {
    for (const tensor of this.found.made) tensor.dispose();
  }
}
