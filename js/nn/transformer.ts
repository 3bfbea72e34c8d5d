// The layers of "Attention Is All You Need", and stacks of them.
import * as F from '../generated/functional';
import { invalid, show } from '../runtime/errors';
import { bindArguments, checkInteger, REQUIRED } from '../runtime/options';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { type AttentionCallOptions, MultiheadAttention } from './attention';
import { chain } from './chain';
import { checkModule, ModuleList } from './containers';
import { deepCopy } from './copy';
import { Dropout } from './dropout';
import type { Arguments, BiasOption } from './layer';
import { Linear } from './linear';
import { isModule } from './members';
import { Module } from './module';
import { LayerNorm } from './normalization';

/** The settings of `TransformerEncoderLayer` and `TransformerDecoderLayer`. */
export interface TransformerLayerOptions extends BiasOption {
  dModel: number;
  nhead: number;
  dimFeedforward?: number;
  dropout?: number;
  activation?: 'relu' | 'gelu' | Module | ((x: Tensor) => Tensor);
  layerNormEps?: number;
  /** Whether inputs and outputs are `[batch, length, features]`, not `[length, batch, features]`. */
  batchFirst?: boolean;
  /** Whether each block normalises its input rather than its output. */
  normFirst?: boolean;
}

type LayerArguments = Arguments<
  TransformerLayerOptions,
  [
    'dModel',
    'nhead',
    'dimFeedforward',
    'dropout',
    'activation',
    'layerNormEps',
    'batchFirst',
    'normFirst',
    'bias',
  ]
>;

type Mask = Tensor | null;
type Step = Module | ((x: Tensor) => Tensor);

/** The masks of a decoder. They mean what they do in `MultiheadAttention`. */
export interface DecoderMasks {
  tgtMask?: Mask;
  memoryMask?: Mask;
  tgtKeyPaddingMask?: Mask;
  memoryKeyPaddingMask?: Mask;
  tgtIsCausal?: boolean;
  memoryIsCausal?: boolean;
}

type DecoderArguments = Arguments<
  DecoderMasks,
  [
    'tgtMask',
    'memoryMask',
    'tgtKeyPaddingMask',
    'memoryKeyPaddingMask',
    'tgtIsCausal',
    'memoryIsCausal',
  ]
>;

const attention =
  (layer: MultiheadAttention, memory: Tensor | null, options: AttentionCallOptions): Step =>
  (x) =>
    layer.forward(x, memory ?? x, memory ?? x, { ...options, needWeights: false })[0];

/** What the encoder and decoder layers share. */
export class TransformerLayer extends Module {
  declare self_attn: MultiheadAttention;
  declare linear1: Linear;
  declare dropout: Dropout;
  declare linear2: Linear;
  declare norm1: LayerNorm;
  declare norm2: LayerNorm;
  declare dropout1: Dropout;
  declare dropout2: Dropout;
  declare activation: Module | ((x: Tensor) => Tensor);
  declare normFirst: boolean;

  constructor(subject: string, blocks: number, args: unknown[]) {
    super();
    const {
      dModel,
      nhead,
      dimFeedforward,
      dropout,
      activation,
      layerNormEps,
      batchFirst,
      normFirst,
      bias,
      dtype,
    } = bindArguments<Required<TransformerLayerOptions>>(subject, args, {
      dModel: REQUIRED,
      nhead: REQUIRED,
      dimFeedforward: 2048,
      dropout: 0.1,
      activation: 'relu',
      layerNormEps: 1e-5,
      batchFirst: false,
      normFirst: false,
      bias: true,
      dtype: 'float32',
    });
    const chosen = activation === 'relu' ? F.relu : activation === 'gelu' ? F.gelu : activation;
    if (typeof chosen !== 'function' && !isModule(chosen)) {
      throw invalid(
        `${subject}: activation must be 'relu', 'gelu', a function or a module, not ${show(activation)}`,
      );
    }
    checkInteger(subject, 'dimFeedforward', dimFeedforward);
    for (const name of ['self_attn', 'multihead_attn'].slice(0, blocks - 1)) {
      Reflect.set(
        this,
        name,
        new MultiheadAttention(dModel, nhead, { dropout, bias, batchFirst, dtype }),
      );
    }
    this.linear1 = new Linear(dModel, dimFeedforward, { bias, dtype });
    this.dropout = new Dropout(dropout);
    this.linear2 = new Linear(dimFeedforward, dModel, { bias, dtype });
    for (let i = 1; i <= blocks; i++)
      Reflect.set(this, `norm${i}`, new LayerNorm(dModel, layerNormEps, { bias, dtype }));
    for (let i = 1; i <= blocks; i++) Reflect.set(this, `dropout${i}`, new Dropout(dropout));
    this.activation = chosen;
    this.normFirst = normFirst;
  }

  /** @internal Runs each attention and then the feed-forward network, each as a residual block. */
  runBlocks(input: Tensor, attentions: Step[]): Tensor {
    const bodies = [
      ...attentions.map((step) => [step]),
      [this.linear1, this.activation, this.dropout, this.linear2],
    ];
    const blocks = bodies.map((body, i) => (x: Tensor) => {
      const [norm, dropout] = ['norm', 'dropout'].map(
        (name) => Reflect.get(this, `${name}${i + 1}`) as Module,
      );
      const steps = [...body, dropout, (y: Tensor) => x.add(y)];
      return chain(x, this.normFirst ? [norm, ...steps] : [...steps, norm]);
    });
    return chain(input, blocks);
  }
}

