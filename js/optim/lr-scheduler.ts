export { ChainedScheduler, SequentialLR } from './combined';
export { CosineAnnealingWarmRestarts, CyclicLR, type CyclicOptions } from './cyclic';
export { OneCycleLR, type OneCycleOptions } from './one-cycle';
export { type PlateauOptions, ReduceLROnPlateau } from './plateau';
export { LRScheduler, type SchedulerState } from './scheduler';
export {
  ConstantLR,
  CosineAnnealingLR,
  ExponentialLR,
  LambdaLR,
  LinearLR,
  MultiStepLR,
  PolynomialLR,
  StepLR,
} from './schedules';
