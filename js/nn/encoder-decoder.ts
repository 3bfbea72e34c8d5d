import { full } from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { bindArguments } from '../runtime/options';
import { scope } from '../runtime/scope';
import type { Tensor } from '../tensor/tensor';
import { chain } from './chain';
import { checkModule } from './containers';
import { xavierUniform_ } from './init';
import type { Arguments } from './layer';
import { Module } from './module';
import { LayerNorm } from './normalization';
import {
  type DecoderMasks,
  TransformerDecoder,
  TransformerDecoderLayer,
  TransformerEncoder,
  TransformerEncoderLayer,
  type TransformerLayerOptions,
} from './transformer';

/** The settings of `Transformer`. */
export interface TransformerOptions extends Partial<TransformerLayerOptions> {
  numEncoderLayers?: number;
  numDecoderLayers?: number;
  customEncoder?: Module | null;
  customDecoder?: Module | null;
}

/** The masks of a `Transformer`. They mean what they do in `MultiheadAttention`. */
export interface TransformerMasks extends DecoderMasks {
  srcMask?: Tensor | null;
  srcKeyPaddingMask?: Tensor | null;
  srcIsCausal?: boolean;
}

/** A `TransformerEncoder` and a `TransformerDecoder`, each ending in a layer norm. */
export class Transformer extends Module {
  declare encoder: Module;
  declare decoder: Module;
  declare dModel: number;
  declare nhead: number;
  declare batchFirst: boolean;

  constructor(
    ...args: Arguments<
      TransformerOptions,
      [
        'dModel',
        'nhead',
        'numEncoderLayers',
        'numDecoderLayers',
        'dimFeedforward',
        'dropout',
        'activation',
        'customEncoder',
        'customDecoder',
        'layerNormEps',
        'batchFirst',
        'normFirst',
        'bias',
      ]
    >
  ) {
    super();
    const { numEncoderLayers, numDecoderLayers, customEncoder, customDecoder, ...settings } =
      bindArguments<Required<TransformerOptions>>('Transformer', args, {
        dModel: 512,
        nhead: 8,
        numEncoderLayers: 6,
        numDecoderLayers: 6,
        dimFeedforward: 2048,
        dropout: 0.1,
        activation: 'relu',
        customEncoder: null,
        customDecoder: null,
        layerNormEps: 1e-5,
        batchFirst: false,
        normFirst: false,
        bias: true,
        dtype: 'float32',
      });
    const { dModel, nhead, batchFirst, activation, layerNormEps, bias, dtype } = settings;
    const stackOf = (
      Stack: new (layer: Module, count: number, norm: Module) => Module,
      layer: Module,
      count: number,
    ) => {
      const stack = new Stack(layer, count, new LayerNorm(dModel, layerNormEps, { bias, dtype }));
      // The stack holds copies. An activation module is the caller's.
      for (const child of layer.children()) if (child !== activation) child.dispose();
      return stack;
    };
    this.encoder = customEncoder
      ? checkModule('Transformer', customEncoder)
      : stackOf(TransformerEncoder, new TransformerEncoderLayer(settings), numEncoderLayers);
    this.decoder = customDecoder
      ? checkModule('Transformer', customDecoder)
      : stackOf(TransformerDecoder, new TransformerDecoderLayer(settings), numDecoderLayers);
    Object.assign(this, { dModel, nhead, batchFirst });
    for (const parameter of this.parameters()) if (parameter.ndim > 1) xavierUniform_(parameter);
  }

  /** A mask of `[size, size]` that bars each position from those after it. */
  static generateSquareSubsequentMask(size: number, options?: { dtype?: DType }): Tensor {
    return scope(() => full([size, size], Number.NEGATIVE_INFINITY, options).triu(1));
  }

  /** Encodes `src`, and decodes `tgt` while attending to that. */
  override forward(
    src: Tensor,
    tgt: Tensor,
    ...args: Arguments<
      TransformerMasks,
      [
        'srcMask',
        'tgtMask',
        'memoryMask',
        'srcKeyPaddingMask',
        'tgtKeyPaddingMask',
        'memoryKeyPaddingMask',
        'srcIsCausal',
        'tgtIsCausal',
        'memoryIsCausal',
      ]
    >
  ): Tensor {
    const { srcMask, srcKeyPaddingMask, srcIsCausal, ...masks } = bindArguments(
      'Transformer',
      args,
      {
        srcMask: null,
        tgtMask: null,
        memoryMask: null,
        srcKeyPaddingMask: null,
        tgtKeyPaddingMask: null,
        memoryKeyPaddingMask: null,
        srcIsCausal: false,
        tgtIsCausal: false,
        memoryIsCausal: false,
      },
    );
    return chain(src, [
      (x) => this.encoder.forward(x, { mask: srcMask, srcKeyPaddingMask, isCausal: srcIsCausal }),
      (memory) => this.decoder.forward(tgt, memory, masks),
    ]);
  }
}
