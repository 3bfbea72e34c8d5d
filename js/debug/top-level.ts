export * from './crash-top-level';
export { NumericsError, type NumericsKind } from './numerics-error';
