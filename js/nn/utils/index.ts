export { clone } from '../copy';
export { skipInit } from '../unloaded';
export { clipGradNorm_, clipGradValue_ } from './clip';
export * as parametrizations from './parametrizations';
export * as rnn from './rnn';
export { parametersToVector, vectorToParameters } from './vector';
