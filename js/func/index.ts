export { type FunctionalCallOptions, functionalCall } from './functional-call';
export { type GradOptions, grad } from './grad';
