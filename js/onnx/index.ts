// `rushlight/onnx`: runs and trains ONNX models.

export { type LoadOptions, load } from './load';
export type { Model } from './model';
export type { ValueInfo } from './value-info';
