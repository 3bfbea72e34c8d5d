export { OneCycleLR, type OneCycleOptions } from './one-cycle';
export { type PlateauOptions, ReduceLROnPlateau } from './plateau';
export { LRScheduler, type SchedulerState } from './scheduler';
export {
  CosineAnnealingLR,
  ExponentialLR,
  LambdaLR,
  LinearLR,
  MultiStepLR,
  SequentialLR,
  StepLR,
} from './schedules';
