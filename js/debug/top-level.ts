export { NumericsError, type NumericsKind } from './numerics-error';
