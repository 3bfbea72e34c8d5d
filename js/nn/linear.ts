// Layers that multiply by a matrix or look up its rows.
import * as F from '../generated/functional';
import { invalid, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { checkTensor, type Tensor } from '../tensor/tensor';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  type DTypeOption,
  Layer,
  newParameter,
  takeParameterOptions,
  uniformParameter,
} from './layer';
import { Parameter } from './parameter';

/** The settings of `Linear`. */
export interface LinearOptions extends BiasOption {
  inFeatures: number;
  outFeatures: number;
}

/** `input @ weight.T + bias`, over the last dimension. */
export class Linear extends Layer<LinearOptions> {
  /** `[outFeatures, inFeatures]`. */
  declare weight: Parameter;
  /** `[outFeatures]`. */
  declare bias: Parameter | null;

  constructor(...args: Arguments<LinearOptions, ['inFeatures', 'outFeatures', 'bias']>) {
    super('Linear', args, {
      inFeatures: REQUIRED,
      outFeatures: REQUIRED,
      bias: true,
      dtype: 'float32',
    });
    checkCounts('Linear', this, 0, 'inFeatures', 'outFeatures');
    const { bias, dtype } = takeParameterOptions(this);
    const { inFeatures, outFeatures } = this;
    this.weight = uniformParameter([outFeatures, inFeatures], dtype, inFeatures);
    this.bias = bias ? uniformParameter([outFeatures], dtype, inFeatures) : null;
  }

  override forward(input: Tensor): Tensor {
    return F.linear(input, this.weight, this.bias);
  }
}

/** The settings of `Embedding`. */
export interface EmbeddingOptions extends DTypeOption {
  numEmbeddings: number;
  embeddingDim: number;
  /** A row that starts as zeros and gets no gradient. */
  paddingIdx?: number | null;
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
    checkCounts('Embedding', this, 0, 'numEmbeddings', 'embeddingDim');
    const { dtype } = takeParameterOptions(this);
    const { numEmbeddings: rows, paddingIdx: row } = this;
    if (row !== null && !(Number.isInteger(row) && row >= -rows && row < rows)) {
      throw invalid(`Embedding: paddingIdx ${show(row)} is out of range for ${rows} rows`);
    }
    if (row !== null && row < 0) this.paddingIdx = row + rows;
    this.weight = newParameter([rows, this.embeddingDim], dtype, (table) => {
      table.normal_();
      if (row !== null) table.select(0, row).zero_();
      return table;
    });
  }

  /** A layer on the memory of an existing table, which is not trained unless `freeze` is false. */
  static fromPretrained(
    embeddings: Tensor,
    ...args: Arguments<{ freeze?: boolean; paddingIdx?: number | null }, ['freeze', 'paddingIdx']>
  ): Embedding {
    const subject = 'Embedding.fromPretrained';
    const { freeze, paddingIdx } = bindArguments(subject, args, { freeze: true, paddingIdx: null });
    const { shape } = checkTensor(subject, 'embeddings', embeddings);
    if (shape.length !== 2) throw invalid(`${subject}: the table must be 2-d, not ${show(shape)}`);
    const layer = new this(shape[0], 0, paddingIdx);
    layer.dispose();
    return Object.assign(layer, {
      embeddingDim: shape[1],
      weight: new Parameter(embeddings, !freeze),
    });
  }

  override forward(input: Tensor): Tensor {
    return F.embedding(input, this.weight, this.paddingIdx);
  }
}
