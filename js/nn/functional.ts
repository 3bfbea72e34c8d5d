export * from '../generated/functional';
export { embedding, linear } from './quantized-weight';
