export { clipGradNorm_, clipGradValue_ } from './clip';
export * as rnn from './rnn';
