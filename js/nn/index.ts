export * from './activations';
export {
  type AttentionCallOptions,
  MultiheadAttention,
  type MultiheadAttentionOptions,
} from './attention';
export { ModuleDict, ModuleList, ParameterList, Sequential } from './containers';
export {
  Conv1d,
  Conv2d,
  type ConvOptions,
  ConvTranspose1d,
  ConvTranspose2d,
  type ConvTransposeOptions,
} from './convolution';
export * from './dropout';
export * as functional from './functional';
export type { ForwardHook, ForwardPreHook, RemovableHandle } from './hooks';
export * as init from './init';
export * from './linear';
export * from './losses';
export { Module } from './module';
export {
  BatchNorm1d,
  BatchNorm2d,
  type BatchNormOptions,
  GroupNorm,
  type GroupNormOptions,
  InstanceNorm1d,
  InstanceNorm2d,
  LayerNorm,
  type LayerNormOptions,
  RMSNorm,
  type RMSNormOptions,
} from './normalization';
export { Buffer, Parameter } from './parameter';
export * from './pooling';
export {
  type CellOptions,
  GRU,
  GRUCell,
  LSTM,
  LSTMCell,
  type RecurrentOptions,
  RNN,
  RNNCell,
} from './recurrent';
export * from './shaping';
export type { IncompatibleKeys, StateDict } from './state';
export {
  type DecoderMasks,
  TransformerDecoder,
  TransformerDecoderLayer,
  TransformerEncoder,
  TransformerEncoderLayer,
  type TransformerLayerOptions,
} from './transformer';
export * as utils from './utils/index';
