import * as F from '../generated/functional';
import * as rl from '../generated/functions';
import type { DType } from '../runtime/dtypes';
import { invalid, RushlightError, show } from '../runtime/errors';
import { bindArguments, REQUIRED } from '../runtime/options';
import { scope } from '../runtime/scope';
import { checkTensor, type Tensor } from '../tensor/tensor';
import { xavierNormal_, xavierUniform_, zeros_ } from './init';
import {
  type Arguments,
  type BiasOption,
  checkCounts,
  checkProbability,
  constantParameter,
  Layer,
  newParameter,
  takeParameterOptions,
} from './layer';
import { Linear } from './linear';
import type { Parameter } from './parameter';
import { linear } from './quantized-weight';

/** The settings of `MultiheadAttention`. */
export interface MultiheadAttentionOptions extends BiasOption {
  embedDim: number;
  numHeads: number;
  /** Applied to the attention weights in training. */
  dropout?: number;
  /** Appends a learned key and value to each sequence. */
  addBiasKv?: boolean;
  /** Appends a key and a value of zeros to each sequence. */
  addZeroAttn?: boolean;
  /** The size of each key, if not `embedDim`. */
  kdim?: number | null;
  /** The size of each value, if not `embedDim`. */
  vdim?: number | null;
  /** Whether inputs and outputs are `[batch, length, features]`, not `[length, batch, features]`. */
  batchFirst?: boolean;
}

/** The options of one call. A bool mask is true where attention is barred, and a float one is added. */
export interface AttentionCallOptions {
  /** `[batch, keys]`. */
  keyPaddingMask?: Tensor | null;
  /** Whether to return the weights, as is the default. Without them the fused op runs. */
  needWeights?: boolean;
  /** `[queries, keys]` or `[batch * numHeads, queries, keys]`. */
  attnMask?: Tensor | null;
  /** Whether the weights are averaged over the heads, as is the default. */
  averageAttnWeights?: boolean;
  /** Bars each query from later keys. With `attnMask`, it promises that the mask does just that. */
  isCausal?: boolean;
}

const SUBJECT = 'MultiheadAttention';

/** @internal Zeros, and -Infinity above the diagonal. */
export const causalMask = (rows: number, columns: number, dtype: DType): Tensor =>
  scope(() => rl.full([rows, columns], -Infinity, { dtype }).triu(1));

// A mask as numbers to add to the scores.
function additive(name: string, mask: Tensor, dtype: DType, ...shapes: number[][]): Tensor {
  const { shape } = checkTensor(SUBJECT, name, mask);
  if (!shapes.some((allowed) => `${allowed}` === `${shape}`)) {
    throw new RushlightError(
      'SHAPE',
      `${SUBJECT}: ${name} must have shape ${shapes.map((allowed) => show(allowed)).join(' or ')}, not ${show(shape)}`,
    );
  }
  if (mask.isFloatingPoint()) return mask.to(dtype);
  if (mask.dtype === 'bool') return rl.zeros(shape, { dtype }).maskedFill_(mask, -Infinity);
  throw new RushlightError('DTYPE', `${SUBJECT}: ${name} must be bool or float, not ${mask.dtype}`);
}

// One mask for scores of [batch, heads, queries, keys], or null.
function mergeMasks(
  { attnMask, keyPaddingMask }: AttentionCallOptions,
  [batch, heads, queries, keys]: number[],
  batched: boolean,
  dtype: DType,
): Tensor | null {
  let mask = null;
  if (attnMask !== null) {
    mask = additive(
      'attnMask',
      attnMask as Tensor,
      dtype,
      [queries, keys],
      [batch * heads, queries, keys],
    );
    if (mask.ndim === 3) mask = mask.reshape(batch, heads, queries, keys);
  }
  if (keyPaddingMask === null) return mask;
  const padding = additive(
    'keyPaddingMask',
    keyPaddingMask as Tensor,
    dtype,
    batched ? [batch, keys] : [keys],
  ).reshape(batch, 1, 1, keys);
  return mask ? mask.add(padding) : padding;
}

