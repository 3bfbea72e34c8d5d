import './members';

export { backward, type GradOptions, grad } from './backward';
export type { FunctionContext } from './context';
export { CustomFunction as Function } from './function';
export { type GradcheckOptions, gradcheck } from './gradcheck';
