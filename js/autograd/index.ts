import './members';

export { type BackwardOptions, backward, type GradOptions, grad } from './backward';
export type { FunctionContext } from './context';
export { CustomFunction as Function } from './function';
export * as functional from './functional';
export { type GradcheckOptions, gradcheck, gradgradcheck } from './gradcheck';
export type { GradientHook } from './hooks';
