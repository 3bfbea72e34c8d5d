export * from './activations';
export {
  type AttentionCallOptions,
  MultiheadAttention,
  type MultiheadAttentionOptions,
} from './attention';
export type { BackwardHook } from './backward-hooks';
export { ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential } from './containers';
export {
  Conv1d,
  Conv2d,
  Conv3d,
  type ConvOptions,
  ConvTranspose1d,
  ConvTranspose2d,
  ConvTranspose3d,
  type ConvTransposeOptions,
} from './convolution';
export * from './dropout';
export * from './embedding';
export * from './encoder-decoder';
export * as functional from './functional';
export type { ForwardHook, ForwardPreHook, RemovableHandle } from './hooks';
export * as init from './init';
export * from './linear';
export * from './losses';
export { Module } from './module';
export {
  BatchNorm1d,
  BatchNorm2d,
  BatchNorm3d,
  type BatchNormOptions,
  GroupNorm,
  type GroupNormOptions,
  InstanceNorm1d,
  InstanceNorm2d,
  InstanceNorm3d,
  LayerNorm,
  type LayerNormOptions,
  LocalResponseNorm,
  RMSNorm,
  type RMSNormOptions,
} from './normalization';
export { Buffer, Parameter } from './parameter';
export * from './patches';
export * from './pooling';
export { GRU, LSTM, type RecurrentOptions, RNN } from './recurrent';
export { GRUCell, LSTMCell, RNNCell } from './recurrent-cells';
export type { CellOptions } from './recurrent-step';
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
