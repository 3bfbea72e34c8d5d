export { QuantizedWeight } from '../nn/quantized-weight';
export { type QuantizeModuleOptions, type QuantizeOptions, quantize, quantize_ } from './quantize';
