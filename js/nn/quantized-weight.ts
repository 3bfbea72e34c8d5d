// A frozen weight in 8 or 4 bits, and the two functions that accept one.
import * as F from '../generated/functional';
import { arange } from '../generated/functions';
import { quantizedEmbedding, quantizedLinear } from '../generated/internal';
import { invalid, show } from '../runtime/errors';
import { bindArguments, isPlainObject, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { tensor } from '../tensor/create';
import { Tensor } from '../tensor/tensor';
import { Module } from './module';
import { Buffer } from './parameter';

// Of the bytes in `packed`, which src/kernels/quantized.h describes.
const VERSION = 1;

/** @internal */
export type Format = readonly [bits: 4 | 8, groupSize: number, rows: number, columns: number];

/** @internal The shape of the bytes of a weight. */
export const packedShape = ([bits, groupSize, rows, columns]: Format): number[] => [
  Math.ceil(rows / 8),
  Math.ceil(columns / groupSize) * ((bits === 4 ? 64 : 32) + Math.ceil(groupSize / 8) * 8 * bits),
];

const describe = ([bits, groupSize, ...shape]: readonly number[]): string =>
  `shape=${show(shape)}, bits=${bits}, groupSize=${groupSize}`;

/**
 * A frozen `[out, in]` weight in 8 or 4 bits, which `quantization.quantize` makes. It is a module
 * without a `forward`, so that its bytes are part of the state of any module that holds it.
 */
export class QuantizedWeight extends Module {
  /** @internal */
  declare readonly settings: Format;
  /** @internal */
  declare readonly packed: Buffer;
  /** @internal The version and the settings, for files. */
  declare readonly format: Buffer;

  /** @internal */
  constructor(packed: Tensor, settings: Format) {
    if (!(packed instanceof Tensor) || !Array.isArray(settings))
      throw invalid('make a QuantizedWeight with quantization.quantize(weight), not with new');
    super();
    this.settings = settings;
    this.packed = new Buffer(packed);
    this.format = scope(() => new Buffer(tensor([VERSION, ...settings], { dtype: 'int32' })));
  }

  /** `[out, in]`, as a new array. */
  get shape(): number[] {
    return this.settings.slice(2);
  }

  /** The bits of each value. */
  get bits(): 4 | 8 {
    return this.settings[0];
  }

  /** How many neighbours in a row share a scale. */
  get groupSize(): number {
    return this.settings[1];
  }

  /** The values that the weight stands for, as a new float32 tensor. */
  dequantize(): Tensor {
    return scope(() => quantizedEmbedding(arange(this.shape[0]), this.packed, this.settings));
  }

  override extraRepr(): string {
    return describe(this.settings);
  }

  /** @internal Bytes of the right shape could still mean something else. */
  override stateMismatch(given: (key: string) => unknown): string | null {
    const [packed, format] = [given('packed'), given('format')];
    if (packed === undefined && format === undefined) return null;
    if (!(packed instanceof Tensor && packed.dtype === 'uint8' && format instanceof Tensor))
      return 'expected the tensors format and packed, which is uint8';
    const [version, ...settings] = scope(() => format.reshape(-1).index(':5').tolist<number[]>());
    if (version !== VERSION) return `stored in version ${version}; this release reads ${VERSION}`;
    if (`${settings}` === `${this.settings}`) return null;
    return `expected ${describe(this.settings)}, got ${describe(settings)}`;
  }
}

const isQuantized = (weight: unknown): boolean =>
  !(weight instanceof Tensor) &&
  (isPlainObject(weight) ? weight.weight : weight) instanceof QuantizedWeight;

type Operation = (...args: unknown[]) => Tensor;

const OPERANDS = { input: REQUIRED as Tensor, weight: REQUIRED as QuantizedWeight };

interface Linear {
  (
    input: Tensor,
    weight: Tensor | QuantizedWeight,
    bias?: Tensor | null | { bias?: Tensor | null },
  ): Tensor;
  (input: Tensor, options: { weight: Tensor | QuantizedWeight; bias?: Tensor | null }): Tensor;
}

const multiply = (input: Tensor, weight: QuantizedWeight, bias: Tensor | null): Tensor =>
  quantizedLinear(input, weight.packed, weight.settings, bias);

/** `input` times the transpose of `weight`, plus `bias`. A quantised weight gives float32. */
export const linear: Linear = (...args: unknown[]) => {
  if (!isQuantized(args[1])) return (F.linear as Operation)(...args);
  // Decoding makes hundreds of such calls for each token, and binding would show in its time.
  if (args[1] instanceof QuantizedWeight && args.length < 4 && !isPlainObject(args[2]))
    return multiply(args[0] as Tensor, args[1], (args[2] ?? null) as Tensor | null);
  const { input, weight, bias } = bindArguments('linear', args, { ...OPERANDS, bias: null });
  return multiply(input, weight, bias);
};

type PaddingIndex = number | bigint | null;

interface Embedding {
  (
    input: Tensor,
    weight: Tensor | QuantizedWeight,
    paddingIdx?: PaddingIndex | { paddingIdx?: PaddingIndex },
  ): Tensor;
  (input: Tensor, options: { weight: Tensor | QuantizedWeight; paddingIdx?: PaddingIndex }): Tensor;
}

/**
 * The rows of `weight` at the indices `input`. Row `paddingIdx` gets no gradient. A quantised weight
 * gives float32.
 */
export const embedding: Embedding = (...args: unknown[]) => {
  if (!isQuantized(args[1])) return (F.embedding as Operation)(...args);
  const { input, weight } = bindArguments('embedding', args, { ...OPERANDS, paddingIdx: null });
  return quantizedEmbedding(input, weight.packed, weight.settings);
};
