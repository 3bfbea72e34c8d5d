// Layers that look up the rows of a table.
import * as F from '../generated/functional';
import { invalid, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { checkTensor, type Tensor } from '../tensor/tensor';
import {
  type Arguments,
  checkCounts,
  type DTypeOption,
  Layer,
  newParameter,
  takeParameterOptions,
} from './layer';
import type { Module } from './module';
import { Parameter } from './parameter';
import { embedding } from './quantized-weight';

/** The settings of `Embedding`. */
export interface EmbeddingOptions extends DTypeOption {
  numEmbeddings: number;
  embeddingDim: number;
  /** A row that starts as zeros and gets no gradient. */
  paddingIdx?: number | null;
}

function newTable(
  subject: string,
  layer: Module & Required<Omit<EmbeddingOptions, 'dtype'>>,
): Parameter {
  checkCounts(subject, layer, 0, 'numEmbeddings', 'embeddingDim');
  const { dtype } = takeParameterOptions(layer);
  const { numEmbeddings: rows, paddingIdx: row } = layer;
  if (row !== null && !(Number.isInteger(row) && row >= -rows && row < rows)) {
    throw invalid(`${subject}: paddingIdx ${show(row)} is out of range for ${rows} rows`);
  }
  if (row !== null && row < 0) layer.paddingIdx = row + rows;
  return newParameter([rows, layer.embeddingDim], dtype, (table) => {
    table.normal_();
    if (row !== null) table.select(0, row).zero_();
    return table;
  });
}

// `build` makes the layer with rows of no length, which then give way to the table.
function onTable<T extends Module>(
  subject: string,
  table: Tensor,
  freeze: boolean,
  build: (rows: number) => T,
): T {
  const { shape } = checkTensor(subject, 'embeddings', table);
  if (shape.length !== 2) throw invalid(`${subject}: the table must be 2-d, not ${show(shape)}`);
  const layer = build(shape[0]);
  layer.dispose();
  return Object.assign(layer, { embeddingDim: shape[1], weight: new Parameter(table, !freeze) });
}

/** A table of vectors, looked up by int64 or int32 indices. */
export class Embedding extends Layer<EmbeddingOptions> {
  /** `[numEmbeddings, embeddingDim]`. */
  declare weight: Parameter;

  constructor(
    ...args: Arguments<EmbeddingOptions, ['numEmbeddings', 'embeddingDim', 'paddingIdx']>
  ) {
    super('Embedding', args, {
      numEmbeddings: REQUIRED,
      embeddingDim: REQUIRED,
      paddingIdx: null,
      dtype: 'float32',
    });
    this.weight = newTable('Embedding', this);
  }

  /** A layer on the memory of an existing table, which is not trained unless `freeze` is false. */
  static fromPretrained(
    embeddings: Tensor,
    ...args: Arguments<{ freeze?: boolean; paddingIdx?: number | null }, ['freeze', 'paddingIdx']>
  ): Embedding {
    const subject = 'Embedding.fromPretrained';
    const { freeze, paddingIdx } = bindArguments(subject, args, { freeze: true, paddingIdx: null });
    return onTable(subject, embeddings, freeze, (rows) => new this(rows, 0, paddingIdx));
  }

  override forward(input: Tensor): Tensor {
    return embedding(input, this.weight, this.paddingIdx);
  }
}

/** How `EmbeddingBag` reads its bags. */
export interface BagOptions {
  /** The default is 'mean'. */
  mode?: 'sum' | 'mean' | 'max';
  /** Whether the offsets end with the end of the last bag. */
  includeLastOffset?: boolean;
  /** A row that starts as zeros and is left out of every bag. */
  paddingIdx?: number | null;
}

const BAG = { mode: 'mean', includeLastOffset: false, paddingIdx: null } as const;

/** A table of vectors that gives the sum, mean or maximum of each bag of indices. */
export class EmbeddingBag extends Layer<EmbeddingOptions & BagOptions> {
  /** `[numEmbeddings, embeddingDim]`. */
  declare weight: Parameter;

  constructor(
    ...args: Arguments<EmbeddingOptions & BagOptions, ['numEmbeddings', 'embeddingDim']>
  ) {
    super('EmbeddingBag', args, {
      numEmbeddings: REQUIRED,
      embeddingDim: REQUIRED,
      ...BAG,
      dtype: 'float32',
    });
    if (!/^(sum|mean|max)$/.test(this.mode)) {
      throw invalid(`EmbeddingBag: mode must be 'sum', 'mean' or 'max', not ${show(this.mode)}`);
    }
    this.weight = newTable('EmbeddingBag', this);
  }

  /** A layer on the memory of an existing table, which is not trained unless `freeze` is false. */
  static fromPretrained(
    embeddings: Tensor,
    ...args: Arguments<{ freeze?: boolean } & BagOptions, ['freeze']>
  ): EmbeddingBag {
    const subject = 'EmbeddingBag.fromPretrained';
    const { freeze, ...options } = bindArguments(subject, args, { freeze: true, ...BAG }, 1);
    return onTable(subject, embeddings, freeze, (rows) => new this(rows, 0, options));
  }

  /** The bags are the rows of a 2-d `input`, or start at `offsets` in a 1-d one. */
  override forward(
    input: Tensor,
    ...args: Arguments<
      { offsets?: Tensor | null; perSampleWeights?: Tensor | null },
      ['offsets', 'perSampleWeights']
    >
  ): Tensor {
    const { weight, mode, includeLastOffset, paddingIdx } = this;
    const given = bindArguments('EmbeddingBag', args, { offsets: null, perSampleWeights: null });
    return F.embeddingBag(input, weight, { ...given, mode, includeLastOffset, paddingIdx });
  }
}