function checkInputs(layer: MultiheadAttention, inputs: Tensor[]): void {
  const [query, key, value] = ['query', 'key', 'value'].map(
    (name, i) => checkTensor(SUBJECT, name, inputs[i]).shape,
  );
  const { embedDim, kdim, vdim, batchFirst } = layer;
  const sizes = [embedDim, kdim ?? embedDim, vdim ?? embedDim];
  const batch = batchFirst ? 0 : 1;
  const fits =
    (query.length === 2 || (query.length === 3 && query[batch] === key[batch])) &&
    [query, key, value].every(
      (shape, i) => shape.length === query.length && shape.at(-1) === sizes[i],
    ) &&
    `${key.slice(0, -1)}` === `${value.slice(0, -1)}`;
  if (fits) return;
  throw new RushlightError(
    'SHAPE',
    `${SUBJECT}: query, key and value must be [${batchFirst ? 'batch, length' : 'length, batch'}, features] with ${sizes.join(', ')} features, not ${show(query)}, ${show(key)} and ${show(value)}`,
  );
}

// Self-attention needs only one product.
function projectInputs(layer: MultiheadAttention, inputs: Tensor[]): Tensor[] {
  const { in_proj_weight: weight, in_proj_bias: bias } = layer;
  if (weight && inputs.every((x) => x === inputs[0]))
    return F.linear(inputs[0], weight, bias).chunk(3, -1);
  const weights = weight?.chunk(3) ?? [
    layer.q_proj_weight,
    layer.k_proj_weight,
    layer.v_proj_weight,
  ];
  const biases = bias?.chunk(3);
  return inputs.map((x, i) => F.linear(x, weights[i] as Tensor, biases?.[i]));
}

function attend(
  layer: MultiheadAttention,
  inputs: Tensor[],
  call: Required<AttentionCallOptions>,
): [Tensor, Tensor | null] {
  const { numHeads, batchFirst, training } = layer;
  const { ndim, dtype } = inputs[0];
  const batched = ndim === 3;
  const swapBatch = (x: Tensor) => (batched && !batchFirst ? x.transpose(0, 1) : x);
  const splitHeads = (x: Tensor) =>
    x.unflatten(-1, [numHeads, layer.embedDim / numHeads]).transpose(1, 2);
  let [query, key, value] = projectInputs(layer, inputs).map((x) =>
    splitHeads(batched ? swapBatch(x) : x.unsqueeze(0)),
  );
  const [batch, , queries, width] = query.shape;
  const keys = key.size(2);

  const fusesCausal = call.isCausal && !call.needWeights && !layer.bias_k && !layer.addZeroAttn;
  if (fusesCausal && !call.keyPaddingMask) call.attnMask = null;
  else if (call.isCausal && !fusesCausal) call.attnMask ??= causalMask(queries, keys, dtype);
  let mask = mergeMasks(call, [batch, numHeads, queries, keys], batched, dtype);

  const append = (x: Tensor, bias: Tensor | null) => {
    const longer = bias ? rl.cat([x, splitHeads(bias).expand(batch, -1, -1, -1)], 2) : x;
    return layer.addZeroAttn ? F.pad(longer, [0, 0, 0, 1]) : longer;
  };
  key = append(key, layer.bias_k);
  value = append(value, layer.bias_v);
  if (mask && key.size(2) > keys) mask = F.pad(mask, [0, key.size(2) - keys]);

  const dropout = training ? layer.dropout : 0;
  let weights = null;
  let mixed: Tensor;
  if (call.needWeights) {
    const scores = query.mul(width ** -0.5).matmul(key.transpose(2, 3));
    weights = F.dropout((mask ? scores.add_(mask) : scores).softmax(-1), dropout);
    mixed = weights.matmul(value);
    if (call.averageAttnWeights) weights = weights.mean(1);
  } else {
    mixed = F.scaledDotProductAttention(
      query,
      key,
      value,
      mask,
      dropout,
      fusesCausal && !call.attnMask,
    );
  }
  const merged = swapBatch(mixed.transpose(1, 2)).flatten(2);
  const output = linear(merged, layer.out_proj.weight, layer.out_proj.bias);
  return batched ? [output, weights] : [output.squeeze(0), weights?.squeeze(0) ?? null];
}