/** Self-attention and a feed-forward network, each with a residual connection and layer norm. */
export class TransformerEncoderLayer extends TransformerLayer {
  constructor(...args: LayerArguments) {
    super('TransformerEncoderLayer', 2, args);
  }

  /** The masks mean what they do in `MultiheadAttention`. */
  override forward(
    src: Tensor,
    ...args: Arguments<
      { srcMask?: Mask; srcKeyPaddingMask?: Mask; isCausal?: boolean },
      ['srcMask', 'srcKeyPaddingMask', 'isCausal']
    >
  ): Tensor {
    const { srcMask, srcKeyPaddingMask, isCausal } = bindArguments(
      'TransformerEncoderLayer',
      args,
      { srcMask: null, srcKeyPaddingMask: null, isCausal: false },
    );
    const masks = { attnMask: srcMask, keyPaddingMask: srcKeyPaddingMask, isCausal };
    return this.runBlocks(src, [attention(this.self_attn, null, masks)]);
  }
}

/** An encoder layer that also attends to `memory`, the output of an encoder. */
export class TransformerDecoderLayer extends TransformerLayer {
  declare multihead_attn: MultiheadAttention;
  declare norm3: LayerNorm;
  declare dropout3: Dropout;

  constructor(...args: LayerArguments) {
    super('TransformerDecoderLayer', 3, args);
  }

  override forward(tgt: Tensor, memory: Tensor, ...args: DecoderArguments): Tensor {
    const subject = 'TransformerDecoderLayer';
    const masks = bindArguments(subject, args, {
      tgtMask: null,
      memoryMask: null,
      tgtKeyPaddingMask: null,
      memoryKeyPaddingMask: null,
      tgtIsCausal: false,
      memoryIsCausal: false,
    });
    const [own, cross] = (['tgt', 'memory'] as const).map((side) => ({
      attnMask: masks[`${side}Mask`],
      keyPaddingMask: masks[`${side}KeyPaddingMask`],
      isCausal: masks[`${side}IsCausal`],
    }));
    return this.runBlocks(tgt, [
      attention(this.self_attn, null, own),
      attention(this.multihead_attn, checkTensor(subject, 'memory', memory), cross),
    ]);
  }
}

type StackOptions = { numLayers: number; norm?: Module | null };

// These steer a fast path of PyTorch's. They are accepted so that its code can be retyped.
type FastPathOptions = { enableNestedTensor?: boolean; maskCheck?: boolean };

/** What `TransformerEncoder` and `TransformerDecoder` share. */
export class TransformerStack<T extends Module> extends Module {
  declare layers: ModuleList<T>;
  declare norm: Module | null;

  constructor(subject: string, layer: T, args: unknown[], ignored?: FastPathOptions) {
    super();
    const { numLayers, norm } = bindArguments(subject, args, {
      numLayers: REQUIRED,
      norm: null,
      ...ignored,
    });
    checkModule(subject, layer);
    const length = checkInteger(subject, 'numLayers', numLayers, 1);
    if (norm !== null) checkModule(subject, norm);
    this.layers = new ModuleList(Array.from({ length }, () => deepCopy(layer)));
    this.norm = norm;
  }

  /** @internal */
  runLayers(input: Tensor, rest: unknown[]): Tensor {
    const steps: Step[] = [...this.layers].map((layer) => (x) => layer.forward(x, ...rest));
    return chain(input, this.norm ? [...steps, this.norm] : steps);
  }
}

/** Copies of an encoder layer, which all start with its weights, and then `norm` if there is one. */
export class TransformerEncoder<
  T extends Module = TransformerEncoderLayer,
> extends TransformerStack<T> {
  constructor(
    encoderLayer: T,
    ...args: Arguments<
      StackOptions & FastPathOptions,
      ['numLayers', 'norm', 'enableNestedTensor', 'maskCheck']
    >
  ) {
    super('TransformerEncoder', encoderLayer, args, { enableNestedTensor: true, maskCheck: true });
  }

  /** The masks mean what they do in `MultiheadAttention`. */
  override forward(
    src: Tensor,
    ...args: Arguments<
      { mask?: Mask; srcKeyPaddingMask?: Mask; isCausal?: boolean | null },
      ['mask', 'srcKeyPaddingMask', 'isCausal']
    >
  ): Tensor {
    const { mask, srcKeyPaddingMask, isCausal } = bindArguments('TransformerEncoder', args, {
      mask: null,
      srcKeyPaddingMask: null,
      isCausal: null,
    });
    return this.runLayers(src, [mask, srcKeyPaddingMask, isCausal ?? false]);
  }
}

/** Copies of a decoder layer, which all start with its weights, and then `norm` if there is one. */
export class TransformerDecoder<
  T extends Module = TransformerDecoderLayer,
> extends TransformerStack<T> {
  constructor(decoderLayer: T, ...args: Arguments<StackOptions, ['numLayers', 'norm']>) {
    super('TransformerDecoder', decoderLayer, args);
  }

  override forward(tgt: Tensor, memory: Tensor, ...args: DecoderArguments): Tensor {
    return this.runLayers(tgt, [memory, ...args]);
  }
}
