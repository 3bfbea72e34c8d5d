export { Adam, type AdamOptions, AdamW } from './adam';
export * as lrScheduler from './lr-scheduler';
export {
  Optimizer,
  type OptimizerState,
  type ParamGroup,
  type ParamGroupInit,
  type ParamState,
  type Params,
} from './optimizer';
export { RMSprop, type RMSpropOptions } from './rmsprop';
export { SGD, type SGDOptions } from './sgd';