/** Attention with several heads, between projections of the inputs and of the output. */
export class MultiheadAttention extends Layer<MultiheadAttentionOptions> {
  /** The three input projections, unless `kdim` or `vdim` makes their shapes differ. */
  declare in_proj_weight: Parameter | null;
  declare q_proj_weight: Parameter | null;
  declare k_proj_weight: Parameter | null;
  declare v_proj_weight: Parameter | null;
  declare in_proj_bias: Parameter | null;
  declare bias_k: Parameter | null;
  declare bias_v: Parameter | null;
  declare out_proj: Linear;

  constructor(
    ...args: Arguments<
      MultiheadAttentionOptions,
      [
        'embedDim',
        'numHeads',
        'dropout',
        'bias',
        'addBiasKv',
        'addZeroAttn',
        'kdim',
        'vdim',
        'batchFirst',
      ]
    >
  ) {
    super(SUBJECT, args, {
      embedDim: REQUIRED,
      numHeads: REQUIRED,
      dropout: 0,
      bias: true,
      addBiasKv: false,
      addZeroAttn: false,
      kdim: null,
      vdim: null,
      batchFirst: false,
      dtype: 'float32',
    });
    const { embedDim, numHeads } = this;
    const sizes = { embedDim, numHeads, kdim: this.kdim ?? embedDim, vdim: this.vdim ?? embedDim };
    checkCounts(SUBJECT, sizes, 1, 'embedDim', 'numHeads', 'kdim', 'vdim');
    checkProbability(SUBJECT, 'dropout', this.dropout);
    if (embedDim % numHeads)
      throw invalid(`${SUBJECT}: numHeads (${numHeads}) must divide embedDim (${embedDim})`);
    const { bias, dtype } = takeParameterOptions(this);
    const packed = sizes.kdim === embedDim && sizes.vdim === embedDim;
    const projection = (wanted: boolean, ...shape: number[]) =>
      wanted ? newParameter(shape, dtype, xavierUniform_) : null;
    const extra = () =>
      this.addBiasKv ? newParameter([1, 1, embedDim], dtype, xavierNormal_) : null;
    this.in_proj_weight = projection(packed, 3 * embedDim, embedDim);
    this.q_proj_weight = projection(!packed, embedDim, embedDim);
    this.k_proj_weight = projection(!packed, embedDim, sizes.kdim);
    this.v_proj_weight = projection(!packed, embedDim, sizes.vdim);
    this.in_proj_bias = bias ? constantParameter([3 * embedDim], dtype, 0) : null;
    this.bias_k = extra();
    this.bias_v = extra();
    this.out_proj = new Linear(embedDim, embedDim, { bias, dtype });
    if (this.out_proj.bias) zeros_(this.out_proj.bias);
  }

  /** Returns the output, and the attention weights or null. */
  override forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    ...args: Arguments<
      AttentionCallOptions,
      ['keyPaddingMask', 'needWeights', 'attnMask', 'averageAttnWeights', 'isCausal']
    >
  ): [output: Tensor, weights: Tensor | null] {
    const call = bindArguments<Required<AttentionCallOptions>>(SUBJECT, args, {
      keyPaddingMask: null,
      needWeights: true,
      attnMask: null,
      averageAttnWeights: true,
      isCausal: false,
    });
    checkInputs(this, [query, key, value]);
    return scope(() => attend(this, [query, key, value], call));
  }
}
