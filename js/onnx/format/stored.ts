// Tensors as a file stores them.
import * as rl from '../../index';
import { MOST_DIMS } from '../../io/elements';
import { joinBytes } from '../../io/input';
import { DTYPE_TABLE } from '../../runtime/dtypes';
import { listed, malformed, quoted } from '../errors';
import type { Field, Message } from './message';
import { supportedType, typeName } from './types';

const FIELD = { dims: 1, type: 2, float: 4, int32: 5, int64: 7, name: 8, raw: 9, double: 10 };
const EXTERNAL_DATA = 13;
const DATA_LOCATION = 14;

/** The files of a model's external data, by their `location`. */
export type ExternalFiles = ReadonlyMap<string, Uint8Array>;

const bytesOf = (array: ArrayBufferView) =>
  new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** A TensorProto, whose elements are read only on request. */
export class Stored {
  readonly name: string;
  readonly type: string;
  readonly shape: number[];
  readonly count: number;
  readonly place: Field;
  /** The file that holds the elements, if the model's own does not. */
  readonly location: string | undefined;

  constructor(private readonly message: Message) {
    this.name = message.text(FIELD.name);
    this.type = typeName(message.int(FIELD.type));
    this.shape = message.ints(FIELD.dims);
    this.place = message.place;
    if (
      this.shape.length > MOST_DIMS ||
      this.shape.some((size) => !(size >= 0 && size < 2 ** 53))
    ) {
      throw malformed(`the shape of ${this.subject} is not up to ${MOST_DIMS} sizes`);
    }
    this.count = this.shape.reduce((count, size) => count * size, 1);
    if (message.int(DATA_LOCATION) === 1) {
      this.location = message.entries(EXTERNAL_DATA).get('location') ?? '';
    }
  }

  private get subject(): string {
    return `the tensor ${quoted(this.name)}`;
  }

  private externalBytes(file: Uint8Array, size: number): Uint8Array {
    const entries = this.message.entries(EXTERNAL_DATA);
    const start = Number(entries.get('offset') ?? 0);
    const end = start + Number(entries.get('length') ?? size);
    if (Number.isInteger(start) && start >= 0 && end >= start && end <= file.length) {
      return file.subarray(start, end);
    }
    throw malformed(
      `${this.subject} needs bytes ${start} to ${end} of ${quoted(this.location ?? '')}, which has ${file.length}`,
    );
  }

  private ownBytes(itemSize: number): Uint8Array {
    const { message, type } = this;
    if (message.has(FIELD.raw)) return message.chunks(FIELD.raw).at(-1) as Uint8Array;
    if (type === 'float32') return joinBytes(message.chunks(FIELD.float));
    if (type === 'float64') return joinBytes(message.chunks(FIELD.double));
    if (type === 'int64') return bytesOf(BigInt64Array.from(message.bigints(FIELD.int64)));
    const Items = itemSize === 4 ? Int32Array : itemSize === 2 ? Int16Array : Int8Array;
    return bytesOf(new Items(message.ints(FIELD.int32)));
  }

  load(files: ExternalFiles): rl.Tensor {
    const dtype = supportedType(this.subject, this.type);
    const itemSize = DTYPE_TABLE[dtype].size;
    const size = this.count * itemSize;
    const file = this.location === undefined ? undefined : files.get(this.location);
    const bytes = file ? this.externalBytes(file, size) : this.ownBytes(itemSize);
    if (bytes.length !== size) {
      throw malformed(
        `${this.subject} is ${dtype} ${listed(this.shape)}, which takes ${size} bytes, but it has ${bytes.length}`,
      );
    }
    if (size === 0) return rl.empty(this.shape, { dtype });
    return rl.scope(() => {
      const raw = rl.tensor(bytes);
      return (dtype === 'bool' ? raw.ne(0) : raw.view(dtype)).view(this.shape).detach();
    });
  }
}
